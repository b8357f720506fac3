//! Runs solvers within limits and reads their replies.

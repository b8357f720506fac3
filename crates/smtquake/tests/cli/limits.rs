//! Large and damaged inputs.

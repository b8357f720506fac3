//! Real Yices 2.

//! What `report` claims, and the regression tests that it writes.

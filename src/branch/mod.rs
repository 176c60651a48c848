//! Counting condition profiles.

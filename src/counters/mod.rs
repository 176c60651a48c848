//! Counters for any compiler or runtime.

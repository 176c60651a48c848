//! GCC's per-pass statistics.

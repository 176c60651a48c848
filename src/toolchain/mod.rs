//! The programs of a GCC toolchain, and how to read their command lines.

pub mod options;

//! The programs of a GCC toolchain, and how to read their command lines.

#![allow(missing_docs)]

pub mod invocation;
#[path = "../loader/names.rs"]
pub mod names;
pub mod options;
pub mod syntax;

//! The programs of a toolchain, and how to read their command lines.

#![allow(missing_docs)]

pub mod invocation;
#[path = "../loader/names.rs"]
pub mod names;
pub mod options;
#[path = "../loader/program.rs"]
pub mod program;
pub mod syntax;

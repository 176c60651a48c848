//! The `cpu` measure in real compilers. Each expected time comes from the compiler itself.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../gcc/compiler.rs"]
mod compiler;

mod accounts;
mod harmless;
mod headers;
mod planted;
mod project;
mod unfinished;

//! The `cpu` and `work` measures in real compilers. Each expected figure comes from the compiler itself.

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
mod work;

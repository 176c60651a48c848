//! A stock clang as a host.
//!
//! Its program calls two functions of a library for each compile: one reads the compiler's
//! arguments, and the other compiles. `calls` stands between them, and `compile` records.

mod calls;
mod compile;
mod frames_option;
mod includes;
mod job;
mod llvm;
mod preprocessor;
mod profile;
mod red_zone;
mod remarks;
mod ticks;

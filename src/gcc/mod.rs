//! GCC's per-pass statistics: the six functions, and three routes into a compiler.
//!
//! A compiler that was linked with the library calls `ffi` itself. In a stock one, `attach`
//! redirects the original functions there, or else records through the compiler's own dump.
//! `measures` records the rest of a compile, and `binutils` the assembler and the linker after it.

mod attach;
mod binutils;
mod compile;
mod dump_route;
mod facts;
mod ffi;
mod host;
mod identity;
mod measures;
mod options;
mod recording;
mod second_run;
mod shape;
mod statistics;
mod timer;
mod unit;

/// The name of an ELF note in `ffi`. It tells a preloaded copy of the library that the process
/// holds one already, even in a program that is stripped and exports nothing.
const NOTE: &[u8] = b"dropstat.gcc";

pub use unit::unit_of;

use crate::toolchain::invocation;

//! GCC's per-pass statistics: the six functions, and three routes into a compiler.
//!
//! A compiler that was linked with the library calls `ffi` itself. In a stock one, `attach`
//! redirects the original functions there, or else records through the compiler's own dump.
//! `measures` records the rest of a compile, and `binutils` the assembler and the linker after it.

mod attach;
mod binutils;
mod compile;
mod dump_route;
mod ffi;
mod host;
mod identity;
mod measures;
mod options;
mod recording;
mod shape;
mod statistics;
mod timer;
mod unit;

pub use unit::unit_of;

use crate::toolchain::invocation;

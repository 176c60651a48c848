//! GCC's per-pass statistics: the six functions, and three routes into a compiler.
//!
//! A compiler that was linked with the library calls `ffi` itself. In a stock one, `attach`
//! redirects the original functions there, or else records through the compiler's own dump.
//! `measures` records the rest of a compile. `jit` is for libgccjit.

mod attach;
mod compile;
mod dump_route;
mod ffi;
mod host;
mod jit;
mod measures;
mod recording;
mod shape;
mod statistics;
mod timer;
mod unit;

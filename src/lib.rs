//! Drop-in statistics for compilers and runtimes.
//!
//! Linked or preloaded, the library replaces GCC's per-pass statistics, Mercury's term sizing and
//! libFirm's backend statistics. The public modules are for hosts written in Rust, and for
//! programs that read recordings.

#![warn(missing_docs)]

mod binutils;
pub mod branch;
mod clang;
pub mod counters;
mod firm;
mod gcc;
pub mod inlining;
mod job;
mod mercury;
pub mod record;
mod store;
mod sys;
mod tally;

// Shared with the command, and no part of the stable interface.
#[doc(hidden)]
pub mod measure;
#[doc(hidden)]
pub mod toolchain;
#[doc(hidden)]
pub mod unit;
#[doc(hidden)]
pub use job::driver::{final_output, unit_of};
#[doc(hidden)]
pub use job::overlay;
#[doc(hidden)]
pub use store::ticket;
#[doc(hidden)]
pub use sys::clock::cpu_time_of_children;

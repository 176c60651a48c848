//! What the hosts share that each do one job of a build: a compile, an assembly or a link.

pub mod directives;
pub mod driver;
pub mod facts;
pub mod fat;
pub mod handoff;
pub mod identity;
pub mod inputs;
pub mod memory;
pub mod object;
pub mod object_file;
pub mod options;
pub mod overlay;
pub mod second_run;
pub mod sources;

/// The name of an ELF note in `gcc/ffi.rs`. It tells a preloaded copy of the library that the process
/// holds one already, even in a program that is stripped and exports nothing.
pub const NOTE: &[u8] = b"dropstat.gcc";

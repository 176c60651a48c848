//! All that depends on the CPU. Each CPU has a folder with the same modules:
//!
//! - `calls` passes on a call of any signature with its arguments untouched.
//! - `code` writes a jump, and reads the few instructions that we must recognise in a host.
//! - `machine` names the registers that lead from a function to its caller, and reads the ticks.
//! - `variadic` defines C functions that take `...`, which stable Rust cannot.
//! - `vector` lists the vector units that beat what the compiler makes of portable code.
//! - `words` is a slice of each thread's own, empty at first.

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("dropstat runs on x86-64 and aarch64");

#[cfg(target_arch = "aarch64")]
mod aarch64;
pub mod relocation;
pub mod step;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub use aarch64::*;
#[cfg(target_arch = "x86_64")]
pub use x86_64::*;

/// What an export jumps through. It starts with the address to jump to.
pub trait Resolve {
    /// Where to send a call that will return to `caller`.
    extern "C" fn resolve(&self, caller: usize) -> usize;
}

/// Where a function is, and what is needed to find its caller.
#[derive(Clone, Copy)]
pub struct Registers {
    pub instruction: usize,
    pub stack: usize,
    pub frame: usize,
    /// The return address, on a CPU that keeps it in a register until the function saves it.
    pub link: Option<usize>,
}

/// Instructions, and the address of the first.
pub struct Code<'a> {
    pub start: usize,
    pub bytes: &'a [u8],
}

impl Code<'_> {
    pub fn read<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        self.from(at)?.first_chunk().copied()
    }

    fn from(&self, at: usize) -> Option<&[u8]> {
        self.bytes.get(at.checked_sub(self.start)?..)
    }
}

/// One bit of a variable's first byte.
#[derive(Clone, Copy)]
pub struct Flag {
    pub address: usize,
    pub bit: u32,
}

/// Code that tests a [`Flag`] and then a static pointer, and where it leads in each case.
pub struct Guard {
    pub pointer: usize,
    pub if_flag: usize,
    pub if_pointer: usize,
    pub if_neither: usize,
}

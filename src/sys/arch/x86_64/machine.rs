//! The registers that lead from a function to its caller, and their names in DWARF.

use gimli::{Register, Vendor, X86_64};

pub use super::code::loaded_pointers;
pub use crate::sys::arch::Registers;

pub const VENDOR: Vendor = Vendor::Default;
pub const STACK: Register = X86_64::RSP;
pub const FRAME: Register = X86_64::RBP;
pub const RETURN: Register = X86_64::RA;

pub fn registers(context: &libc::mcontext_t) -> Registers {
    let [instruction, stack, frame] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP]
        .map(|register| context.gregs[register as usize] as usize);
    Registers { instruction, stack, frame, link: None }
}

pub fn code_address(saved: usize) -> usize {
    saved
}

/// A counter that goes at a steady pace.
#[inline(always)]
pub fn ticks() -> u64 {
    // SAFETY: every x86-64 has it, and the C library's own clock reads it.
    unsafe { std::arch::x86_64::_rdtsc() }
}

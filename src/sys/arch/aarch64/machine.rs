//! The registers that lead from a function to its caller, and their names in DWARF.

use gimli::{AArch64, Register, Vendor};

pub use super::code::loaded_pointers;
pub use crate::sys::arch::Registers;

pub const VENDOR: Vendor = Vendor::AArch64;
pub const STACK: Register = AArch64::SP;
pub const FRAME: Register = AArch64::X29;
pub const RETURN: Register = AArch64::X30;

pub fn registers(context: &libc::mcontext_t) -> Registers {
    let [instruction, stack, frame, link] =
        [context.pc, context.sp, context.regs[29], context.regs[30]].map(|bits| bits as usize);
    Registers { instruction, stack, frame, link: Some(link) }
}

/// A return address may be signed in its upper bits.
pub fn code_address(saved: usize) -> usize {
    saved & ((1 << 48) - 1)
}

/// A counter that goes at a steady pace.
#[inline(always)]
pub fn ticks() -> u64 {
    let ticks;
    // SAFETY: Linux lets every program read it.
    unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack)) };
    ticks
}

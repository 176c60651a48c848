//! All that the sampler knows about a kind of CPU: three registers, their names in DWARF, and
//! one instruction.

pub use this::*;

/// Where a function is, and what is needed to find its caller.
#[derive(Clone, Copy)]
pub struct Registers {
    pub instruction: usize,
    pub stack: usize,
    pub frame: usize,
    /// The return address, on a CPU that keeps it in a register until the function saves it.
    pub link: Option<usize>,
}

#[cfg(target_arch = "x86_64")]
mod this {
    use gimli::{Register, Vendor, X86_64};

    pub const VENDOR: Vendor = Vendor::Default;
    pub const STACK: Register = X86_64::RSP;
    pub const FRAME: Register = X86_64::RBP;
    pub const RETURN: Register = X86_64::RA;

    pub fn registers(context: &libc::mcontext_t) -> super::Registers {
        let [instruction, stack, frame] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP]
            .map(|register| context.gregs[register as usize] as usize);
        super::Registers { instruction, stack, frame, link: None }
    }

    pub fn code_address(saved: usize) -> usize {
        saved
    }

    /// The static variables that the code at `start` loads a pointer from: `mov X(%rip), %r..`.
    pub fn loaded_pointers(start: usize, code: &[u8]) -> impl Iterator<Item = usize> {
        code.windows(7).zip(start + 7..).filter_map(|(bytes, next)| match *bytes {
            [0x48 | 0x4c, 0x8b, operands, a, b, c, d] if operands & 0xc7 == 0x05 => {
                Some(next.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]) as isize))
            }
            _ => None,
        })
    }
}

#[cfg(target_arch = "aarch64")]
mod this {
    use gimli::{AArch64, Register, Vendor};

    pub const VENDOR: Vendor = Vendor::AArch64;
    pub const STACK: Register = AArch64::SP;
    pub const FRAME: Register = AArch64::X29;
    pub const RETURN: Register = AArch64::X30;

    pub fn registers(context: &libc::mcontext_t) -> super::Registers {
        let [instruction, stack, frame, link] =
            [context.pc, context.sp, context.regs[29], context.regs[30]].map(|bits| bits as usize);
        super::Registers { instruction, stack, frame, link: Some(link) }
    }

    /// A return address may be signed in its upper bits.
    pub fn code_address(saved: usize) -> usize {
        saved & ((1 << 48) - 1)
    }

    /// Loads are not decoded here, so the function that is evaluated as a constant has no name.
    pub fn loaded_pointers(_: usize, _: &[u8]) -> impl Iterator<Item = usize> {
        std::iter::empty()
    }
}

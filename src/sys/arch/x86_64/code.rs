//! Writes a jump, and reads the few instructions that we must recognise in a host.

use std::ffi::c_int;
use std::ops::Range;

use crate::sys::arch::{Code, Flag, Guard};

pub const JUMP_BYTES: usize = 12;

const ENDBR64: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
const JE: u8 = 4;
const JNE: u8 = 5;
const RET: u8 = 0xc3;
/// The guard of a whole function comes after at most this much saving of registers.
const MAX_PROLOGUE_BYTES: usize = 32;

/// `movabs rax, target; jmp rax`. Only variadic functions take anything in rax.
pub fn jump_to(target: usize) -> [u8; JUMP_BYTES] {
    let mut jump = [0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xe0];
    jump[2..10].copy_from_slice(&target.to_le_bytes());
    jump
}

/// The CPU notices changed code by itself.
pub fn flush(_: Range<usize>) {}

/// What the dynamic linker gave the code at an address, beside leave to read and run it.
pub fn added_protection(_: usize) -> c_int {
    0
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

impl Code<'_> {
    /// The guard that a function starts with, if it leaves the arguments and the stack alone.
    pub fn opening_guard(&self, function: usize, flag: Flag) -> Option<Guard> {
        self.guard(self.after(function, ENDBR64).unwrap_or(function), flag)
    }

    /// Whether a function comes to a guard once it has saved its registers.
    pub fn is_guarded(&self, function: usize, flag: Flag) -> bool {
        (function..=function + MAX_PROLOGUE_BYTES).any(|at| self.guard(at, flag).is_some())
    }

    pub fn returns(&self, at: usize) -> bool {
        self.after(at, &[RET]).is_some()
    }

    /// Where the instruction leads, if it is a plain jump.
    pub fn jump(&self, at: usize) -> Option<usize> {
        self.relative(at, &[0xeb], &[0xe9]).map(|(target, _)| target)
    }

    /// Matches `testb $BIT, FLAG(%rip); jne; cmpq $0, POINTER(%rip); jne or je`.
    fn guard(&self, at: usize, flag: Flag) -> Option<Guard> {
        let (tested, at) = self.operand(at, &[0xf6, 0x05], 1 << flag.bit)?;
        let (if_flag, at) = self.branch(at, JNE).filter(|_| tested == flag.address)?;
        let (pointer, at) = self.operand(at, &[0x48, 0x83, 0x3d], 0)?;
        let inverted = || self.branch(at, JE).map(|(taken, next)| (next, taken));
        let (if_pointer, if_neither) = self.branch(at, JNE).or_else(inverted)?;
        Some(Guard { pointer, if_flag, if_pointer, if_neither })
    }

    /// An instruction with a RIP-relative operand and a byte: the operand, and what follows.
    fn operand(&self, at: usize, opcode: &[u8], immediate: u8) -> Option<(usize, usize)> {
        let at = self.after(at, opcode)?;
        let next = self.after(at + 4, &[immediate])?;
        Some((next.wrapping_add_signed(i32::from_le_bytes(self.read(at)?) as isize), next))
    }

    fn branch(&self, at: usize, condition: u8) -> Option<(usize, usize)> {
        self.relative(at, &[0x70 | condition], &[0x0f, 0x80 | condition])
    }

    /// A jump in its short or its near form: the target, and what follows.
    fn relative(&self, at: usize, short: &[u8], near: &[u8]) -> Option<(usize, usize)> {
        let (offset, next) = match self.after(at, short) {
            Some(at) => (i8::from_le_bytes(self.read(at)?).into(), at + 1),
            None => {
                let at = self.after(at, near)?;
                (i32::from_le_bytes(self.read(at)?) as isize, at + 4)
            }
        };
        Some((next.wrapping_add_signed(offset), next))
    }

    fn after(&self, at: usize, expected: &[u8]) -> Option<usize> {
        self.from(at)?.starts_with(expected).then_some(at + expected.len())
    }
}

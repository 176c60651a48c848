//! Writes a jump, and reads the few instructions that we must recognise in a host.

use std::ffi::c_int;
use std::ops::Range;

use crate::sys::arch::{Code, Flag, Guard};

pub const JUMP_BYTES: usize = 12;
pub const NEAR_JUMP_BYTES: usize = 5;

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

/// `None` if it is too far.
pub fn near_jump(from: usize, to: usize) -> Option<[u8; NEAR_JUMP_BYTES]> {
    let distance = i32::try_from(to.wrapping_sub(from + NEAR_JUMP_BYTES) as isize).ok()?;
    let [a, b, c, d] = distance.to_le_bytes();
    Some([0xe9, a, b, c, d])
}

/// The first instructions of a function, as many as a near jump covers, as they must read in another
/// place. `None` unless they are of the few kinds that functions begin with.
pub fn moved(code: &[u8], from: usize, to: usize) -> Option<Vec<u8>> {
    let mut copy = Vec::new();
    while copy.len() < NEAR_JUMP_BYTES {
        let rest = &code[copy.len()..];
        let prefix = usize::from(rest.first()? & 0xf0 == 0x40);
        let (opcode, immediate) = match *rest.get(prefix..)? {
            _ if rest.starts_with(ENDBR64) => (ENDBR64.len(), None),
            // push
            [0x50..=0x57, ..] => (1, None),
            // xor, cmp, movsxd, test, mov and lea
            [0x31 | 0x39 | 0x3b | 0x63 | 0x85 | 0x88..=0x8b | 0x8d, ..] => (1, Some(0)),
            // movzx
            [0x0f, 0xb6 | 0xb7, ..] => (2, Some(0)),
            // Arithmetic with a constant.
            [0x80 | 0x83, ..] => (1, Some(1)),
            [0x81, ..] => (1, Some(4)),
            _ => return None,
        };
        let (start, operands) = (copy.len(), prefix + opcode);
        let Some(immediate) = immediate else {
            copy.extend(rest.get(..operands)?);
            continue;
        };
        let (mode, base) = rest.get(operands).map(|byte| (byte >> 6, byte & 7))?;
        let has_index = mode != 3 && base == 4;
        let base_of_index = rest.get(operands + 1)? & 7;
        let displacement = match mode {
            0 if base == 5 || has_index && base_of_index == 5 => 4,
            1 => 1,
            2 => 4,
            _ => 0,
        };
        copy.extend(rest.get(..operands + 1 + usize::from(has_index) + displacement + immediate)?);
        if (mode, base) == (0, 5) {
            let field = copy[start + operands + 1..].first_chunk_mut()?;
            let distance = i32::from_le_bytes(*field) as isize + from.wrapping_sub(to) as isize;
            *field = i32::try_from(distance).ok()?.to_le_bytes();
        }
    }
    Some(copy)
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

#[cfg(test)]
mod tests {
    use super::moved;

    /// The bytes are GNU as's.
    #[test]
    fn whole_instructions_move_and_still_reach_their_variables() {
        let moved = |code: &[u8]| moved(&[code, &[0xcc; 8]].concat(), 0x2000, 0x1000);
        // push %r15; push %r14; mov %rdi,%r14
        let pushes = [0x41, 0x57, 0x41, 0x56, 0x49, 0x89, 0xfe];
        assert_eq!(moved(&pushes).unwrap(), pushes);
        // endbr64; mov 0x108(%rsp),%rax
        let load = [0xf3, 0x0f, 0x1e, 0xfa, 0x48, 0x8b, 0x84, 0x24, 0x08, 0x01, 0, 0];
        assert_eq!(moved(&load).unwrap(), load);
        // cmpl $0x1,0x10(%rip)
        assert_eq!(
            moved(&[0x83, 0x3d, 0x10, 0, 0, 0, 1]).unwrap(),
            [0x83, 0x3d, 0x10, 0x10, 0, 0, 1]
        );
        // test %rdi,%rdi; je .+16
        assert_eq!(moved(&[0x48, 0x85, 0xff, 0x74, 0x0e]), None);
    }
}

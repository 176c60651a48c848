//! Recognises the x86-64 code of the two event functions, to learn every way into them.
//!
//! Both begin by testing `dump_flags` and a static `FILE *`. In a compiler built with LTO that
//! guard is all the exported function holds: callers have their own copies of it, and go straight
//! to an unexported body.

use std::ops::Range;

const ENDBR64: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
const JE: u8 = 4;
const JNE: u8 = 5;
const RET: u8 = 0xc3;
/// The guard of a whole function comes after at most this much saving of registers.
const MAX_PROLOGUE_BYTES: usize = 32;
/// No function shorter than this can hold the counting itself.
const MIN_WHOLE_BYTES: usize = 96;
const MAX_JUMPS: usize = 8;

#[derive(Debug, PartialEq)]
pub enum Shape {
    /// The function does its own work, so its entry is the only way in.
    Whole,
    /// The function only guards `body`, which copies of the guard reach if `dump_file` is set.
    Guard { body: usize, dump_file: usize },
}

/// An executable segment.
pub struct Code<'a> {
    pub start: usize,
    pub bytes: &'a [u8],
}

impl Code<'_> {
    pub fn shape(&self, function: Range<usize>, dump_flags: usize) -> Option<Shape> {
        if function.len() >= MIN_WHOLE_BYTES {
            let mut starts = function.start..=function.start + MAX_PROLOGUE_BYTES;
            return starts.any(|at| self.guard(at, dump_flags).is_some()).then_some(Shape::Whole);
        }
        let start = self.after(function.start, ENDBR64).unwrap_or(function.start);
        let guard = self.guard(start, dump_flags)?;
        self.after(guard.if_off, &[RET])?;
        let body = self.tail_call(guard.if_flag)?;
        let is_elsewhere =
            !function.contains(&body) && self.read::<MIN_WHOLE_BYTES>(body).is_some();
        (is_elsewhere && self.tail_call(guard.if_file) == Some(body))
            .then_some(Shape::Guard { body, dump_file: guard.dump_file })
    }

    /// Matches `testb $0x10, dump_flags(%rip); jne; cmpq $0, FILE(%rip); jne or je`.
    fn guard(&self, at: usize, dump_flags: usize) -> Option<Guard> {
        let (flags, at) = self.operand(at, &[0xf6, 0x05], 0x10)?;
        let (if_flag, at) = self.branch(at, JNE).filter(|_| flags == dump_flags)?;
        let (dump_file, at) = self.operand(at, &[0x48, 0x83, 0x3d], 0)?;
        let inverted = || self.branch(at, JE).map(|(taken, next)| (next, taken));
        let (if_file, if_off) = self.branch(at, JNE).or_else(inverted)?;
        Some(Guard { dump_file, if_flag, if_file, if_off })
    }

    /// Follows jumps to their end. Without any, the code is part of this function, not a callee.
    fn tail_call(&self, at: usize) -> Option<usize> {
        let jump = |at| self.relative(at, &[0xeb], &[0xe9]).map(|(target, _)| target);
        let mut chain = std::iter::successors(jump(at), |&at| jump(at)).take(MAX_JUMPS);
        chain.find(|&at| jump(at).is_none())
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

    fn read<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        self.from(at)?.first_chunk().copied()
    }

    fn from(&self, at: usize) -> Option<&[u8]> {
        self.bytes.get(at.checked_sub(self.start)?..)
    }
}

/// Where a guard leads in each case.
struct Guard {
    dump_file: usize,
    if_flag: usize,
    if_file: usize,
    if_off: usize,
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAGS: usize = 0x1000;
    const FILE: usize = 0x1008;

    /// Assembles a guard at 0 around two branches, followed by `rest`.
    fn shape_of(
        prefix: &[u8],
        first: &[u8],
        second: &[u8],
        rest: &[(usize, &[u8])],
    ) -> Option<Shape> {
        let mut bytes = prefix.to_vec();
        for (opcode, target, immediate, branch) in
            [(&[0xf6, 0x05][..], FLAGS, 0x10, first), (&[0x48, 0x83, 0x3d], FILE, 0, second)]
        {
            bytes.extend(opcode);
            bytes.extend(((target - (bytes.len() + 5)) as u32).to_le_bytes());
            bytes.push(immediate);
            bytes.extend(branch);
        }
        bytes.resize(0x200, 0x90);
        for &(at, code) in rest {
            bytes[at..at + code.len()].copy_from_slice(code);
        }
        Code { start: 0, bytes: &bytes }.shape(0..0x20, FLAGS)
    }

    #[test]
    fn a_chain_of_short_and_near_jumps_is_followed_to_its_end() {
        let chain: [(usize, &[u8]); 2] = [(0x40, &[0xeb, 0x0e]), (0x50, &[0xe9, 0xab, 0, 0, 0])];
        let shape = shape_of(ENDBR64, &[0x75, 0x33], &[0x75, 0x29, RET], &chain);
        assert_eq!(shape, Some(Shape::Guard { body: 0x100, dump_file: FILE }));
    }

    #[test]
    fn a_guard_may_fall_through_to_its_tail_call() {
        let shape = shape_of(&[], &[0x75, 0x0a], &[0x74, 0x05, 0xe9, 0xe8, 0, 0, 0, RET], &[]);
        assert_eq!(shape, Some(Shape::Guard { body: 0x100, dump_file: FILE }));
    }

    #[test]
    fn anything_else_is_unknown() {
        let shape =
            |rest: &[(usize, &[u8])]| shape_of(&[], &[0x75, 0x37], &[0x75, 0x3d, RET], rest);
        let to_body: &[u8] = &[0xe9, 0xbb, 0, 0, 0];
        assert!(shape(&[(0x40, to_body), (0x50, &[0xeb, 0xee])]).is_some());
        assert_eq!(shape(&[]), None, "no tail call");
        assert_eq!(shape(&[(0x40, to_body), (0x50, to_body)]), None, "two bodies");
        assert_eq!(shape(&[(0x40, &[0xeb, 0xfe]), (0x50, &[0xeb, 0xee])]), None, "a loop");
        assert_eq!(shape(&[(0x40, &[0xe9, 0, 0, 1, 0]), (0x50, &[0xeb, 0xee])]), None, "no code");
    }
}

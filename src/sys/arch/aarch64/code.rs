//! Writes a jump, and reads the few instructions that we must recognise in a host.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr;

use super::instruction::{BTI_C, Instruction, Value, Values};
use super::program;
use crate::sys::arch::{Code, Flag, Guard};

pub const JUMP_BYTES: usize = 20;
pub const NEAR_JUMP_BYTES: usize = 4;

/// A guard ends within this many instructions of its function's start.
const MAX_GUARD_STEPS: usize = 32;
/// The registers that a guard may use. The first eight hold arguments, but ours take only three.
const SCRATCH: Range<usize> = 3..18;

/// `bti c; ldr x16, target; br x16`. With BTI, a call through a pointer must land on the first.
pub fn jump_to(target: usize) -> [u8; JUMP_BYTES] {
    let words = [BTI_C, 0x5800_0050, 0xd61f_0200, target as u32, (target >> 32) as u32];
    std::array::from_fn(|at| words[at / 4].to_le_bytes()[at % 4])
}

/// `None` if it is too far.
pub fn near_jump(from: usize, to: usize) -> Option<[u8; NEAR_JUMP_BYTES]> {
    let steps = to.wrapping_sub(from) as isize / 4;
    let word = 0x1400_0000 | steps as u32 & 0x03ff_ffff;
    (-1 << 25..1 << 25).contains(&steps).then(|| word.to_le_bytes())
}

/// The first instruction of a function, if it means the same in another place.
pub fn moved(code: &[u8], from: usize, _to: usize) -> Option<Vec<u8>> {
    let bytes = *code.first_chunk()?;
    let is_literal_load = u32::from_le_bytes(bytes) & 0x3b00_0000 == 0x1800_0000;
    match Instruction::decode(bytes, from) {
        _ if is_literal_load => None,
        Instruction::Nothing
        | Instruction::Add { .. }
        | Instruction::Load { .. }
        | Instruction::Other(_) => Some(bytes.into()),
        _ => None,
    }
}

/// Makes every core forget the instructions that were at these addresses.
pub fn flush(code: Range<usize>) {
    unsafe extern "C" {
        fn __clear_cache(start: *mut c_void, end: *mut c_void);
    }
    let [start, end] = [code.start, code.end].map(ptr::with_exposed_provenance_mut);
    // SAFETY: libgcc's function changes no memory, and the caller has just written these bytes.
    unsafe { __clear_cache(start, end) };
}

/// What the dynamic linker gave the code at an address, beside leave to read and run it.
/// Outside the program the answer is none, which is always safe.
pub fn added_protection(address: usize) -> c_int {
    const HWCAP2_BTI: u64 = 1 << 17;
    // SAFETY: no preconditions.
    let cpu_checks = unsafe { libc::getauxval(libc::AT_HWCAP2) } & HWCAP2_BTI != 0;
    if cpu_checks && program::asks_for_bti(address) { libc::PROT_BTI } else { 0 }
}

/// The static variables that the code at `start` loads a pointer from.
pub fn loaded_pointers(start: usize, code: &[u8]) -> impl Iterator<Item = usize> {
    let mut values = Values::default();
    let words = code.as_chunks().0.iter().zip((start..).step_by(4));
    words.filter_map(move |(&word, at)| match values.run(Instruction::decode(word, at))? {
        // Addresses and the stack's canary are loaded in the same way.
        (_, Value::Loaded { address, bytes: 8 }) if !program::is_sealed(address) => Some(address),
        _ => None,
    })
}

impl Code<'_> {
    /// The guard that a function starts with, if it leaves the arguments and the stack alone.
    pub fn opening_guard(&self, function: usize, flag: Flag) -> Option<Guard> {
        self.guard(function, flag, |changed| match changed {
            (_, Value::Unknown) => false,
            (register, _) => SCRATCH.contains(&register),
        })
    }

    /// Whether a function comes to a guard once it has saved its registers.
    pub fn is_guarded(&self, function: usize, flag: Flag) -> bool {
        self.guard(function, flag, |_| true).is_some()
    }

    pub fn returns(&self, at: usize) -> bool {
        matches!(self.instruction(at), Some(Instruction::Return))
    }

    /// Where the instruction leads, if it is a plain jump.
    pub fn jump(&self, at: usize) -> Option<usize> {
        let Instruction::Jump(target) = self.instruction(at)? else { return None };
        Some(target)
    }

    /// Follows the code as if the flag were clear. Compilers order these instructions freely, and
    /// a linker may move one out of line to avoid a fault of the Cortex-A53.
    fn guard(
        &self,
        mut at: usize,
        flag: Flag,
        is_allowed: impl Fn((usize, Value)) -> bool,
    ) -> Option<Guard> {
        let (mut values, mut if_flag) = (Values::default(), None);
        for _ in 0..MAX_GUARD_STEPS {
            at = match self.instruction(at)? {
                Instruction::Jump(target) => target,
                Instruction::Return | Instruction::OtherBranch => return None,
                Instruction::Test { register, bit, if_set, if_clear } => {
                    let Value::Loaded { address, bytes } = values.of(register) else { return None };
                    if let Some(if_flag) = if_flag {
                        let (pointer, if_pointer, if_neither) = (address, if_set, if_clear);
                        let guard = Guard { pointer, if_flag, if_pointer, if_neither };
                        return (bit.is_none() && bytes == 8).then_some(guard);
                    }
                    let is_flag = address == flag.address && bit == Some(flag.bit);
                    if_flag = Some(is_flag.then_some(if_set)?);
                    if_clear
                }
                other => values.run(other).is_none_or(&is_allowed).then_some(at + 4)?,
            };
        }
        None
    }

    fn instruction(&self, at: usize) -> Option<Instruction> {
        Some(Instruction::decode(self.read(at)?, at))
    }
}

//! Recognises the code of the two event functions, to learn every way into them.
//!
//! Both begin by testing `dump_flags` and a static `FILE *`. In a compiler built with LTO that
//! guard is all the exported function holds: callers have their own copies of it, and go straight
//! to an unexported body.
//!
//! A jump at the exported entry alone would lose 95% of the counts, so the body gets one too, and
//! the variable that the copied guards test is set.

use std::ops::Range;

use super::host::layout::TDF_STATS;
use crate::sys::arch::{Code, Flag};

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

impl Shape {
    pub fn of(code: &Code, function: Range<usize>, dump_flags: usize) -> Option<Self> {
        let flag = Flag { address: dump_flags, bit: TDF_STATS.ilog2() };
        if function.len() >= MIN_WHOLE_BYTES {
            return code.is_guarded(function.start, flag).then_some(Self::Whole);
        }
        let guard = code.opening_guard(function.start, flag)?;
        let body = tail_call(code, guard.if_flag).filter(|_| code.returns(guard.if_neither))?;
        let is_elsewhere =
            !function.contains(&body) && code.read::<MIN_WHOLE_BYTES>(body).is_some();
        (is_elsewhere && tail_call(code, guard.if_pointer) == Some(body))
            .then_some(Self::Guard { body, dump_file: guard.pointer })
    }
}

/// Follows jumps to their end. Without any, the code is part of this function, not a callee.
fn tail_call(code: &Code, at: usize) -> Option<usize> {
    let mut chain = std::iter::successors(code.jump(at), |&at| code.jump(at)).take(MAX_JUMPS);
    chain.find(|&at| code.jump(at).is_none())
}

#[cfg(all(test, target_arch = "aarch64"))]
mod aarch64_tests;
#[cfg(all(test, target_arch = "x86_64"))]
mod x86_64_tests;

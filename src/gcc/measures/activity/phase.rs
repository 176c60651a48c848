//! The functions of GCC that show which phase a compile is in.

use super::peek::Peek;
use crate::gcc::host::{offsets, symbols};
use crate::measure::cpu::Phase::{self, *};
use crate::sys::process;

/// What `main` marks: the search found no other landmark.
pub const OUTERMOST: Phase = Other;

pub fn is_link_time() -> bool {
    process::program_name().starts_with(b"lto1")
}

/// The functions that mark a phase, by address.
pub struct Landmarks(Vec<(usize, Phase)>);

impl Landmarks {
    /// `debug_hooks` is GCC's table of the functions that write debug information.
    pub fn find(peek: &Peek, debug_hooks: Option<usize>) -> Self {
        let hooks = (0..offsets::DEBUG_HOOKS)
            .filter_map(|index| Some((peek.pointer(debug_hooks?, 8 * index)?, DebugInformation)));
        let mut landmarks = symbols::landmarks();
        landmarks.extend(hooks);
        landmarks.sort_unstable_by_key(|&(address, _)| address);
        Self(landmarks)
    }

    pub fn phase(&self, function: usize) -> Option<Phase> {
        let index = self.0.binary_search_by_key(&function, |&(address, _)| address).ok()?;
        Some(self.0[index].1)
    }
}

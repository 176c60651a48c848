//! The types and constants of `dropstat/branch.h`.

use std::sync::atomic::AtomicU32;

/// Where each counter stops, so that their sum fits a signed 32-bit integer.
pub const DROPSTAT_BRANCH_MAX_COUNT: u32 = 0x3fffffff;
/// What both counters of an uncached profile hold.
pub const DROPSTAT_BRANCH_UNCACHED_COUNT: u32 = 0x7fffffff;

/// How often a condition was false and true. It lives in the host's node and starts as zero bytes.
///
/// Threads may share one. As in Truffle they can lose counts, but never pass the limit.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Profile {
    /// Indexed by the condition: false first. Shared ones need relaxed atomic accesses.
    pub(super) counts: [AtomicU32; 2],
}

/// What the host should do after `dropstat_branch_observe`.
#[repr(C)]
#[allow(non_camel_case_types)]
pub enum AdviceCode {
    /// Carry on.
    DROPSTAT_BRANCH_CONTINUE = 0,
    /// Carry on. The probability is a hint for the compiler.
    DROPSTAT_BRANCH_HINT = 1,
    /// This outcome is new, and has been counted. Leave and invalidate the node's compiled code.
    DROPSTAT_BRANCH_DEOPTIMIZE = 2,
}

const _: () = assert!(size_of::<Profile>() == 8 && align_of::<Profile>() == 4);

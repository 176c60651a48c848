//! OMR's rule for the root's budget.

/// How hard the compiler is asked to work on a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hotness {
    /// Warm or below.
    Warm,
    /// Hot, or very hot without profiling.
    Hot,
    /// Scorching, or very hot with profiling.
    Scorching,
}

impl Hotness {
    /// The bytes of bytecode that OMR would inline into a method of this size.
    ///
    /// ```
    /// # use dropstat::inlining::Hotness;
    /// assert_eq!(Hotness::Warm.budget(10), 240);
    /// assert_eq!(Hotness::Hot.budget(10), 1490);
    /// ```
    pub fn budget(self, bytecode_size: u32) -> u32 {
        let (may_grow_to, may_grow_by) = match (self, bytecode_size) {
            (Self::Scorching, size) => (1500, size),
            (Self::Hot, size) => (1500, size / 4),
            (Self::Warm, ..125) => (250, 0),
            (Self::Warm, size @ ..700) => (700, size / 4),
            (Self::Warm, size) => (0, size / 8),
        };
        u32::saturating_sub(may_grow_to, bytecode_size).max(may_grow_by)
    }
}

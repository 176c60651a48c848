//! What is counted in a stretch of a compile, and the kinds of stretch.

use crate::gcc::host::Size;

/// Each weight is in this part of an instruction.
const SCALE: u64 = 16;

#[derive(Clone, Copy, Default)]
pub struct Terms {
    /// Taken from the garbage collector.
    pub bytes: u64,
    pub lines: u64,
    /// Read from files, and given by macros.
    pub tokens: u64,
    pub expanded: u64,
    /// Of arithmetic on constants.
    pub operations: u64,
    /// Of the function, or else of the whole unit.
    pub size: Size,
    /// All that the passes have allocated.
    pub back_bytes: u64,
}

/// One for each of [`Terms::list`].
pub type Weights = [u32; 10];

/// Any but the run of a pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stretch {
    StartUp,
    /// Setting up the code generator, once there is a function for it.
    Target,
    /// C++ reads its tokens first. Their one vector grows in steps, so its bytes are no guide.
    Lexing,
    /// C parses as it reads.
    Reading,
    Parsing,
    Instantiation,
    /// From the last lowering of a function to the passes on the call graph, without and with `-g`.
    Analysis,
    EarlyDebug,
    /// From the last pass to the end.
    Output,
    LateDebug,
    StreamOut,
    Precompiling,
}

impl Terms {
    #[inline(always)]
    pub fn list(self) -> [u64; 10] {
        let Self { bytes, lines, tokens, expanded, operations, size, back_bytes } = self;
        let statements = u64::from(size.statements);
        // Many passes take more than linear time on a very large function.
        let large = (statements as f64 * (statements as f64).sqrt()) as i64 as u64;
        [
            1,
            bytes,
            lines,
            tokens,
            expanded,
            operations,
            statements,
            large,
            size.blocks.into(),
            back_bytes,
        ]
    }

    #[inline(always)]
    pub fn weighed(self, weights: &Weights) -> u64 {
        self.list().iter().zip(weights).map(|(term, &weight)| term * u64::from(weight)).sum::<u64>()
            / SCALE
    }
}

/// A name that needs no pointer, since each of those costs every process that loads the library.
pub const fn name(text: &str) -> [u8; 24] {
    let mut padded = [0; _];
    padded.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
    padded
}

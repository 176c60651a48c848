//! Turns what was counted in a stretch into instructions. `scripts/work/fit.py` writes the numbers.

use super::fitted;
use crate::gcc::host::Size;

/// Raise it with any change that moves a figure. Work from two versions is never compared.
pub const VERSION: u32 = 1;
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

impl Stretch {
    /// For terms that have been taken off the gauge.
    #[inline(always)]
    pub fn work(self, terms: Terms) -> u64 {
        #[cfg(feature = "work-terms")]
        super::log::write(format!("{self:?}").as_bytes(), terms);
        self.estimate(terms)
    }

    #[inline(always)]
    pub fn estimate(self, terms: Terms) -> u64 {
        terms.weighed(fitted::of_stretch(self))
    }
}

/// One that has no weights of its own has those of its kind. Some have no name.
pub fn of_pass(name: &[u8], is_rtl: bool) -> &'static Weights {
    let mut padded = [0; _];
    let own = padded.get_mut(..name.len()).map(|start| start.copy_from_slice(name));
    match own.and_then(|()| fitted::PASSES.iter().find(|it| it.0 == padded && it.1 == is_rtl)) {
        Some((_, _, weights)) => weights,
        None if name.is_empty() => &fitted::NAMELESS_PASS,
        None if is_rtl => &fitted::RTL_PASS,
        None => &fitted::TREE_PASS,
    }
}

/// A name that needs no pointer, since each of those costs every process that loads the library.
pub const fn name(text: &str) -> [u8; 24] {
    let mut padded = [0; _];
    padded.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
    padded
}

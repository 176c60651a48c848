//! Turns what was counted in a stretch into instructions. `scripts/work/fit.py` writes the numbers.

use super::fitted;
use super::terms::{Stretch, Terms, Weights};

/// Raise it with any change that moves a figure. Work from two versions is never compared.
pub const VERSION: u32 = 2;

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

//! The inner loop of a knapsack table, for each kind of vector unit.
//!
//! Every path does the same additions and comparisons, so all give the same bits.

use std::cell::Cell;

/// The cells that share one byte of decisions, and one cache line.
pub const LANES: usize = 8;

/// Cells, because a row is often updated in place.
pub type Block = [Cell<f64>; LANES];

/// One step from two rows to a third: `best = max(skip, take + gain)`.
///
/// Blocks are read before they are written, from the last to the first. So `best` may be `skip`,
/// and may overlap `take` if it starts no earlier.
pub struct Step<'a> {
    pub best: &'a [Block],
    pub skip: &'a [Block],
    pub take: &'a [Block],
    pub gain: f64,
    /// Gets a bit for each cell, set where taking is strictly better.
    pub taken: &'a mut [u8],
}

impl Step<'_> {
    #[inline(always)]
    fn for_each_block(self, choose: impl Fn(&Block, &Block, &Block) -> u8) {
        let blocks = self.taken.len();
        let (best, skip, take) = (&self.best[..blocks], &self.skip[..blocks], &self.take[..blocks]);
        // Unrolled by hand: the loop's own instructions rival its body.
        let (first, rest) = self.taken.as_rchunks_mut::<4>();
        let [best, skip, take] = [best, skip, take].map(<[Block]>::as_rchunks::<4>);
        for at in (0..rest.len()).rev() {
            for k in (0..4).rev() {
                rest[at][k] = choose(&best.1[at][k], &skip.1[at][k], &take.1[at][k]);
            }
        }
        for at in (0..first.len()).rev() {
            first[at] = choose(&best.0[at], &skip.0[at], &take.0[at]);
        }
    }
}

/// A way to run a [`Step`] that this CPU supports.
#[derive(Clone, Copy, Debug)]
pub struct VectorPath(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx,
    Portable,
}

impl VectorPath {
    /// Fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let kinds = [
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avx512f").then_some(Kind::Avx512),
            #[cfg(target_arch = "x86_64")]
            is_x86_feature_detected!("avx").then_some(Kind::Avx),
            Some(Kind::Portable),
        ];
        kinds.into_iter().flatten().map(Self)
    }

    pub fn fastest() -> Self {
        Self::available().next().unwrap_or(Self(Kind::Portable))
    }

    pub fn run(self, step: Step) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `available` found the feature.
            Kind::Avx512 => unsafe { x86::avx512(step) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: as above.
            Kind::Avx => unsafe { x86::avx(step) },
            Kind::Portable => portable(step),
        }
    }
}

fn portable(step: Step) {
    let gain = step.gain;
    step.for_each_block(|best, skip, take| {
        let skip = skip.each_ref().map(Cell::get);
        let take = take.each_ref().map(|cell| cell.get() + gain);
        let mut taken = 0;
        for lane in 0..LANES {
            let better = take[lane] > skip[lane];
            best[lane].set(if better { take[lane] } else { skip[lane] });
            taken |= u8::from(better) << lane;
        }
        taken
    });
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Block, Step};

    fn cells(block: &Block) -> *mut f64 {
        block.as_ptr().cast_mut().cast()
    }

    #[target_feature(enable = "avx512f")]
    pub fn avx512(step: Step) {
        let gain = _mm512_set1_pd(step.gain);
        // SAFETY: each access covers one block, and cells may be written through shared references.
        step.for_each_block(|best, skip, take| unsafe {
            let skip = _mm512_loadu_pd(cells(skip));
            let take = _mm512_add_pd(_mm512_loadu_pd(cells(take)), gain);
            _mm512_storeu_pd(cells(best), _mm512_max_pd(take, skip));
            _mm512_cmp_pd_mask::<_CMP_GT_OQ>(take, skip)
        });
    }

    #[target_feature(enable = "avx")]
    pub fn avx(step: Step) {
        let gain = _mm256_set1_pd(step.gain);
        step.for_each_block(|best, skip, take| {
            // SAFETY: each access covers half a block, and cells may be written through shared
            // references.
            let half = |lane| unsafe {
                let skip = _mm256_loadu_pd(cells(skip).add(lane));
                let take = _mm256_add_pd(_mm256_loadu_pd(cells(take).add(lane)), gain);
                _mm256_storeu_pd(cells(best).add(lane), _mm256_max_pd(take, skip));
                _mm256_movemask_pd(_mm256_cmp_pd::<_CMP_GT_OQ>(take, skip))
            };
            // The upper half first, as with blocks.
            (half(4) << 4 | half(0)) as u8
        });
    }
}

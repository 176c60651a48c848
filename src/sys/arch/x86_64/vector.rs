//! A step of a knapsack table in AVX and AVX-512.

use std::arch::x86_64::*;

use crate::sys::arch::step::{Block, Step};

/// A vector unit that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Unit(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    Avx512,
    Avx,
}

impl Unit {
    /// Fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let kinds = [
            is_x86_feature_detected!("avx512f").then_some(Kind::Avx512),
            is_x86_feature_detected!("avx").then_some(Kind::Avx),
        ];
        kinds.into_iter().flatten().map(Self)
    }

    #[inline]
    pub fn run(self, step: Step) {
        match self.0 {
            // SAFETY: `available` found the feature.
            Kind::Avx512 => unsafe { avx512(step) },
            // SAFETY: as above.
            Kind::Avx => unsafe { avx(step) },
        }
    }
}

fn cells(block: &Block) -> *mut f64 {
    block.as_ptr().cast_mut().cast()
}

#[target_feature(enable = "avx512f")]
fn avx512(step: Step) {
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
fn avx(step: Step) {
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

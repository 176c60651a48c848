//! The reasons of the `remarks` measure that the command acts on.

/// GCC's words for a loop inside one that it has vectorized.
pub const INSIDE_VECTORIZED: &str = "outer-loop already vectorized";
/// Why a loop that the loop vectorizer did not take counts as vectorized.
pub const UNROLLED_INTO_VECTORS: &str = "as straight-line code, after it was unrolled completely";
/// Ends the reason why a loop was not vectorized, if some of its statements use vectors all the same.
pub const VECTORS_IN_BODY: &str = "; some of its statements use vectors";

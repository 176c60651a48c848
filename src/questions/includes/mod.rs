//! What a build's graphs of includes say: which lines to remove, which came with a change, and how a
//! header gets in.

pub mod arrivals;
pub mod cuts;
mod groups;
pub mod header;

//! How cost grows, in words, rows and plots.

pub mod findings;
pub mod limit;
pub mod page;
mod plot;
pub mod rows;

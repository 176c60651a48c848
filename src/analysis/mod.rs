//! Reading recordings and other files, and answering questions about them.

pub mod diff;
pub mod filter;
pub mod fit;
pub mod group;
pub mod import;
pub mod input;
pub mod name;
pub mod totals;

//! Reading recordings and other files, and answering questions about them.

pub mod census;
pub mod counters;
pub mod cube;
pub mod cursor;
mod dictionary;
pub mod diff;
pub mod export;
pub mod filter;
pub mod fit;
pub mod import;
pub mod input;
pub mod key;
pub mod label;
pub mod measure;
pub mod name;
mod order;
pub mod remarks;
mod search;
pub mod summary;
pub mod symbol;
pub mod totals;

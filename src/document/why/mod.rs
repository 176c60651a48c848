//! The optimiser's decisions, as a compiler would print them or as rows, and the linker's.

pub mod linked;
pub mod listing;
pub mod rows;
pub mod sources;
pub mod words;

//! The names that rows hold, and the words that they are grouped by.

pub mod alphabet;
pub mod derivation;
pub mod escape;
pub mod header;
pub mod key;
pub mod label;
pub mod name;
pub mod symbol;

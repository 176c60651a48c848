//! Turns any input into rows, once. It knows nothing of what will be asked.

pub mod cursor;
pub mod declaration;
mod dictionary;
pub mod filter;
pub mod import;
pub mod input;
pub mod inventory;
pub mod notice;
mod search;

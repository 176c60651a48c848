//! Turns any input into rows, once. It knows nothing of what will be asked.

pub mod checkout;
pub mod collector;
pub mod cursor;
pub mod declaration;
pub mod depth;
pub mod dictionary;
mod directives;
pub mod filter;
pub mod import;
pub mod includes;
pub mod input;
pub mod inventory;
pub mod measures;
pub mod notice;
mod search;
mod slots;
mod walk;

/// Wide enough that no number of 64-bit rows can overflow it.
pub type Sum = i128;

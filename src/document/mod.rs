//! Puts findings into words, and lays them out in any format.

pub mod messages;
pub mod notices;
pub mod page;
pub mod shell;
pub mod table;
pub mod text;

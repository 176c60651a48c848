//! Puts findings into words, and lays them out in any format.

mod amounts;
pub mod blocks;
pub mod caveats;
pub mod depth;
pub mod diff;
pub mod export;
pub mod fit;
pub mod format;
pub mod history;
mod machine;
mod markdown;
pub mod messages;
pub mod notices;
pub mod output;
pub mod page;
mod pictures;
mod refusals;
pub mod report;
pub mod sarif;
pub mod shell;
pub mod summary;
mod table;
pub mod terminal;
pub mod text;
pub mod verdict;
pub mod why;

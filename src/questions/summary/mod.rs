//! What a build spent, or what changed between two, across all measures.

mod changes;
mod context;
mod findings;
mod includes;
mod links;
mod origins;
mod single;
pub mod topics;

pub use self::changes::Changes;
pub use self::findings::*;
pub use self::single::Single;

//! The inlining dependency tree of Eclipse OMR, with an exact choice of what to inline.
//!
//! The root is the method being compiled. Every other node is a call that could be inlined, but
//! only together with its parent. [`Tree::pack`] finds the most beneficial set within the budget.
//!
//! ```
//! use dropstat::inlining::{Call, ROOT, Tree};
//!
//! let mut tree = Tree::new("main", 50);
//! let parse = tree.add_child(ROOT, "parse", Call::new(4, 30, 1.0))?;
//! let peek = tree.add_child(parse, "peek", Call::new(9, 15, 4.0))?;
//! let log = tree.add_child(ROOT, "log", Call::new(17, 20, 2.0))?;
//!
//! let proposal = tree.pack()?;
//! assert_eq!(proposal.indices(), [ROOT, parse, peek]);
//! assert!(!proposal.contains(log));
//! assert_eq!((proposal.cost(), proposal.benefit()), (45, 60.0));
//! # Ok::<(), dropstat::inlining::Error>(())
//! ```

mod budget;
mod error;
mod ffi;
mod layout;
mod log;
mod packing;
mod proposal;
mod tree;

pub use budget::Hotness;
pub use error::Error;
pub use log::LogStyle;
pub use packing::{MAX_PACKING_BUDGET, MAX_PACKING_CELLS};
pub use proposal::Proposal;
pub use tree::{Call, Node, ROOT, Subtree, Tree};

//! Truffle's counting condition profile: two counters that tell a compiler how a branch behaves.
//!
//! ```
//! use dropstat::branch::{Advice, Mode, Profile};
//!
//! #[derive(Default)]
//! struct AbsoluteNode {
//!     is_negative: Profile,
//! }
//!
//! let node = AbsoluteNode::default();
//! let absolute = |n: i32| if node.is_negative.profile(n < 0) { -n } else { n };
//! assert_eq!([4, 7, 1].map(absolute), [4, 7, 1]);
//!
//! // A compiler may leave out the side that never ran, but must notice when it does.
//! assert!(!node.is_negative.was_true());
//! assert_eq!(node.is_negative.observe(true, Mode::Compiled), Advice::Deoptimize);
//! assert_eq!(node.is_negative.observe(true, Mode::Compiled), Advice::Hint(0.25));
//! ```

mod change;
mod ffi;
mod fork_safe_list;
mod layout;
mod named;
mod profile;
mod recording;
mod text;

pub use layout::Profile;
pub use named::NamedProfile;
pub use profile::{Advice, Mode};
pub use recording::flush;

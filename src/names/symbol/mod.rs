//! Functions' and templates' names as text: demangled, taken apart, compared and shortened.

mod clones;
mod demangle;
mod outline;
mod shorten;
mod spelling;
#[cfg(test)]
mod tests;

pub use clones::{source, unnumbered};
pub use demangle::demangle;
pub use shorten::shorten_all;
pub use spelling::{family, namespace, spellings};

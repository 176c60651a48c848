//! Turns a symbol of the Itanium C++ ABI into the name that `c++filt` prints.
//!
//! Saved reports hold these names, so their spelling must be the same on every machine. The
//! system's demangler varies with its release and has no limit on its output. The `cpp_demangle`
//! crate reads no modules, and gives wrong parameters to variadic and constructor templates.

mod expressions;
mod names;
mod parser;
mod print;
mod tree;
mod types;

use bumpalo::Bump;

use self::parser::Parser;

pub fn demangle(symbol: &[u8]) -> Option<String> {
    let symbol = str::from_utf8(symbol.strip_prefix(b"_Z")?).ok()?;
    let (symbol, version) = symbol.split_at(symbol.find('@').unwrap_or(symbol.len()));
    let arena = Bump::new();
    // The ABI once wrote the `A::x` of an expression as `sr1A1x`, and now writes `sr1AE1x`.
    let parse = |ends_scopes| Parser::new(symbol, &arena, ends_scopes).symbol();
    Some(print::name(&parse(true).or_else(|| parse(false))?)? + version)
}

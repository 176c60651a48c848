//! Turns a C++ symbol into the name that `c++filt` prints.
//!
//! The system's libstdc++ holds the same demangler as `c++filt`, but it has no limit on its output.
//! The `cpp_demangle` crate can be stopped, but spells one name in ten otherwise. So the crate
//! vouches for a name's size, and spells it only where libstdc++ is absent or refuses.

use std::fmt;

use bstr::ByteSlice;
use cpp_demangle::Symbol;

use super::libstdcxx;
use super::outline::is_word_byte;

/// Substitutions let a short symbol stand for a huge name. One over the limit stays mangled.
const MAX_BYTES: usize = 64 << 10;

/// The names that libstdc++ abbreviates and `c++filt` does not, each after `std::`.
const ABBREVIATIONS: [(&str, &str); 4] = [
    ("string", "basic_string<char, std::char_traits<char>, std::allocator<char> >"),
    ("istream", "basic_istream<char, std::char_traits<char> >"),
    ("ostream", "basic_ostream<char, std::char_traits<char> >"),
    ("iostream", "basic_iostream<char, std::char_traits<char> >"),
];

pub fn demangle(symbol: &[u8]) -> Option<String> {
    // Without the prefix, a C function called `i` would read as the type `int`.
    if !symbol.starts_with(b"_Z") {
        return None;
    }
    let (symbol, version) = symbol.split_at(symbol.find_byte(b'@').unwrap_or(symbol.len()));
    let name = like_cxxfilt(symbol).or_else(|| by_crate(symbol))?;
    Some(name + version.to_str().ok()?).filter(|name| name.len() <= MAX_BYTES)
}

fn like_cxxfilt(symbol: &[u8]) -> Option<String> {
    // The crate cannot parse GCC's `sr TYPE NAME`. A cast has the same parts, and so the same size.
    let is_small = has_few_references(symbol)
        || by_crate(symbol).is_some()
        || symbol.contains_str("sr") && by_crate(&symbol.replace("sr", "cv")).is_some();
    if !is_small {
        return None;
    }
    let name = libstdcxx::demangle(symbol).or_else(|| {
        // It takes a suffix only on a function, but LTO also renames variables.
        let (stem, suffix) = symbol.split_once_str(".")?;
        Some(format!("{} [clone .{}]", libstdcxx::demangle(stem)?, suffix.to_str().ok()?))
    })?;
    Some(unabbreviated(&name))
}

/// Whether the name would be quick to print even if each reference to an earlier part doubled it.
fn has_few_references(symbol: &[u8]) -> bool {
    const MOST_DOUBLINGS: usize = 18;
    let length = symbol.len().ilog2() as usize;
    let doublings = symbol.windows(2).map(|pair| match pair {
        [b'0'..=b'9' | b'A'..=b'Z', b'_'] => 1,
        // A pack expansion repeats its pattern, at most once for each byte.
        b"Dp" | b"sp" => length,
        _ => 0,
    });
    length + doublings.sum::<usize>() <= MOST_DOUBLINGS
}

fn unabbreviated(name: &str) -> String {
    let (mut full, mut copied) = (String::with_capacity(name.len()), 0);
    for (at, scope) in name.match_indices("std::") {
        let is_nested = name[..at].bytes().last().is_some_and(|it| it == b':' || is_word_byte(it));
        let start = at + scope.len();
        let end = start + name[start..].bytes().take_while(|&byte| is_word_byte(byte)).count();
        let known = ABBREVIATIONS.iter().find(|(short, _)| *short == &name[start..end]);
        if let Some((_, long)) = known.filter(|_| !is_nested) {
            full.extend([
                &name[copied..start],
                long,
                if name[end..].starts_with('>') { " " } else { "" },
            ]);
            copied = end;
        }
    }
    full + &name[copied..]
}

fn by_crate(symbol: &[u8]) -> Option<String> {
    let mut name = Bounded(String::new());
    Symbol::new(symbol).ok()?.structured_demangle(&mut name, &Default::default()).ok()?;
    Some(name.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() <= MAX_BYTES { Ok(()) } else { Err(fmt::Error) }
    }
}

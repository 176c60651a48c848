//! Turns a C++ symbol into the name that `c++filt` prints.

use std::fmt;

use cpp_demangle::Symbol;

/// Substitutions let a short symbol stand for a huge name. One over the limit stays mangled.
const MAX_BYTES: usize = 64 << 10;

pub fn demangle(symbol: &[u8]) -> Option<String> {
    // Without the prefix, a C function called `i` would read as the type `int`.
    if !symbol.starts_with(b"_Z") {
        return None;
    }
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

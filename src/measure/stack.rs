//! The `stack` measure, which a compile records and a `.su` file gives.

use memchr::{memchr_iter, memmem, memrchr};

use crate::record::{Combine, Key, KeyKind, Measure};

/// Its declaration.
pub const STACK: Measure = Measure {
    name: "stack",
    unit: "bytes",
    about: "the stack frames of single functions, without those that they call",
    combine: Combine::Maximum,
    sampling_period: 0,
    default_keys: "function",
    keys: &[Key::new("function", KeyKind::Symbol), Key::new("lower_bound", KeyKind::Flag)],
};

/// A line of a `.su` file. Tabs part its fields.
///
/// ```text
/// a.cc:3:5:int f(int)  48  static            GCC
/// a.cc:3:_Z1fi        48  dynamic           clang
/// ```
#[allow(missing_docs)]
pub struct Frame<'a> {
    pub function: &'a [u8],
    pub bytes: i64,
    pub is_lower_bound: bool,
}

impl<'a> Frame<'a> {
    /// `None` if it is no such line.
    pub fn split(line: &'a [u8]) -> Option<Self> {
        let mut fields = line.rsplitn(3, |&byte| byte == b'\t').filter(|_| !line.contains(&b'\r'));
        let (qualifiers, bytes, names) = (fields.next()?, fields.next()?, fields.next()?);
        // Vendors add words of their own, such as `ignoring_inline_asm`.
        let mut qualifiers = qualifiers.split(|&byte| byte == b',');
        let is_lower_bound = match qualifiers.next()? {
            b"static" => false,
            b"dynamic" => !qualifiers.any(|word| word == b"bounded"),
            _ => return None,
        };
        let function = function_in(names)?;
        let bytes = str::from_utf8(bytes).ok()?.parse().ok().filter(|&bytes| bytes >= 0)?;
        Some(Self { function, bytes, is_lower_bound })
    }
}

/// What follows the place. Both the file's name and the function's may hold colons.
fn function_in(text: &[u8]) -> Option<&[u8]> {
    let after_number = |text: &'_ [u8]| {
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (digits > 0 && text.get(digits) == Some(&b':')).then_some(digits + 1)
    };
    let after_line =
        memchr_iter(b':', text).find_map(|at| Some(at + 1 + after_number(&text[at + 1..])?));
    let name = &text[after_line.or_else(|| Some(memrchr(b':', text)? + 1))?..];
    let name = &name[after_number(name).unwrap_or(0)..];
    // GCC drops all up to the `...` of a variadic function, and then only the place tells which it is.
    let is_cut = name.iter().position(|byte| b"()<>".contains(byte)).is_some_and(|at| {
        name[at] == b')' || name[at] == b'>' && memmem::find(&name[..at], b"operator").is_none()
    });
    Some(if is_cut { text } else { name })
}

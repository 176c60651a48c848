//! The `.su` files of `-fstack-usage`, as the `stack` measure. Tabs part a line's fields.
//!
//! ```text
//! a.cc:3:5:int f(int)  48  static            GCC
//! a.cc:3:_Z1fi        48  dynamic           clang
//! ```

use std::io::Read;

use bstr::ByteSlice;
use dropstat::measure::stack::STACK;
use dropstat::record::{Field, Record};

use super::output::{ONLY_MEASURE, Output};
use super::{Error, build_folder, lines};

const MALFORMED: &str = "expected FILE:LINE:COLUMN:FUNCTION, BYTES, and static or dynamic, with tabs between, then LF or CRLF";

pub fn starts_frames(text: &[u8]) -> bool {
    text.lines().next().is_some_and(|line| Frame::split(line.trim_ascii()).is_some())
}

pub fn read(input: impl Read, unit: &[u8], visit: impl FnMut(Record)) -> Result<(), Error> {
    let mut output = Output::of_measure(b"stack-usage", STACK, visit);
    output.unit(&build_folder::source_of(unit, ".su"));
    lines::for_each(input, |line| -> Result<(), &str> {
        let frame = Frame::split(line).ok_or(MALFORMED)?;
        let function = output.text(frame.function);
        output.row(
            ONLY_MEASURE,
            &[Field::Text(function), Field::Flag(frame.is_lower_bound)],
            frame.bytes,
        );
        Ok(())
    })
}

struct Frame<'a> {
    function: &'a [u8],
    bytes: i64,
    is_lower_bound: bool,
}

impl<'a> Frame<'a> {
    fn split(line: &'a [u8]) -> Option<Self> {
        let (rest, qualifiers) = line.rsplit_once_str("\t").filter(|_| !line.contains(&b'\r'))?;
        let (names, bytes) = rest.rsplit_once_str("\t")?;
        // Vendors add words of their own, such as `ignoring_inline_asm`.
        let mut qualifiers = qualifiers.split_str(",");
        let is_lower_bound = match qualifiers.next()? {
            b"static" => false,
            b"dynamic" => !qualifiers.any(|word| word == b"bounded"),
            _ => return None,
        };
        let function = function_in(names)?;
        let bytes = bytes.to_str().ok()?.parse().ok().filter(|&bytes| bytes >= 0)?;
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
        text.find_iter(":").find_map(|at| Some(at + 1 + after_number(&text[at + 1..])?));
    let name = &text[after_line.or_else(|| Some(text.rfind_byte(b':')? + 1))?..];
    let name = &name[after_number(name).unwrap_or(0)..];
    // GCC drops all up to the `...` of a variadic function, and then only the place tells which it is.
    let is_cut = name.find_byteset("()<>").is_some_and(|at| {
        name[at] == b')' || name[at] == b'>' && !name[..at].contains_str("operator")
    });
    Some(if is_cut { text } else { name })
}

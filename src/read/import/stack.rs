//! The `.su` files of `-fstack-usage`, as the `stack` measure.
//!
//! Of a C++ function with `...` in its name GCC writes only the end, so it is named by its place:
//! `a.cc:2:5:)`. Vendors' qualifiers, such as `ignoring_inline_asm`, change nothing.

use std::io::Read;

use bstr::ByteSlice;
use dropstat::measure::stack::{Frame, STACK};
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

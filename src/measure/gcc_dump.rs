//! Takes apart a line of GCC's `-fdump-statistics` text, in which nothing is escaped.
//!
//! ```text
//! 47 fre "Eliminated" "main" 3                plain and -details
//! 47 fre "RPO iterations == 20" "main" 1      a histogram's bucket
//! 47 fre "Eliminated" 12                      -stats
//! ```

#![allow(missing_docs)]

use memchr::{memchr, memchr_iter};

pub struct Row<'a> {
    /// From the start of the line to the end of the counter's name.
    pub label: &'a [u8],
    pub value: Option<i64>,
    pub function: &'a [u8],
    pub count: i64,
    /// Whether it is a row of `-stats`, which has no place for a function.
    pub is_total: bool,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn split(line: &'a [u8]) -> Option<Self> {
        let (names, count) = split_last_number(line)?;
        let names = names.strip_suffix(b"\" ")?;
        // A function's name may hold quotes, so the first separator is the true one.
        let separator = memchr_iter(b'"', names).find(|&at| names[at..].starts_with(b"\" \""));
        let (label, function) = match separator {
            Some(at) => (&names[..at], &names[at + 3..]),
            None => (names, &[][..]),
        };
        let function = if function == b"(nofn)" { &[] } else { function };
        Some(Self { is_total: separator.is_none(), ..Self::new(label, function, count) })
    }

    /// Splits without a search, on the guess that the row belongs to `function`.
    /// The guess was right if [`split`](Self::split) has given the same label before.
    #[inline(always)]
    pub fn split_in(line: &'a [u8], function: &[u8]) -> Option<Self> {
        let (names, count) = split_last_number(line)?;
        let names = names.strip_suffix(b"\" ")?;
        let (rest, ending) = names.split_at(names.len().checked_sub(function.len())?);
        let label = if function.is_empty() { rest } else { rest.strip_suffix(b"\" \"")? };
        (ending == function).then(|| Self::new(label, ending, count))
    }

    #[inline(always)]
    fn new(label: &'a [u8], function: &'a [u8], count: i64) -> Self {
        let bucket = split_last_number(label)
            .and_then(|(label, value)| Some((label.strip_suffix(b" == ")?, Some(value))));
        let (label, value) = bucket.unwrap_or((label, None));
        Self { label, value, function, count, is_total: function.is_empty() }
    }
}

pub struct Label<'a> {
    pub number: i64,
    pub pass: &'a [u8],
    pub counter: &'a [u8],
}

impl<'a> Label<'a> {
    pub fn split(label: &'a [u8]) -> Option<Self> {
        let (number, names) = label.split_at(memchr(b' ', label)?);
        let ([], number) = split_last_number(number)? else { return None };
        let (pass, counter) = names.split_at(memchr(b'"', names)?);
        let pass = pass.strip_prefix(b" ")?.strip_suffix(b" ")?;
        Some(Self { number, pass, counter: &counter[1..] })
    }

    /// Only `-details` prints the events outside any numbered pass. GCC's totals omit them.
    pub fn is_counted(&self) -> bool {
        self.number != -1
    }

    /// The dump does not say `tree-fre3`, so this stands in: `fre.47`.
    pub fn instance(&self) -> Vec<u8> {
        [self.pass, b".", itoa::Buffer::new().format(self.number).as_bytes()].concat()
    }
}

/// Splits off the decimal number that ends `text`, if there is one and it fits.
#[inline(always)]
fn split_last_number(text: &[u8]) -> Option<(&[u8], i64)> {
    const MAX_DIGITS: usize = 19;
    let (mut rest, mut magnitude, mut place) = (text, 0_u64, 1_u64);
    while let [before @ .., digit @ b'0'..=b'9'] = rest {
        magnitude = magnitude.wrapping_add(place.wrapping_mul(u64::from(digit - b'0')));
        (rest, place) = (before, place.wrapping_mul(10));
    }
    if !(1..=MAX_DIGITS).contains(&(text.len() - rest.len())) {
        return None;
    }
    match rest {
        [before @ .., b'-'] => Some((before, 0_i64.checked_sub_unsigned(magnitude)?)),
        _ => Some((rest, magnitude.try_into().ok()?)),
    }
}

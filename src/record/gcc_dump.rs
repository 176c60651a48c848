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
        let bucket = split_last_number(label)
            .and_then(|(label, value)| Some((label.strip_suffix(b" == ")?, Some(value))));
        let (label, value) = bucket.unwrap_or((label, None));
        Some(Self { label, value, function, count })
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
        [self.pass, format!(".{}", self.number).as_bytes()].concat()
    }
}

/// Splits off the decimal number that ends `text`, if there is one and it fits.
#[inline]
fn split_last_number(text: &[u8]) -> Option<(&[u8], i64)> {
    let length = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    if length == 0 {
        return None;
    }
    let (rest, digits) = text.split_at(text.len() - length);
    let (rest, sign) = rest.strip_suffix(b"-").map_or((rest, 1), |rest| (rest, -1));
    let number = digits.iter().try_fold(0_i64, |number, digit| {
        number.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0'))
    })?;
    Some((rest, number))
}

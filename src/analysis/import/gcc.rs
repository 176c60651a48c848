//! GCC's `-fdump-statistics` text, in which nothing is escaped.
//!
//! ```text
//! 47 fre "Eliminated" "main" 3                plain and -details
//! 47 fre "RPO iterations == 20" "main" 1      a histogram's bucket
//! 47 fre "Eliminated" 12                      -stats
//! ```

use std::io::Read;

use dropstat::record::{CounterId, Origin, Record};
use foldhash::HashMap;
use memchr::{memchr, memchr_iter};

use super::definitions::Definitions;
use super::{Error, lines};

const MALFORMED: &str = r#"expected NUMBER PASS "COUNTER" ["FUNCTION"] COUNT"#;

pub fn starts_dump(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    Row::split(line.trim_ascii()).is_some_and(|row| Label::split(row.label).is_some())
}

pub fn read(input: impl Read, unit: &[u8], mut visit: impl FnMut(Record)) -> Result<(), Error> {
    visit(Record::Origin(Origin { host: b"gcc", program: b"", route: b"import" }));
    visit(Record::Unit(unit));
    let mut definitions = Definitions::default();
    // A label is taken apart once. `None` marks one whose rows are left out.
    let mut counters = HashMap::<Box<[u8]>, Option<CounterId>>::default();
    let mut function = Vec::new();
    lines::for_each(input, |line| -> Result<(), &str> {
        let row = Row::split(line).ok_or(MALFORMED)?;
        let counter = match counters.get(row.label) {
            Some(&known) => known,
            None => {
                let label = Label::split(row.label).ok_or(MALFORMED)?;
                let counter = label.define(&mut definitions, &mut visit);
                *counters.entry(row.label.into()).or_insert(counter)
            }
        };
        if let Some(counter) = counter {
            if row.function != function {
                row.function.clone_into(&mut function);
                visit(Record::Function(row.function));
            }
            visit(Record::Count { counter, value: row.value, count: row.count });
        }
        Ok(())
    })
}

struct Row<'a> {
    /// From the start of the line to the end of the counter's name.
    label: &'a [u8],
    value: Option<i64>,
    function: &'a [u8],
    count: i64,
}

impl<'a> Row<'a> {
    #[inline]
    fn split(line: &'a [u8]) -> Option<Self> {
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

struct Label<'a> {
    number: i64,
    pass: &'a [u8],
    counter: &'a [u8],
}

impl<'a> Label<'a> {
    fn split(label: &'a [u8]) -> Option<Self> {
        let (number, names) = label.split_at(memchr(b' ', label)?);
        let ([], number) = split_last_number(number)? else { return None };
        let (pass, counter) = names.split_at(memchr(b'"', names)?);
        let pass = pass.strip_prefix(b" ")?.strip_suffix(b" ")?;
        Some(Self { number, pass, counter: &counter[1..] })
    }

    fn define(
        &self,
        definitions: &mut Definitions,
        visit: &mut impl FnMut(Record),
    ) -> Option<CounterId> {
        // Only -details prints the events outside any numbered pass. GCC's totals omit them.
        if self.number == -1 {
            return None;
        }
        let instance = [self.pass, format!(".{}", self.number).as_bytes()].concat();
        let pass = definitions.pass(self.pass, &instance, visit);
        Some(definitions.counter(pass, self.counter, visit))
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

//! GCC's `-fdump-statistics` text, in all three modes.

use std::io::Read;

use dropstat::measure::gcc_dump::{Label, Row};
use dropstat::record::{CounterId, Origin, PassId, Record, fact};
use foldhash::HashMap;
use memchr::memchr;

use super::{Error, lines};

const MALFORMED: &str = r#"expected NUMBER PASS "COUNTER" ["FUNCTION"] COUNT, then LF or CRLF"#;
const EMPTY: &str = "a statistics dump is empty: GCC counts next to nothing at -O0, in a unit \
                     with no functions, or in a compile that fails";
/// About as many counters as a unit of middling size has.
const USUAL_COUNTERS: usize = 400;

pub fn starts_dump(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    Row::split(line.trim_ascii()).is_some_and(|row| Label::split(row.label).is_some())
}

pub fn read(input: impl Read, unit: &[u8], mut visit: impl FnMut(Record)) -> Result<(), Error> {
    visit(Record::Origin(Origin { host: b"gcc", program: b"", route: b"import" }));
    visit(Record::Unit(unit));
    let mut dump = Dump::default();
    dump.counters.reserve(USUAL_COUNTERS);
    lines::for_each(input, |line| dump.add(line, &mut visit).ok_or(MALFORMED))?;
    if dump.counters.is_empty() {
        visit(Record::Fact { name: fact::NOTICE, value: EMPTY.as_bytes() });
    }
    Ok(())
}

#[derive(Default)]
struct Dump {
    /// By number and name, as printed.
    passes: HashMap<Box<[u8]>, PassId>,
    /// By label. `None` marks one whose rows are left out.
    counters: HashMap<Box<[u8]>, Option<CounterId>>,
    defined_counters: u32,
    function: Vec<u8>,
}

impl Dump {
    #[inline(always)]
    fn add(&mut self, line: &[u8], visit: &mut impl FnMut(Record)) -> Option<()> {
        // Most rows have a known label and the function of the row before, and need no search.
        let known = Row::split_in(line, &self.function)
            .and_then(|row| Some((*self.counters.get(row.label)?, row)));
        let (counter, Row { value, count, .. }) = known.or_else(|| self.enter(line, visit))?;
        if let Some(counter) = counter {
            visit(Record::Count { counter, value, count });
        }
        Some(())
    }

    /// Enters a row's function, and finds its counter.
    #[inline(never)]
    fn enter<'a>(
        &mut self,
        line: &'a [u8],
        visit: &mut impl FnMut(Record),
    ) -> Option<(Option<CounterId>, Row<'a>)> {
        // Lines that end in a bare CR would otherwise pass for one row with a long name.
        let row = Row::split(line).filter(|_| memchr(b'\r', line).is_none())?;
        if row.function != self.function {
            row.function.clone_into(&mut self.function);
            visit(Record::Function(row.function));
        }
        if let Some(&counter) = self.counters.get(row.label) {
            return Some((counter, row));
        }
        let label = Label::split(row.label)?;
        let numbered_pass = &row.label[..row.label.len() - label.counter.len()];
        let counter = label.is_counted().then(|| self.define(numbered_pass, &label, visit));
        self.counters.insert(row.label.into(), counter);
        Some((counter, row))
    }

    fn define(
        &mut self,
        numbered_pass: &[u8],
        label: &Label,
        visit: &mut impl FnMut(Record),
    ) -> CounterId {
        let pass = self.passes.get(numbered_pass).copied().unwrap_or_else(|| {
            visit(Record::Pass { name: label.pass, instance: &label.instance() });
            let pass = PassId(self.passes.len() as u32);
            self.passes.insert(numbered_pass.into(), pass);
            pass
        });
        visit(Record::Counter { pass, name: label.counter });
        self.defined_counters += 1;
        CounterId(self.defined_counters - 1)
    }
}

//! GCC's `-fdump-statistics` text, in any mode.
//!
//! The rows that `-details` prints under `-1 none` are left out, as they are from GCC's own totals.

use std::io::Read;

use dropstat::measure::gcc_dump::{Label, Row};
use dropstat::record::{CounterId, Interner, PassId, Record, fact};
use foldhash::{HashMap, HashMapExt};
use memchr::memchr;

use super::output::Output;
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

pub fn read(input: impl Read, unit: &[u8], visit: impl FnMut(Record)) -> Result<(), Error> {
    let counters = HashMap::with_capacity(USUAL_COUNTERS);
    let (passes, defined_counters, function) = Default::default();
    let output = Output::new(b"gcc", visit);
    let mut dump = Dump { output, counters, passes, defined_counters, function };
    dump.output.unit(unit);
    lines::for_each(input, |line| dump.add(line).ok_or(MALFORMED))?;
    if dump.counters.is_empty() {
        dump.output.fact(fact::NOTICE, EMPTY.as_bytes());
    }
    Ok(())
}

struct Dump<F> {
    output: Output<F>,
    /// By label. `None` marks one whose rows are left out.
    counters: HashMap<Box<[u8]>, Option<Counter>>,
    /// These two do without the output's own ids, which would copy each name several times.
    /// A pass goes by the start of its labels.
    passes: Interner<Vec<u8>>,
    defined_counters: u32,
    function: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Counter {
    id: CounterId,
    /// Under both `-details` and `-stats`, GCC prints each event and then their total.
    has_events: bool,
}

impl<F: FnMut(Record)> Dump<F> {
    #[inline(always)]
    fn add(&mut self, line: &[u8]) -> Option<()> {
        // Most rows have a known label and the function of the row before, and need no search.
        let known = Row::split_in(line, &self.function)
            .and_then(|row| Some((*self.counters.get(row.label)?, row)));
        let (counter, Row { value, count, is_total, .. }) = known.or_else(|| self.enter(line))?;
        if let Some(counter) = counter.filter(|counter| !(is_total && counter.has_events)) {
            self.output.add(Record::Count { counter: counter.id, value, count });
        }
        Some(())
    }

    /// Enters a row's function, and finds its counter.
    #[inline(never)]
    fn enter<'a>(&mut self, line: &'a [u8]) -> Option<(Option<Counter>, Row<'a>)> {
        // Lines that end in a bare CR would otherwise pass for one row with a long name.
        let row = Row::split(line).filter(|_| memchr(b'\r', line).is_none())?;
        if row.function != self.function {
            row.function.clone_into(&mut self.function);
            self.output.add(Record::Function(row.function));
        }
        if let Some(&counter) = self.counters.get(row.label) {
            return Some((counter, row));
        }
        let label = Label::split(row.label)?;
        let counter = label.is_counted().then(|| {
            let (pass, is_new) =
                self.passes.intern(&row.label[..row.label.len() - label.counter.len()]);
            if is_new {
                self.output.add(Record::Pass { name: label.pass, instance: &label.instance() });
            }
            self.output.add(Record::Counter { pass: PassId(pass), name: label.counter });
            self.defined_counters += 1;
            Counter { id: CounterId(self.defined_counters - 1), has_events: !row.is_total }
        });
        self.counters.insert(row.label.into(), counter);
        Some((counter, row))
    }
}

//! libFirm's event files: `P;key;value` enters a context, `O;key` leaves it, and `E;name;number`
//! is an event. Nothing is escaped, and nothing but its name says what a number means.

use std::io::Read;

use bstr::ByteSlice;
use dropstat::record::{Record, fact};

use super::output::Output;
use super::{Error, lines};

const MALFORMED: &str = "expected P;KEY;VALUE, O;KEY or E;NAME;NUMBER";
const EMPTY: &str =
    "an event file is empty: --filtev matched nothing, or the compile was cut short";

/// The timers that do not have the word `time` in their names.
const TIMERS: [&[u8]; 5] =
    [b"be_lv_get", b"be_lv_sets_cons", b"heur4_initial_chunk", b"heur4_recolor", b"heur4_total"];

/// The events that have no value. Up to 1.20 they are printed with `0`, like a value of zero.
const BARE_EVENTS: [&[u8]; 3] = [b"lv_chk", b"lv_chk_def_block", b"lv_chk_no_dom"];

pub fn starts_events(text: &[u8]) -> bool {
    text.lines().next().is_some_and(|line| Line::split(line.trim_ascii()).is_some())
}

pub fn read(input: impl Read, unit: &[u8], visit: impl FnMut(Record)) -> Result<(), Error> {
    let mut output = Output::new(b"firm", visit);
    let mut contexts = Contexts::default();
    let mut has_moved = true;
    let mut is_empty = true;
    lines::for_each(input, |line| -> Result<(), &str> {
        is_empty = false;
        if line.contains(&b'\r') {
            return Err(lines::BARE_CR);
        }
        match Line::split(line).ok_or(MALFORMED)? {
            Line::Push(key, value) => has_moved |= contexts.set(key, Some(value)),
            Line::Pop(key) => has_moved |= contexts.set(key, None),
            Line::Event(name, number) => {
                let Some(Row { suffix, value, count }) = Row::of(name, number)? else {
                    return Ok(());
                };
                if std::mem::take(&mut has_moved) {
                    output.unit(contexts.unit().unwrap_or(unit));
                    output.add(Record::Function(contexts.function()));
                }
                let pass = name.split_once_str("_").map_or(name, |(prefix, _)| prefix);
                let pass = output.pass(pass, contexts.class.as_deref().unwrap_or(pass));
                let counter = output.counter(pass, &[name, suffix].concat());
                output.add(Record::Count { counter, value, count });
            }
        }
        Ok(())
    })?;
    if is_empty {
        output.fact(fact::NOTICE, EMPTY.as_bytes());
    }
    match contexts.innermost() {
        None => Ok(()),
        Some(name) => {
            let name = name[..name.len().min(200)].as_bstr();
            Err(Error::Invalid(format!("cut short: it ends inside {name:?}")))
        }
    }
}

enum Line<'a> {
    Push(&'a [u8], &'a [u8]),
    Pop(&'a [u8]),
    Event(&'a [u8], &'a [u8]),
}

impl<'a> Line<'a> {
    fn split(line: &'a [u8]) -> Option<Self> {
        match line.split_once_str(";")? {
            (b"P", rest) => Some(
                rest.split_once_str(";")
                    .map_or(Self::Push(rest, b""), |(key, value)| Self::Push(key, value)),
            ),
            (b"O", key) => Some(Self::Pop(key)),
            (b"E", rest) => {
                rest.rsplit_once_str(";").map(|(name, number)| Self::Event(name, number))
            }
            _ => None,
        }
    }
}

/// The contexts that a report has a key for. Events in the others add up.
#[derive(Default)]
struct Contexts {
    front_end_unit: Option<Vec<u8>>,
    back_end_unit: Option<Vec<u8>>,
    graph: Option<Vec<u8>>,
    class: Option<Vec<u8>>,
}

impl Contexts {
    /// Returns whether the unit or function may have changed.
    fn set(&mut self, key: &[u8], value: Option<&[u8]>) -> bool {
        let context = match key {
            b"compilation_unit" => &mut self.front_end_unit,
            b"bemain_compilation_unit" => &mut self.back_end_unit,
            b"bemain_irg" => &mut self.graph,
            b"bechordal_cls" | b"regcls" => &mut self.class,
            _ => return false,
        };
        *context = value.map(Vec::from);
        true
    }

    fn unit(&self) -> Option<&[u8]> {
        self.front_end_unit.as_deref().or(self.back_end_unit.as_deref())
    }

    /// A graph is printed as `name[number]`, and the number differs from run to run.
    fn function(&self) -> &[u8] {
        let graph = self.graph.as_deref().unwrap_or_default();
        let numbered = graph.strip_suffix(b"]").and_then(|graph| graph.rsplit_once_str("["));
        numbered.map_or(graph, |(name, _)| name)
    }

    fn innermost(&self) -> Option<&[u8]> {
        self.graph.as_deref().or(self.class.as_deref()).or(self.unit())
    }
}

/// What an event adds to a report.
struct Row {
    /// Follows the event's name in the counter's.
    suffix: &'static [u8],
    value: Option<i64>,
    count: i64,
}

impl Row {
    /// Only exact whole numbers are ever added up. `None` is for an event that is left out.
    fn of(name: &[u8], number: &[u8]) -> Result<Option<Self>, &'static str> {
        let text = str::from_utf8(number).unwrap_or_default().trim_ascii();
        let real: f64 = text.parse().map_err(|_| "the event's value is not a number")?;
        let has_word = |word: &str| name.split_str("_").any(|it| it == word.as_bytes());
        if has_word("time") || TIMERS.contains(&name) || !real.is_finite() {
            return Ok(None);
        }
        let is_estimate =
            has_word("average") || has_word("spillcosts") || has_word("costs") && has_word("ra");
        let is_maximum = has_word("maximum") || name.ends_with(b"_max");
        let exact = |value, count| Some(Self { suffix: b"", value, count });
        Ok(match text.parse() {
            Ok(0) if BARE_EVENTS.contains(&name) => exact(None, 1),
            Ok(whole) if is_maximum => exact(Some(whole), 1),
            Ok(whole) if !is_estimate => exact(None, whole),
            // An event with no value. A zero is printed as `0`.
            _ if text == "0.0" => exact(None, 1),
            // A fraction, or a large number that `%g` has cut to six digits.
            _ => Some(Self { suffix: b" (rounded)", value: Some(real.round() as i64), count: 1 }),
        })
    }
}

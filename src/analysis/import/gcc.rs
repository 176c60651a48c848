//! GCC's `-fdump-statistics` text, in all three modes.

use std::io::Read;

use dropstat::record::gcc_dump::{Label, Row};
use dropstat::record::{CounterId, Origin, Record};
use foldhash::HashMap;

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
                let counter =
                    label.is_counted().then(|| define(&label, &mut definitions, &mut visit));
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

fn define(
    label: &Label,
    definitions: &mut Definitions,
    visit: &mut impl FnMut(Record),
) -> CounterId {
    let pass = definitions.pass(label.pass, &label.instance(), visit);
    definitions.counter(pass, label.counter, visit)
}

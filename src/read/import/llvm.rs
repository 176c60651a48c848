//! LLVM's `-save-stats` JSON: one object of `"PASS.COUNTER": COUNT`, in which a key may repeat.
//! `CC_PRINT_INTERNAL_STAT_FILE` appends one such object for each compile.
//! Timers are `"time.GROUP.NAME.wall"`, `.user` and `.sys`, in seconds.

use std::fmt;
use std::io::Read;

use bstr::ByteSlice;
use dropstat::record::{Record, Timing};
use serde::de::{self, MapAccess, Visitor};
use serde_json::Number;

use super::output::Output;
use super::{Error, json};

pub const HOST: &[u8] = b"llvm";

/// Whether counters under this name show that the compiler was built with its statistics.
pub fn is_pass(name: &str) -> bool {
    !matches!(name, "file-search" | "source-manager")
}

pub fn read(input: impl Read, unit: &[u8], visit: impl FnMut(Record)) -> Result<(), Error> {
    let mut output = Output::new(HOST, visit);
    output.unit(unit);
    json::read_appended(input, &mut Statistics(output))
}

/// Only its name tells a largest value from a count: `MaxCFGSize`, but `NumMaxBlockCountReached`.
fn is_maximum(counter: &[u8]) -> bool {
    let has = |word| counter.contains_str(word);
    let is_count = counter.starts_with(b"Num") || has("Reached") || has("MinMax");
    (has("Max") || has("Largest")) && !is_count || counter == b"NumGVNMaxIterations"
}

struct Statistics<F>(Output<F>);

impl<F: FnMut(Record)> Statistics<F> {
    fn add(&mut self, key: &str, number: &Number) -> Result<(), &'static str> {
        let (pass, counter) = key.rsplit_once('.').ok_or("expected a key like PASS.COUNTER")?;
        match (pass.strip_prefix("time."), counter) {
            (Some(timer), "user" | "sys") => self.add_time(timer.as_bytes(), number),
            // Wall time, memory and instructions: neither counts nor CPU time.
            (Some(_), _) => Ok(()),
            (None, _) => self.add_count(pass.as_bytes(), counter.as_bytes(), number),
        }
    }

    fn add_time(&mut self, timer: &[u8], seconds: &Number) -> Result<(), &'static str> {
        let nanoseconds = seconds.as_f64().map(|seconds| (seconds * 1e9).round());
        let nanoseconds = nanoseconds.filter(|time| (0.0..u64::MAX as f64).contains(time));
        let nanoseconds = nanoseconds.ok_or("the time is out of range")? as u64;
        let pass = self.0.pass(timer, timer);
        self.0.add(Record::Timing(pass, Timing { nanoseconds, blocks: 0, edges: 0 }));
        Ok(())
    }

    fn add_count(&mut self, pass: &[u8], name: &[u8], count: &Number) -> Result<(), &'static str> {
        let count = count.as_i64().ok_or("the count is not a whole number of 64 bits")?;
        if is_maximum(name) {
            self.0.fact(dropstat::record::fact::MAXIMUM, &[pass, b"\0", name].concat());
        }
        let pass = self.0.pass(pass, pass);
        let counter = self.0.counter(pass, name);
        self.0.add(Record::Count { counter, value: None, count });
        Ok(())
    }
}

impl<'de, F: FnMut(Record)> Visitor<'de> for &mut Statistics<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of LLVM statistics")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some((key, number)) = entries.next_entry::<String, Number>()? {
            self.add(&key, &number).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

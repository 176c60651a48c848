//! How the analysis of includes grows from 1,000 units and headers to 10,000.
//!
//! The recordings are made up: libraries of 1,000 units and 1,000 headers, over one system. A unit
//! reads about 250 headers, as one of real C++ does. The peer of each figure is the same command on
//! a tenth of the build.

#[path = "../tests/common/mod.rs"]
mod common;
mod cost;

use std::collections::HashMap;
use std::fs;

use cost::cost;
use dropstat::measure::cpu::CPU;
use dropstat::measure::directives::{DIRECTIVES, READ, SKIPPED};
use dropstat::measure::work::WORK;
use dropstat::record::{Field, FrameId, KeyKind, MeasureId, Origin, TextId, Writer, fact};

const LIBRARY: usize = 1000;
const SIZES: [usize; 2] = [LIBRARY, 10 * LIBRARY];
/// The headers below this number are the system's, and most others lead to them.
const SYSTEM: usize = 250;

fn main() {
    let scratch = common::scratch();
    for size in SIZES {
        let folder = scratch.path().join(size.to_string());
        fs::create_dir(&folder).unwrap();
        for unit in 0..size {
            fs::write(folder.join(format!("{unit}.dropstat")), Unit::record(unit)).unwrap();
        }
    }
    for command in
        ["report N --measure include", "report N --measure rebuild", "why h100.h N", "summary N"]
    {
        let [small, large] =
            SIZES.map(|size| cost(scratch.path(), &command.replace('N', &size.to_string())));
        println!("{command}\n  {}", large.beside_tenth(small));
    }
}

struct Unit {
    writer: Writer,
    /// `cpu`, `work` and `directives`.
    measures: [MeasureId; 3],
    read: HashMap<usize, FrameId>,
    library: usize,
}

impl Unit {
    fn record(number: usize) -> Vec<u8> {
        let mut writer = Writer::new(Origin { host: b"gcc", program: b"cc1plus", route: b"patch" });
        let name = format!("src/u{number}.cc");
        writer.unit(name.as_bytes());
        writer.fact(fact::OPTIONS, b"-O2");
        let sampled = dropstat::record::Measure { sampling_period: 4_000_000, ..CPU };
        let measures = [sampled, WORK, DIRECTIVES].map(|it| writer.measure(it));
        let file = writer.text(name.as_bytes());
        let (main, mut random) =
            (writer.frame(FrameId::default(), file), fastrand::Rng::with_seed(number as u64));
        let mut unit = Self { writer, measures, read: HashMap::new(), library: number / LIBRARY };
        (1..=24).for_each(|line| unit.include(file, main, line, SYSTEM + random.usize(..LIBRARY)));
        unit.writer.finish()
    }

    fn include(&mut self, file: TextId, includer: FrameId, line: i64, header: usize) {
        let folder =
            if header < SYSTEM { "/usr/include".into() } else { format!("lib{}", self.library) };
        let name = self.writer.text(format!("{folder}/h{header}.h").as_bytes());
        let first = self.read.get(&header).copied();
        let outcome = self.writer.text(first.map_or(READ, |_| SKIPPED).as_bytes());
        let fields =
            [Field::Text(file), Field::Number(Some(line)), Field::Text(name), Field::Text(outcome)];
        self.writer.row(self.measures[2], &fields, 1);
        if let Some(first) = first {
            return self.writer.link(first, includer);
        }
        let (frame, phase) = (self.writer.frame(includer, name), self.writer.text(b"parsing"));
        self.read.insert(header, frame);
        let fields = Vec::from_iter(CPU.keys.iter().map(|key| match (key.name, key.kind) {
            ("phase", _) => Field::Text(phase),
            ("header", _) => Field::Chain(frame),
            (_, KeyKind::Chain) => Field::Chain(FrameId::default()),
            _ => Field::Text(TextId::default()),
        }));
        let mut random = fastrand::Rng::with_seed(header as u64);
        let work = random.i64(10_000..3_000_000);
        self.writer.row(
            self.measures[0],
            &fields,
            if self.read.len().is_multiple_of(7) { 4_000_000 } else { 0 },
        );
        self.writer.row(self.measures[1], &fields, work);
        for line in (1..=3).filter(|_| header > 0) {
            let below = if line == 1 { header.min(SYSTEM) } else { header / line as usize + 1 };
            self.include(name, frame, line, random.usize(..below.min(header)));
        }
    }
}

//! The rows of one unit, in memory. Each is kept under its cells spelt out, so the rows of two
//! threads add up with nothing to translate.

use std::mem;

use crate::measure::cpu::CPU;
use crate::measure::memory::MEMORY;
use crate::measure::remarks::REMARKS;
use crate::measure::size::SIZE;
use crate::measure::stack::STACK;
use crate::record::{
    Cell, CounterId, Effort, Field, FrameId, Interner, KeyKind, Measure, MeasureId, PassId, Timing,
    Writer, fact,
};

/// More runs of a pass on one function than this are written as this many longer ones.
const MOST_RUNS: u64 = 256;

/// What a row is of. The first five have the keys of their measures.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Cpu,
    Memory,
    Size,
    Stack,
    Remark,
    /// A function and a pass.
    Time,
    /// A function, a pass, a counter and a bucket.
    Count,
    Maximum,
    /// A function. Its size is the first of these that it has.
    InputSize,
    CodeSize,
}

use Kind::*;

static DECLARED: [Measure; 5] = [CPU, MEMORY, SIZE, STACK, REMARKS];

impl Kind {
    pub const ALL: [Self; 10] =
        [Cpu, Memory, Size, Stack, Remark, Time, Count, Maximum, InputSize, CodeSize];
    /// Those that a compiler may have none of.
    pub const OPTIONAL: [Self; 6] = [Cpu, Memory, Size, Stack, Remark, Time];

    pub fn measure(self) -> &'static str {
        match self {
            Cpu => CPU.name,
            Memory => MEMORY.name,
            Size => SIZE.name,
            Stack => STACK.name,
            Remark => REMARKS.name,
            Count | Maximum => "count",
            Time | InputSize | CodeSize => "time",
        }
    }
}

#[derive(Default)]
pub struct Rows {
    keys: Interner<Vec<u8>>,
    /// One for each key.
    values: Vec<Value>,
    /// A bit for each kind that there are rows of.
    kinds: u16,
    scratch: Vec<u8>,
    /// Writes the rows that are no counts. Through this, a program that only counts links none of that.
    write_other: Option<WriteRow>,
}

/// A value, and how many runs it is of.
type Value = (i64, u64);
type WriteRow = fn(&mut File, Kind, Spelling, Value);

impl Rows {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.kinds >> kind as u16 & 1 == 1
    }

    pub fn add(&mut self, kind: Kind, cells: &[Cell], value: i64) {
        self.add_runs(kind, cells, value, 0);
    }

    pub fn add_runs(&mut self, kind: Kind, cells: &[Cell], value: i64, runs: u64) {
        self.write_other = Some(|file, kind, cells, value| file.add_other(kind, cells, value));
        self.insert(kind, cells, value, runs);
    }

    pub fn add_count(&mut self, cells: &[Cell], value: i64) {
        self.insert(Count, cells, value, 0);
    }

    #[inline(never)]
    fn insert(&mut self, kind: Kind, cells: &[Cell], value: i64, runs: u64) {
        let mut key = mem::take(&mut self.scratch);
        spell(&mut key, kind, cells);
        self.add_spelt(&key, (value, runs));
        self.scratch = key;
    }

    #[inline(never)]
    pub fn absorb(&mut self, other: Self) {
        if self.len() == 0 {
            return *self = other;
        }
        self.write_other = self.write_other.or(other.write_other);
        other.into_rows(&mut |key, value| self.add_spelt(key, value));
    }

    /// Takes out the rows of one kind.
    pub fn split_off(&mut self, kind: Kind) -> Self {
        let like = || Self { write_other: self.write_other, ..Self::default() };
        let (mut taken, rest) = (like(), like());
        mem::replace(self, rest).into_rows(&mut |key, value| {
            if key[0] == kind as u8 { &mut taken } else { &mut *self }.add_spelt(key, value);
        });
        taken
    }

    #[inline(never)]
    fn add_spelt(&mut self, key: &[u8], (value, runs): Value) {
        let (place, is_new) = self.keys.intern(key);
        self.kinds |= 1 << key[0];
        if is_new {
            return self.values.push((value, runs));
        }
        let known = &mut self.values[place as usize];
        let is_maximum = matches!(
            Kind::ALL[usize::from(key[0])],
            Memory | Stack | Maximum | InputSize | CodeSize
        );
        *known = (
            if is_maximum { known.0.max(value) } else { known.0.wrapping_add(value) },
            known.1 + runs,
        );
    }

    /// In the order in which they first came.
    #[inline(never)]
    fn into_rows(self, visit: &mut dyn FnMut(&[u8], Value)) {
        self.keys.into_keys().iter().zip(self.values).for_each(|(key, value)| visit(key, value));
    }

    /// Writes them into the current unit.
    pub fn write(mut self, writer: &mut Writer) {
        let mut sizes = Self::default();
        if self.has(Time) {
            let (kind, name) = if self.has(InputSize) {
                (InputSize, "input size")
            } else {
                (CodeSize, "bytes of code")
            };
            writer.fact(fact::SIZE_NAME, name.as_bytes());
            sizes = self.split_off(kind);
        }
        let mut file = File {
            writer,
            sizes,
            measures: [None; _],
            passes: Interner::default(),
            counters: Interner::default(),
            function: Vec::new(),
        };
        let write_other = self.write_other;
        self.into_rows(&mut |key, value| match (Kind::ALL[usize::from(key[0])], write_other) {
            (kind @ (Count | Maximum), _) | (kind, None) => {
                file.add_count(kind, Spelling(&key[1..]), value.0)
            }
            (kind, Some(write)) => write(&mut file, kind, Spelling(&key[1..]), value),
        });
    }
}

/// Each cell is a list of names, with their lengths before them. A number is its bytes.
fn spell(key: &mut Vec<u8>, kind: Kind, cells: &[Cell]) {
    key.clear();
    key.push(kind as u8);
    let mut list = |names: &[&[u8]]| {
        key.push(names.len() as u8);
        for name in names {
            key.extend((name.len() as u32).to_ne_bytes());
            key.extend_from_slice(name);
        }
    };
    for cell in cells {
        match *cell {
            Cell::Text(text) => list(&[text]),
            Cell::Chain(names) => list(names),
            Cell::Number(Some(number)) => list(&[&number.to_ne_bytes()]),
            Cell::Number(None) | Cell::Flag(false) => list(&[]),
            Cell::Flag(true) => list(&[b""]),
        }
    }
}

/// The cells of a key that have yet to be read.
struct Spelling<'a>(&'a [u8]);

impl<'a> Spelling<'a> {
    #[inline(never)]
    fn cell(&mut self, visit: &mut dyn FnMut(&'a [u8])) -> Option<()> {
        for _ in 0..*self.0.split_off_first()? {
            let (length, rest) = self.0.split_first_chunk()?;
            let (name, rest) = rest.split_at_checked(u32::from_ne_bytes(*length) as usize)?;
            self.0 = rest;
            visit(name);
        }
        Some(())
    }

    fn name(&mut self) -> Option<&'a [u8]> {
        let mut only = None;
        self.cell(&mut |name| only = Some(name));
        only
    }

    fn text(&mut self) -> &'a [u8] {
        self.name().unwrap_or_default()
    }

    fn number(&mut self) -> Option<i64> {
        Some(i64::from_ne_bytes(*self.name()?.first_chunk()?))
    }
}

/// A file that is being written, with what it has defined.
struct File<'a> {
    writer: &'a mut Writer,
    sizes: Rows,
    measures: [Option<MeasureId>; DECLARED.len()],
    passes: Interner<Vec<u8>>,
    counters: Interner<Vec<u8>>,
    function: Vec<u8>,
}

impl File<'_> {
    fn add_count(&mut self, kind: Kind, mut cells: Spelling, value: i64) {
        let (function, pass, id) = (cells.text(), cells.text(), cells.text());
        let (pass, name) = (self.enter(function, pass), [pass, b"\0", id].concat());
        let (counter, is_new) = self.counters.intern(&name[..]);
        if is_new {
            if kind == Maximum {
                self.writer.fact(fact::MAXIMUM, &name);
            }
            self.writer.counter(pass, id);
        }
        self.writer.count(CounterId(counter), cells.number(), value);
    }

    fn add_other(&mut self, kind: Kind, mut cells: Spelling, (value, runs): Value) {
        match kind {
            InputSize | CodeSize => {}
            Time => {
                let (function, pass) = (cells.text(), cells.text());
                let (pass, runs) = (self.enter(function, pass), runs.clamp(1, MOST_RUNS));
                let effort = Effort { statements: self.size_of(function), allocated_bytes: 0 };
                for run in 0..runs {
                    let nanoseconds = (value as u64 + run) / runs;
                    self.writer.timing_with(
                        pass,
                        Timing { nanoseconds, blocks: 0, edges: 0 },
                        effort,
                    );
                }
            }
            _ => self.add_declared(kind as usize, cells, value),
        }
    }

    fn add_declared(&mut self, place: usize, mut cells: Spelling, value: i64) {
        let measure =
            *self.measures[place].get_or_insert_with(|| self.writer.measure(DECLARED[place]));
        let mut fields = Vec::new();
        for key in DECLARED[place].keys {
            fields.push(match key.kind {
                KeyKind::Number => Field::Number(cells.number()),
                KeyKind::Flag => Field::Flag(cells.name().is_some()),
                KeyKind::Chain => {
                    let mut frame = FrameId::default();
                    cells.cell(&mut |name| {
                        let name = self.writer.text(name);
                        frame = self.writer.frame(frame, name);
                    });
                    Field::Chain(frame)
                }
                _ => Field::Text(self.writer.text(cells.text())),
            });
        }
        self.writer.row(measure, &fields, value);
    }

    fn enter(&mut self, function: &[u8], pass: &[u8]) -> PassId {
        if self.function != function {
            self.function = function.into();
            self.writer.function(function);
        }
        let (number, is_new) = self.passes.intern(pass);
        if is_new { self.writer.pass(pass, pass) } else { PassId(number) }
    }

    /// 0 if it is not known.
    fn size_of(&mut self, function: &[u8]) -> u32 {
        let Rows { keys, values, scratch, .. } = &mut self.sizes;
        let found = [InputSize, CodeSize].into_iter().find_map(|kind| {
            spell(scratch, kind, &[Cell::Text(function)]);
            keys.find(&scratch[..])
        });
        found.map_or(0, |place| values[place as usize].0.try_into().unwrap_or(u32::MAX))
    }
}

//! The text of `-fdump-statistics` and `-fdump-<pass>-stats`, and the counts behind it.

use super::table::{Entry, Table};

/// A pass as the dumps print it.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    /// -1 for a pass that has no number, and so no counters.
    pub number: i32,
    pub name: &'a [u8],
}

impl Pass<'_> {
    /// Stands in for the pass of an event outside any.
    pub const NONE: Self = Self { number: -1, name: b"none" };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// An increment.
    Counter(i32),
    /// A value that occurred once.
    Histogram(i32),
}

impl Event {
    #[inline]
    pub fn bucket(self) -> Option<i32> {
        match self {
            Self::Counter(_) => None,
            Self::Histogram(value) => Some(value),
        }
    }

    #[inline]
    pub fn amount(self) -> i64 {
        match self {
            Self::Counter(increment) => increment.into(),
            Self::Histogram(_) => 1,
        }
    }

    /// Appends this event's line of the `-details` dump.
    pub fn write(self, out: &mut Vec<u8>, pass: Pass, id: &[u8], function: &[u8]) {
        write_row(out, pass, id, self.bucket(), Some(function), self.amount());
    }
}

/// What the statistics dump holds. With neither, it holds each function's counts.
#[derive(Clone, Copy, Default)]
pub struct DumpMode {
    /// `-stats`: the unit's totals, at its end.
    pub totals: bool,
    /// `-details`: each event.
    pub events: bool,
}

impl DumpMode {
    pub fn per_function(self) -> bool {
        !self.totals && !self.events
    }
}

/// One id was used in one pass both as a counter and as a histogram with the value 0.
#[derive(Debug)]
pub struct Misuse;

/// A counter or bucket of one pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EntryId {
    pass: u32,
    index: u32,
}

#[derive(Default)]
struct PassCounts {
    table: Table,
    unsettled: bool,
}

/// The counts of every pass, by pass number.
#[derive(Default)]
pub struct Dumps {
    passes: Vec<PassCounts>,
    unsettled_passes: usize,
}

impl Dumps {
    /// Finds or creates an entry.
    ///
    /// Lookups shape the order of rows. A caller may keep the result and skip later ones, except
    /// while [`awaits_lookup`](Self::awaits_lookup) holds for the pass.
    pub fn look_up(
        &mut self,
        pass: u32,
        id: &[u8],
        bucket: Option<i32>,
    ) -> Result<EntryId, Misuse> {
        let table = self.table(pass);
        let index = table.find_or_insert(id, bucket);
        if table.entry(index).bucket == bucket { Ok(EntryId { pass, index }) } else { Err(Misuse) }
    }

    /// The same, but a counter and a histogram may share an id.
    pub fn look_up_either(&mut self, pass: u32, id: &[u8], bucket: Option<i32>) -> EntryId {
        let index = self.table(pass).find_or_insert_by(id, bucket, |other| other == bucket);
        EntryId { pass, index }
    }

    pub fn find(&self, pass: u32, id: &[u8], bucket: Option<i32>) -> Option<EntryId> {
        Some(EntryId { pass, index: self.passes.get(pass as usize)?.table.find(id, bucket)? })
    }

    pub fn entry(&self, entry: EntryId) -> &Entry {
        &self.passes[entry.pass as usize].table.entries()[entry.index as usize]
    }

    /// Adds another thread's totals.
    pub fn merged(mut self, other: Self) -> Self {
        for (pass, counts) in (0..).zip(&other.passes) {
            for entry in counts.table.entries() {
                let ours = self.look_up_either(pass, &entry.id, entry.bucket);
                self.add(ours, entry.total);
            }
        }
        self
    }

    /// Whether the next lookup in this entry's pass, of any id, will reorder its rows.
    pub fn awaits_lookup(&self, entry: EntryId) -> bool {
        self.passes[entry.pass as usize].table.grows_at_next_lookup()
    }

    pub fn add(&mut self, entry: EntryId, amount: i64) {
        let counts = &mut self.passes[entry.pass as usize];
        let entry = counts.table.entry(entry.index);
        entry.total = entry.total.wrapping_add(amount);
        self.unsettled_passes += usize::from(!counts.unsettled);
        counts.unsettled = true;
    }

    /// Whether no pass has counted anything since it was last settled.
    pub fn is_settled(&self) -> bool {
        self.unsettled_passes == 0
    }

    /// Ends a stretch of a pass: what it has counted so far appears only in the totals from now on.
    pub fn settle(&mut self, pass: Pass) {
        if let Some(counts) = self.passes.get_mut(pass.number as usize)
            && counts.unsettled
        {
            counts.table.settle();
            counts.unsettled = false;
            self.unsettled_passes -= 1;
        }
    }

    /// Appends the section of a pass's own dump. Old compilers leave the name out of its heading.
    pub fn write_pass_section(&self, out: &mut Vec<u8>, pass: Pass, is_named: bool) {
        match is_named {
            true => {
                append(out, &[b"\nPass statistics of \"", pass.name, b"\": ----------------\n"])
            }
            false => append(out, &[b"\nPass statistics:\n----------------\n"]),
        }
        for entry in self.unsettled(pass) {
            write_label(out, &entry.id, entry.bucket);
            append(out, &[b": ", itoa::Buffer::new().format(fresh(entry)).as_bytes(), b"\n"]);
        }
        out.push(b'\n');
    }

    /// Appends a pass's rows of the per-function dump. `function` is asked only if there are any.
    pub fn write_function_rows<Name: AsRef<[u8]>>(
        &self,
        out: &mut Vec<u8>,
        pass: Pass,
        function: impl Fn() -> Name,
    ) {
        let mut name = None;
        for entry in self.unsettled(pass) {
            let function = Name::as_ref(name.get_or_insert_with(&function));
            write_row(out, pass, &entry.id, entry.bucket, Some(function), fresh(entry));
        }
    }

    /// Appends the `-stats` dump, leaving out the passes that `name_of` does not know.
    pub fn write_totals<'a>(&self, out: &mut Vec<u8>, name_of: impl Fn(i32) -> Option<&'a [u8]>) {
        for (number, counts) in (0..).zip(&self.passes) {
            for entry in counts.table.in_dump_order().filter(|entry| entry.total != 0) {
                let Some(name) = name_of(number) else { break };
                write_row(out, Pass { number, name }, &entry.id, entry.bucket, None, entry.total);
            }
        }
    }

    fn table(&mut self, pass: u32) -> &mut Table {
        if self.passes.len() <= pass as usize {
            self.passes.resize_with(pass as usize + 1, PassCounts::default);
        }
        &mut self.passes[pass as usize].table
    }

    fn unsettled(&self, pass: Pass) -> impl Iterator<Item = &Entry> {
        let counts = self.passes.get(pass.number as usize).filter(|counts| counts.unsettled);
        let entries = counts.into_iter().flat_map(|counts| counts.table.in_dump_order());
        entries.filter(|entry| fresh(entry) != 0)
    }
}

fn fresh(entry: &Entry) -> i64 {
    entry.total.wrapping_sub(entry.settled)
}

pub fn write_row(
    out: &mut Vec<u8>,
    pass: Pass,
    id: &[u8],
    bucket: Option<i32>,
    function: Option<&[u8]>,
    count: i64,
) {
    let mut digits = itoa::Buffer::new();
    append(out, &[digits.format(pass.number).as_bytes(), b" ", pass.name, b" \""]);
    write_label(out, id, bucket);
    if let Some(function) = function {
        append(out, &[b"\" \"", function]);
    }
    append(out, &[b"\" ", digits.format(count).as_bytes(), b"\n"]);
}

fn write_label(out: &mut Vec<u8>, id: &[u8], bucket: Option<i32>) {
    out.extend_from_slice(id);
    if let Some(value) = bucket {
        append(out, &[b" == ", itoa::Buffer::new().format(value).as_bytes()]);
    }
}

#[inline]
fn append(out: &mut Vec<u8>, parts: &[&[u8]]) {
    for part in parts {
        out.extend_from_slice(part);
    }
}

//! Reads the files under the paths that the user gave, in parallel.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use dropstat::record::fact;
use rayon::prelude::*;

use super::cursor::{Cursor, Event, Needs};
use super::filter::Filter;
use super::import::{self, Error, Format};
use super::inventory::{Failure, Inventory, Process};
use super::search::{Search, Source};

/// Where `dropstat run` records, and the other commands read, unless told otherwise.
pub const DEFAULT_FOLDER: &str = "dropstat.out";

/// What to read.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub paths: &'a [PathBuf],
    pub filter: &'a Filter,
    /// Hears how many bytes have been read, and how many there are.
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

/// Collects what one file holds.
pub trait Accumulator {
    fn visit(&mut self, cursor: &Cursor, event: Event);
}

impl<A: Accumulator> Accumulator for Vec<A> {
    #[inline(always)]
    fn visit(&mut self, cursor: &Cursor, event: Event) {
        for accumulator in self {
            accumulator.visit(cursor, event);
        }
    }
}

impl<'a> Input<'a> {
    pub fn new(paths: &'a [PathBuf], filter: &'a Filter) -> Self {
        Self { paths, filter, progress: &|_, _| {} }
    }

    /// Reads each file into its own accumulator from `start`.
    ///
    /// `keep` gets those of the files that were sound, from several threads at once. Its first
    /// argument numbers the files in an order that is the same on every run.
    pub fn read<A: Accumulator>(
        self,
        needs: Needs,
        start: impl Fn() -> A + Sync,
        keep: impl Fn(usize, &Cursor, A) + Sync,
    ) -> Inventory {
        let Search { sources, failures, empty_folders, .. } =
            Search::run(self.paths, needs.measures);
        let (done, all) = (AtomicU64::new(0), sources.iter().map(|source| source.bytes).sum());
        let advance = |bytes| (self.progress)(done.fetch_add(bytes, Relaxed) + bytes, all);
        let candidates = Mutex::default();
        let read_one = |(index, source): (usize, &Source)| {
            let (mut cursor, mut accumulator) = (Cursor::new(self.filter, needs), start());
            let result = read_file(source, &advance, &mut cursor, &mut accumulator);
            // Any other content of a partial file was cut short, or never got its final name.
            if source.is_partial()
                && (result.is_err() || cursor.process().fact(fact::MISSING).is_none())
            {
                return Ok(Process { is_missing: true, is_admitted: true, ..Process::default() });
            }
            result?;
            keep(index, &cursor, accumulator);
            Ok(Process { is_missing: source.is_partial(), ..cursor.finish(&candidates) })
        };
        let results: Vec<_> =
            sources.par_iter().with_max_len(1).enumerate().map(read_one).collect();

        let candidates = candidates.into_inner().unwrap();
        let mut inventory =
            Inventory { processes: Vec::new(), failures, empty_folders, candidates };
        for (Source { path, is_named, .. }, result) in sources.into_iter().zip(results) {
            match result {
                Ok(process) => inventory.processes.push(process),
                Err(Error::Foreign) if !is_named => {}
                Err(error) => inventory.failures.push(Failure { path, error }),
            }
        }
        inventory.failures.sort_by(|a, b| a.path.cmp(&b.path));
        inventory
    }
}

fn read_file(
    source: &Source,
    advance: &dyn Fn(u64),
    cursor: &mut Cursor,
    accumulator: &mut impl Accumulator,
) -> Result<(), Error> {
    let input = Watched { file: File::open(&source.path)?, advance };
    if source.is_partial() {
        return Format::Recording.read(input, b"", |record| cursor.step(record, accumulator));
    }
    import::read(
        &source.path,
        input,
        &source.unit(),
        #[inline(always)]
        |record| cursor.step(record, accumulator),
    )
}

struct Watched<'a> {
    file: File,
    advance: &'a dyn Fn(u64),
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|&length| (self.advance)(length as u64))
    }
}

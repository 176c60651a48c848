//! Reads the files under the paths that the user gave, in parallel, and each one once.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use dropstat::record::{Measure, Origin, Record, fact};
use rayon::prelude::*;

use super::collector::{Collector, Needs};
use super::directives::Gatherer;
use super::filter::Filter;
use super::import::{self, Error, Format, Interest};
use super::includes::{INCLUDE, Includes, REBUILD};
use super::inventory::{Failure, Inventory, Process};
use super::search::{Search, Source};
use super::walk::Walk;
use crate::names::escape;
use crate::names::key::Key;
use crate::names::name::Name;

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

impl<'a> Input<'a> {
    pub fn new(paths: &'a [PathBuf], filter: &'a Filter) -> Self {
        Self { paths, filter, progress: &|_, _| {} }
    }

    /// The paths, for messages.
    pub fn source(self) -> String {
        match self.paths {
            [path] => escape::encode(path.as_os_str().as_encoded_bytes()),
            paths => format!("{} paths", paths.len()),
        }
    }

    pub fn read(self, needs: Needs, collectors: &[&dyn Collector]) -> Inventory {
        let Search { sources, failures, empty_folders, .. } =
            Search::run(self.paths, needs.measures);
        let of_headers =
            [INCLUDE, REBUILD].into_iter().filter(|it| needs.measures.contains(&it.name));
        let of_headers = Vec::from_iter(of_headers);
        let gatherer = (needs.includes || !of_headers.is_empty()).then(Gatherer::default);
        let listeners =
            Vec::from_iter(collectors.iter().copied().chain(gatherer.iter().map(|it| it as _)));
        let (done, all) = (AtomicU64::new(0), sources.iter().map(|source| source.bytes).sum());
        let advance = |bytes| (self.progress)(done.fetch_add(bytes, Relaxed) + bytes, all);
        let read_one = |(index, source): (usize, &Source)| {
            // A baseline holds many processes, and a linked file two.
            let (mut walks, interest) = (Vec::<Walk>::new(), Cell::new(Interest::Fields));
            let result = read_file(
                source,
                &advance,
                &interest,
                #[inline(always)]
                |record| match (record, walks.last_mut()) {
                    (Record::Origin(origin), _) => {
                        let accumulators = listeners.iter().map(|it| it.start()).collect();
                        walks.push(Walk::new(origin, self.filter, needs, accumulators));
                    }
                    (Record::Measure(_), Some(walk)) => {
                        walk.step(record);
                        interest.set(walk.interest());
                    }
                    (_, walk) => walk.expect("every reader starts with an origin").step(record),
                },
            );
            // Any other content of a partial file was cut short, or never got its final name.
            let says_why = |walk: &Walk| walk.process().fact(fact::MISSING).is_some();
            if source.is_partial() && (result.is_err() || !walks.iter().all(says_why)) {
                let process = Process { is_missing: true, is_admitted: true, ..Process::default() };
                return Ok((vec![process], Vec::new()));
            }
            result?;
            let (mut tried, numbers) = (Vec::new(), (index..).step_by(sources.len()));
            let processes = numbers.zip(walks).map(|(number, it)| it.finish(number, &mut tried));
            Ok((processes.collect(), tried))
        };
        let results: Vec<_> =
            sources.par_iter().with_max_len(1).enumerate().map(read_one).collect();

        let mut inventory = Inventory { failures, empty_folders, ..Inventory::default() };
        for (Source { path, is_named, .. }, result) in sources.into_iter().zip(results) {
            match result {
                Ok((processes, tried)) => {
                    inventory.processes.extend(processes);
                    inventory.candidates.extend(tried);
                }
                Err(Error::Foreign) if !is_named => {}
                Err(error) => inventory.failures.push(Failure { path, error }),
            }
        }
        inventory.includes = gatherer.and_then(|it| it.finish(needs.pace));
        if let Some(includes) = inventory.includes.as_ref().filter(|_| !of_headers.is_empty()) {
            inventory.candidates.extend(self.tell_includes(
                includes,
                &of_headers,
                needs,
                collectors,
            ));
        }
        inventory.settle_empty_measures();
        inventory.failures.sort_by(|a, b| a.path.cmp(&b.path));
        inventory
    }

    /// Gives their rows as if some further processes had them. Returns the names that were filtered.
    fn tell_includes(
        self,
        includes: &Includes,
        measures: &[Measure],
        needs: Needs,
        collectors: &[&dyn Collector],
    ) -> Vec<(Key, Name)> {
        const COMPILES_AT_ONCE: usize = 256;
        let tell = |(index, compiles)| {
            let origin = Origin { host: b"includes", program: b"", route: b"" };
            let accumulators = collectors.iter().map(|it| it.start()).collect();
            let (mut walk, mut tried) =
                (Walk::new(origin, self.filter, needs, accumulators), Vec::new());
            measures.iter().for_each(|&measure| walk.tell_includes(measure, includes, compiles));
            walk.finish(usize::MAX - index, &mut tried);
            tried
        };
        includes.compiles.par_chunks(COMPILES_AT_ONCE).enumerate().flat_map_iter(tell).collect()
    }
}

fn read_file(
    source: &Source,
    advance: &dyn Fn(u64),
    interest: &Cell<Interest>,
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let input = Watched { file: File::open(&source.path)?, advance };
    match source.is_partial() {
        true => Format::Recording.read(input, b"", visit),
        false => import::read(
            &source.path,
            input,
            &source.unit(),
            source.map.as_deref(),
            interest,
            visit,
        ),
    }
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

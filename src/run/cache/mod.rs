//! Keeps the figures of compiles that go through ccache or sccache, and brings them back on a hit.
//!
//! The launcher asks before it starts, and gets a ticket. It may use its cache only if we hold
//! figures from the same command on the same files. The object alone would not do as the key: a
//! needless `#include` changes the work and not a byte of the object. When the launcher ends it
//! settles the ticket, and the object must then be the one that those figures came from.

mod contents;
mod store;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, io};

use dropstat::record::{Appendix, fact};
use dropstat::ticket::Line;
use dropstat::toolchain::invocation::Invocation;
use foldhash::{HashMap, HashSet};
use rustix::time::{ClockId, clock_gettime};
use tempfile::TempDir;

use self::contents::{Contents, Hash};
use self::store::{Entry, Store};
use super::folder;
use super::preload::RECACHE;

pub struct Cache {
    store: Store,
    recording: PathBuf,
    /// What else the figures depend on: our version, the measures, and how units are named.
    setting: Vec<u8>,
    contents: Contents,
    lists: Option<TempDir>,
    /// By the paths of their lists.
    open: HashMap<PathBuf, Ticket>,
    issued: usize,
    /// The keys whose cached objects proved to be others than ours.
    refuted: HashSet<Hash>,
}

/// One source that a launcher is to compile.
pub struct Compile<'a> {
    pub driver: &'a Invocation,
    pub folder: &'a Path,
    /// The driver that the command leads to.
    pub program: PathBuf,
    pub unit: Vec<u8>,
}

struct Ticket {
    key: Hash,
    unit: Vec<u8>,
    folder: PathBuf,
    source: PathBuf,
    object: PathBuf,
    /// When it was issued, exactly and by the clock that stamps files.
    start: [Duration; 2],
    kept: Option<Entry>,
}

pub enum Settlement {
    /// These files of this unit have joined the recording.
    Restored(Vec<PathBuf>, Vec<u8>),
    CompileAgain,
}

impl Cache {
    pub fn new(recording: PathBuf, setting: Vec<u8>, most_bytes: u64) -> anyhow::Result<Self> {
        let (contents, open, refuted) = Default::default();
        let store = Store::open(most_bytes)?;
        Ok(Self { store, recording, setting, contents, lists: None, open, issued: 0, refuted })
    }

    /// Returns the ticket, and whether we have figures for it.
    pub fn issue(&mut self, compile: &Compile) -> Option<(PathBuf, bool)> {
        let Compile { driver, folder, program, unit } = compile;
        let source = driver.source()?;
        let paths = [folder, program.as_path()].map(|path| path.as_os_str().as_bytes());
        let words = driver.arguments.iter().map(|word| word.as_bytes());
        let parsed =
            driver.parsed().flat_map(|it| [it.text, it.value.unwrap_or_default().as_bytes()]);
        let key = contents::hash(
            [&self.setting[..], unit].into_iter().chain(paths).chain(words).chain(parsed),
        );

        let coarse = clock_gettime(ClockId::RealtimeCoarse).try_into().ok()?;
        let start = [UNIX_EPOCH.elapsed().ok()?, coarse];
        // A user who sets one of the variables wants everything compiled again.
        let may_hit =
            !self.refuted.contains(&key) && RECACHE.iter().all(|it| env::var_os(it).is_none());
        let is_current =
            |entry: &Entry| entry.inputs.iter().all(|it| self.contents.still_holds(it));
        let kept = may_hit.then(|| self.store.find(key, is_current)).flatten();

        self.lists = self.lists.take().or_else(|| TempDir::with_prefix("dropstat-").ok());
        self.issued += 1;
        let list = self.lists.as_ref()?.path().join(self.issued.to_string());
        File::create_new(&list).ok()?;
        let (object, has_figures) =
            (folder.join(dropstat::final_output(driver, source)), kept.is_some());
        let (source, folder) = (folder.join(source), folder.to_path_buf());
        self.open.insert(
            list.clone(),
            Ticket { key, unit: unit.clone(), folder, source, object, start, kept },
        );
        Some((list, has_figures))
    }

    /// `None` if there is nothing more to do.
    pub fn settle(&mut self, list: &Path) -> Option<Settlement> {
        let mut ticket = self.open.remove(list)?;
        let lines = fs::read(list).ok()?;
        folder::remove([list]);
        // A launcher that failed has made none.
        Some(changed_at(&ticket.object)?).filter(|&time| time >= ticket.start[1])?;
        let object = contents::of_file(&ticket.object)?;
        let paths = |kind: Line| {
            let lines = lines.split(|&byte| byte == 0);
            lines.filter_map(move |it| {
                Some(Path::new(OsStr::from_bytes(it.strip_prefix(&[kind as u8])?)))
            })
        };
        if paths(Line::Figures).next().is_some() {
            let figures =
                paths(Line::Figures).chain(paths(Line::Provisional).filter(|it| it.exists()));
            let files = figures
                .map(|file| Some((file.file_name()?.to_str()?.into(), marked(file)?.into())));
            let entry = Entry {
                object,
                files: files.collect::<Option<_>>()?,
                inputs: self.inputs(&ticket, paths(Line::Input))?,
            };
            self.store.put(ticket.key, &entry);
            return None;
        }
        let kept = ticket.kept.take()?;
        let restored = (kept.object == object).then(|| self.restore(kept).ok()).flatten();
        self.refuted.extend(restored.is_none().then_some(ticket.key));
        Some(restored.map_or(Settlement::CompileAgain, |it| Settlement::Restored(it, ticket.unit)))
    }

    /// `None` unless they are known to be what the compiler saw.
    fn inputs<'a>(
        &mut self,
        ticket: &Ticket,
        read: impl Iterator<Item = &'a Path>,
    ) -> Option<Vec<contents::Input>> {
        let mut paths = Vec::from_iter(read.map(|path| ticket.folder.join(path)));
        paths.sort();
        paths.dedup();
        // Those that are gone were temporary.
        paths.retain(|path| {
            !["/proc", "/sys", "/dev"].iter().any(|it| path.starts_with(it)) && path.is_file()
        });
        let is_settled = |path: &PathBuf| changed_at(path).is_some_and(|it| it < ticket.start[0]);
        let object = ticket.object.canonicalize().ok()?;
        paths.retain(|path| is_settled(path) || path.canonicalize().is_ok_and(|it| it != object));
        let inputs =
            paths.iter().map(|path| self.contents.input(path).filter(|_| is_settled(path)));
        let inputs: Vec<_> = inputs.collect::<Option<_>>()?;
        let source = self.contents.input(&ticket.source)?;
        inputs.iter().any(|it| it.is_same_file(&source)).then_some(inputs)
    }

    /// All of the files or none.
    fn restore(&self, entry: Entry) -> io::Result<Vec<PathBuf>> {
        let mut restored = Vec::new();
        for (name, bytes) in entry.files {
            let file = folder::copy(&self.recording, &name, &bytes);
            restored.push(file.inspect_err(|_| folder::remove(&restored))?);
        }
        Ok(restored)
    }

    pub fn close(self) {
        self.store.trim();
    }
}

fn changed_at(file: &Path) -> Option<Duration> {
    let file = file.metadata().ok()?;
    Some(Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
}

/// A file of the recording, with the fact that its times are from an earlier run.
fn marked(file: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(file).ok()?;
    let mut appendix = Appendix::new(&bytes)?;
    appendix.fact(fact::CACHED, b"")?;
    appendix.seal(|more, at| bytes.splice(at as usize.., more.iter().copied()).count());
    Some(bytes)
}

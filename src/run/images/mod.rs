//! Records the image of each program, while its linker waits. A build may strip or remove it next.

mod link_line;
mod origins;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use dropstat::measure::size::Contents;
use dropstat::record::{Origin, Record, Writer, fact};
use dropstat::unit::{Hints, Place, Process, Unit};
use object::ReadCache;

use self::link_line::LinkLine;
use self::origins::{Known, Origins};
use super::folder;
use crate::read::import::Interest;
use crate::read::import::linked::map::Map;
use crate::read::import::linked::{Error, HOST, IMAGE, Link};
use crate::read::import::output::Output;

/// What `src/binutils/image.rs` sends.
pub struct Linked {
    has_failed: bool,
    process: Process,
    unit: Unit,
    folder: PathBuf,
    output: PathBuf,
    /// Empty if there is none.
    map: PathBuf,
}

pub struct Images {
    recorder: Arc<Recorder>,
    threads: Vec<JoinHandle<()>>,
}

struct Recorder {
    folder: PathBuf,
    hints: Hints,
    is_detailed: bool,
    known: Mutex<Known>,
}

impl Linked {
    pub fn parse<'a>(
        has_failed: bool,
        process: &[u8],
        mut fields: impl Iterator<Item = &'a [u8]>,
    ) -> Option<Self> {
        let (process, name, output) = (
            Process(str::from_utf8(process).ok()?.parse().ok()?),
            fields.next()?.into(),
            fields.next()?.into(),
        );
        let mut paths = fields.map(|it| PathBuf::from(OsStr::from_bytes(it)));
        let (folder, file, map, root) =
            (paths.next()?, paths.next()?, paths.next()?, paths.next()?);
        Some(Self {
            has_failed,
            process,
            unit: Unit { name, output, root },
            output: folder.join(file),
            folder,
            map,
        })
    }

    /// GNU ld takes a folder, or a name in which `%` stands for the output's.
    fn map_path(&self) -> Option<PathBuf> {
        let given = self.folder.join(Some(&self.map).filter(|it| !it.as_os_str().is_empty())?);
        Some(match self.map.to_str().and_then(|it| it.split_once('%')) {
            _ if given.is_dir() => given.join(self.output.file_name()?).with_added_extension("map"),
            Some((before, after)) if !given.exists() => {
                let output =
                    self.output.strip_prefix(&self.folder).unwrap_or(&self.output).display();
                self.folder.join(format!(
                    "{before}{output}{}",
                    if after.is_empty() { ".map" } else { after }
                ))
            }
            _ => given,
        })
    }
}

impl Images {
    pub fn new(folder: PathBuf, hints: Hints, is_detailed: bool) -> Self {
        Self {
            recorder: Arc::new(Recorder { folder, hints, is_detailed, known: Mutex::default() }),
            threads: Vec::new(),
        }
    }

    /// `release` lets the linker end.
    pub fn record(&mut self, linked: Linked, release: impl FnOnce() + Send + 'static) {
        let (recorder, release) = (self.recorder.clone(), Release(Some(Box::new(release))));
        self.threads.retain(|thread| !thread.is_finished());
        let unit = linked.unit.name.clone();
        match thread::Builder::new().spawn(move || recorder.record(&linked, release)) {
            Ok(thread) => self.threads.push(thread),
            Err(error) => {
                _ = folder::mark(
                    &self.recorder.folder,
                    HOST,
                    &unit,
                    vec![(fact::MISSING, error.to_string().into())],
                )
            }
        }
    }

    pub fn finish(self) {
        self.threads.into_iter().for_each(|thread| drop(thread.join()));
    }
}

/// Dropping it lets the linker end, so that nothing can make it wait for ever.
struct Release(Option<Box<dyn FnOnce() + Send>>);

impl Drop for Release {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|release| release());
    }
}

/// The writer numbers texts and frames as their source has.
fn write(record: Record, writer: &mut Writer) {
    match record {
        Record::Unit(name) => writer.unit(name),
        Record::Fact { name, value } => writer.fact(name, value),
        Record::Measure(measure) => _ = writer.measure(measure),
        Record::Absent { measure, why } => writer.absent(measure, why),
        Record::Text(text) => _ = writer.text(text),
        Record::Frame { parent, name } => _ = writer.frame(parent, name),
        Record::Row { measure, fields, value } => writer.row(measure, fields, value),
        _ => {}
    }
}

impl Recorder {
    fn record(&self, linked: &Linked, release: Release) {
        // It stays as the mark of a loss if nothing takes its place.
        let mark = folder::mark(
            &self.folder,
            HOST,
            &linked.unit.name,
            vec![(fact::MISSING, "its image could not be recorded".into())],
        );
        let (Ok(mark), turn) = (mark, self.known.lock().unwrap().take_turn()) else { return };
        let origin = Origin { host: HOST.as_bytes(), program: b"dropstat", route: b"none" };
        let mut writer = Writer::new(origin);
        let mut output = Output::of(origin, |record| write(record, &mut writer));
        output.unit(&linked.unit.name);
        output.fact(fact::OUTPUT, &linked.unit.output);
        output.fact(fact::ROOT, linked.unit.root.as_os_str().as_bytes());
        match self.read(linked, release, &mut output) {
            Ok(false) | Err(_) if linked.has_failed => return folder::remove([mark]),
            Err(why) => output.add(Record::Absent { measure: IMAGE.name, why: &why }),
            Ok(_) => {}
        }
        if let Ok(file) = folder::complete(&mark, &writer.finish()) {
            self.known.lock().unwrap().replace_image(&self.folder, &linked.unit, file, turn);
        }
    }

    /// Returns whether a region overflows, if the link has failed.
    fn read(
        &self,
        linked: &Linked,
        release: Release,
        output: &mut Output<impl FnMut(Record)>,
    ) -> Result<bool, String> {
        let text = linked.map_path().filter(|it| it.is_file()).and_then(|it| fs::read(it).ok());
        let line = LinkLine::of(linked.process, &linked.folder);
        let place = Place::new(linked.process, linked.folder.clone(), &self.hints);
        let file = (!linked.has_failed)
            .then(|| File::open(&linked.output))
            .transpose()
            .map_err(|it| it.to_string())?
            .map(ReadCache::new);
        let contents = file.as_ref().map(Contents::read).transpose()?;
        let temporary = origins::sources_of_temporary(line.inputs(), &linked.folder);
        // Otherwise the objects or the code have yet to be read.
        let needs_files = self.is_detailed || contents.as_ref().is_none_or(|it| it.is_stripped);
        let _release = needs_files.then_some(release);

        // A map that cannot be read costs only the names of the objects.
        let map = text.as_deref().and_then(|text| Map::parse(text).ok());
        let regions = map
            .as_ref()
            .map(|it| it.regions.clone())
            .filter(|it| !it.is_empty())
            .or_else(|| line.regions());
        let origins = Origins::new(&self.known, &self.folder, &place, &linked.unit, temporary);
        let link = Link {
            program: &linked.unit.name,
            map: map.as_ref(),
            folder: &linked.folder,
            regions: &regions
                .ok_or("its linker script has a region whose size cannot be worked out")?,
            asked_for: &line.asked_for(),
            origin: &|library, object| origins.find(library, object),
            name_file: &|path: &Path| place.name_path(path),
            is_detailed: self.is_detailed,
            interest: &|| Interest::Chains,
        };
        let Some((file, contents)) = file.as_ref().zip(contents) else {
            return Ok(link.write_unlinked(true, output));
        };
        let written = match link.write(file, &contents, output) {
            Err(Error::OfMap(_)) => Link { map: None, ..link }.write(file, &contents, output),
            written => written,
        };
        written.map(|()| false).map_err(|(Error::OfMap(why) | Error::OfProgram(why))| why)
    }
}

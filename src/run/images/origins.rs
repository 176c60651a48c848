//! Finds the unit behind each object that a map names.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use dropstat::toolchain::names::file_name;
use dropstat::unit::{Place, Unit};

use crate::read::import::linked::{HOST, Origin, beside};
use crate::run::entry::Entry;
use crate::run::folder;

/// The root of its tree, and its name there.
type Program = [Vec<u8>; 2];

/// What the recording's files have said so far. Each is read once.
#[derive(Default)]
pub struct Known {
    /// With its program and its turn, if it is an image.
    files: HashMap<PathBuf, Option<(Program, u64)>>,
    /// By the file name of their outputs, each with the whole of that.
    units: HashMap<Vec<u8>, Vec<Origin>>,
    turns: u64,
}

impl Known {
    fn refresh(&mut self, folder: &Path) {
        let files = folder::children(folder);
        let is_new = |it: &PathBuf| {
            !self.files.contains_key(it) && folder::has_our_name(it) && !folder::is_partial(it)
        };
        for entry in Entry::read_all(files.filter(is_new).collect()) {
            let (output, unit) = (entry.output().unwrap_or_default().to_vec(), entry.unit.clone());
            let image = entry
                .is_from(HOST)
                .then(|| ([entry.root().unwrap_or_default().into(), output.clone()], 0));
            if entry.is_from_compiler() || entry.is_from("as") {
                self.units
                    .entry(file_name(&output).into())
                    .or_default()
                    .push(Origin { unit, object: output });
            }
            self.files.insert(entry.file, image);
        }
    }

    /// Tells which of two links was the later.
    pub fn take_turn(&mut self) -> u64 {
        self.turns += 1;
        self.turns
    }

    /// A program that is linked again counts once.
    pub fn replace_image(&mut self, folder: &Path, unit: &Unit, file: PathBuf, turn: u64) {
        let program = [unit.root.as_os_str().as_bytes().into(), unit.output.clone()];
        self.files.insert(file, Some((program.clone(), turn)));
        self.refresh(folder);
        let images = self.files.iter().filter_map(|(file, image)| {
            Some((image.as_ref().filter(|it| it.0 == program)?.1, file))
        });
        let mut images = Vec::from_iter(images);
        images.sort_unstable();
        images.pop();
        folder::remove(images.into_iter().map(|it| it.1));
    }
}

/// The objects that a driver has made for this link alone, each with the name of its source.
pub fn sources_of_temporary<'a>(
    inputs: impl Iterator<Item = &'a Path>,
    folder: &Path,
) -> HashMap<Vec<u8>, Vec<u8>> {
    let is_temporary = |path: &&Path| match path.file_stem().unwrap_or_default().as_bytes() {
        [b'c', b'c', random @ ..] if random.len() == 6 => true,
        [.., b'-', a, b, c, d, e, f] => [a, b, c, d, e, f].iter().all(|it| it.is_ascii_hexdigit()),
        _ => false,
    };
    let source = |path: &Path| beside::source_of(&folder.join(path)).unwrap_or_default();
    let objects = inputs
        .filter(|it| it.is_absolute() && it.extension().is_some_and(|it| it == "o"))
        .filter(is_temporary);
    objects.map(|it| (it.as_os_str().as_bytes().into(), source(it))).collect()
}

pub struct Origins<'a> {
    known: &'a Mutex<Known>,
    place: &'a Place,
    program: &'a Unit,
    temporary: HashMap<Vec<u8>, Vec<u8>>,
}

impl<'a> Origins<'a> {
    pub fn new(
        known: &'a Mutex<Known>,
        folder: &Path,
        place: &'a Place,
        program: &'a Unit,
        temporary: HashMap<Vec<u8>, Vec<u8>>,
    ) -> Self {
        known.lock().unwrap().refresh(folder);
        Self { known, place, program, temporary }
    }

    pub fn find(&self, library: &[u8], object: &[u8]) -> Option<Origin> {
        let name = |path: &[u8]| self.place.name(Path::new(OsStr::from_bytes(path)));
        let (own, known) =
            (name(if library.is_empty() { object } else { library }), self.known.lock().unwrap());
        let making = |output: &[u8]| known.units.get(file_name(output)).into_iter().flatten();
        if !library.is_empty() {
            // An archive keeps no folders, so its member is the object of that name that lies nearest.
            let shared =
                |it: &&Origin| it.object.iter().zip(&own).take_while(|it| it.0 == it.1).count();
            let nearest = making(object)
                .filter(|_| !own.starts_with(b"/"))
                .max_by_key(|it| (shared(it), &it.unit))?;
            return Some(Origin { unit: nearest.unit.clone(), object: object.into() });
        }
        match (making(&own).find(|it| it.object == own), self.temporary.get(object)) {
            (Some(origin), _) => Some(Origin { unit: origin.unit.clone(), object: own }),
            (None, Some(source)) => {
                let is_it = |it: &&Origin| {
                    it.object == self.program.output && file_name(&it.unit) == file_name(source)
                };
                let unit = making(&self.program.output)
                    .find(is_it)
                    .map(|it| it.unit.clone())
                    .unwrap_or_default();
                let object = Path::new(OsStr::from_bytes(if unit.is_empty() {
                    b"<temporary>"
                } else {
                    &unit
                }))
                .with_extension("o");
                Some(Origin { object: object.as_os_str().as_bytes().into(), unit })
            }
            _ => (!own.starts_with(b"/")).then(|| Origin { unit: Vec::new(), object: own }),
        }
    }
}

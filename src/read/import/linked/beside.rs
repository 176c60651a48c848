//! A linked file that is read by itself, with the map that lies beside it.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dropstat::measure::size::Contents;
use dropstat::record::{Record, fact};
use object::{ReadCache, ReadRef};

use super::map::Map;
use super::{HOST, IMAGE, Link, Origin};
use crate::read::import::output::Output;
use crate::read::import::{Error, Format, Interest, format_shown, text};

/// `fw.elf.map` or `fw.map`, for `fw.elf`. A script that versions symbols often has such a name too.
pub fn map_of(program: &Path) -> Option<PathBuf> {
    let is_map = |path: &PathBuf| format_shown(path) == Some(Format::LinkMap);
    [program.with_added_extension("map"), program.with_extension("map")].into_iter().find(is_map)
}

pub fn read<'a>(
    file: impl ReadRef<'a>,
    contents: &Contents<'a>,
    name: &[u8],
    map_path: Option<&Path>,
    interest: &Cell<Interest>,
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let (mut output, mut bytes) = (Output::new(HOST.as_bytes(), visit), Vec::new());
    let map = map_path.map(|path| {
        File::open(path)
            .and_then(|it| text(it).read_to_end(&mut bytes))
            .map_err(|it| it.to_string())?;
        Map::parse(&bytes).map_err(|(line, why)| format!("line {line}: {why}"))
    });
    let written = map.transpose().map_err(super::Error::OfMap).and_then(|map| {
        with_link(name, map.as_ref(), map_path, interest, |link| {
            link.write(file, contents, &mut output)
        })
    });
    match written {
        Err(super::Error::OfProgram(why)) => return Err(Error::Invalid(why)),
        // The symbols' sizes need no map, so they can still be read.
        Err(super::Error::OfMap(why)) => {
            let why = &format!("{}: {why}", map_path.unwrap_or(Path::new("")).display());
            output.add(Record::Absent { measure: IMAGE.name, why });
            output.fact(fact::NOTICE, why.as_bytes());
        }
        Ok(()) => {}
    }
    Ok(())
}

/// The map of a link that left no program.
pub fn read_map(
    mut input: impl Read,
    path: Option<&Path>,
    name: &[u8],
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    let map = Map::parse(&bytes).map_err(|(line, why)| Error::Line(line, why.into()))?;
    let (name, mut output) =
        (name.strip_suffix(b".map").unwrap_or(name), Output::new(HOST.as_bytes(), visit));
    with_link(name, Some(&map), path, &Cell::new(Interest::Fields), |link| {
        link.write_unlinked(false, &mut output)
    });
    Ok(())
}

fn with_link<T>(
    program: &[u8],
    map: Option<&Map>,
    map_path: Option<&Path>,
    interest: &Cell<Interest>,
    write: impl FnOnce(&Link) -> T,
) -> T {
    let folder = map_path.and_then(Path::parent).unwrap_or(Path::new(""));
    let origin = |library: &[u8], object: &[u8]| {
        let is_own = library.is_empty() && !object.starts_with(b"/") && map_path.is_some();
        let unit = source_of(&folder.join(OsStr::from_bytes(Some(object).filter(|_| is_own)?)))?;
        Some(Origin { unit, object: object.into() })
    };
    let here = fs::canonicalize(".").unwrap_or_default();
    let name_file =
        |path: &Path| path.strip_prefix(&here).unwrap_or(path).as_os_str().as_bytes().into();
    let (regions, asked_for) =
        map.map(|it| (&it.regions[..], &it.asked_for[..])).unwrap_or_default();
    let interest = &|| interest.get();
    write(&Link {
        program,
        map,
        folder,
        regions,
        asked_for,
        origin: &origin,
        name_file: &name_file,
        is_detailed: true,
        interest,
    })
}

/// The source file that an object names.
pub fn source_of(object: &Path) -> Option<Vec<u8>> {
    let file = ReadCache::new(File::open(object.is_file().then_some(object)?).ok()?);
    Some(Contents::read(&file).ok()?.source.to_vec()).filter(|it| !it.is_empty())
}

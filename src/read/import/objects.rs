//! ELF files and archives of them, as the `size` measure. A linked file gives its image too.

use std::cell::Cell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use dropstat::measure::size::{Contents, SIZE};
use dropstat::record::{Field, Measure, Record, fact};
use object::{ReadCache, ReadRef, elf};

use super::linked::beside;
use super::output::{ONLY_MEASURE, Output};
use super::{Error, Interest, archive};

const HOST: &[u8] = b"elf";
const BITCODE: &[u8] = b"BC\xc0\xde";
const ONLY_FOR_LTO: &str = "it was compiled with -flto and holds no machine code; read the \
                            linked file, or compile with -ffat-lto-objects";

pub fn starts_objects(head: &[u8]) -> bool {
    is_object(head) || archive::starts_archive(head)
}

/// A thin archive holds only its members' paths, which start from the `folder` that it is in.
pub fn read(
    mut input: impl Read,
    folder: Option<&Path>,
    unit: &[u8],
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let mut file = Vec::new();
    input.read_to_end(&mut file)?;
    if archive::starts_archive(&file) {
        return read_archive(&file, folder, unit, visit);
    }
    read_object(&file[..], unit, None, &Cell::new(Interest::Chains), visit)
}

/// Reads only the headers and symbols of an ELF file, which may be mostly debug information.
pub fn read_elf(
    path: &Path,
    unit: &[u8],
    map: Option<&Path>,
    interest: &Cell<Interest>,
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let map = || map.map(Path::to_owned).or_else(|| beside::map_of(path));
    read_object(&ReadCache::new(File::open(path)?), unit, Some(&map), interest, visit)
}

fn read_object<'a>(
    file: impl ReadRef<'a>,
    unit: &[u8],
    map: Option<&dyn Fn() -> Option<PathBuf>>,
    interest: &Cell<Interest>,
    mut visit: impl FnMut(Record),
) -> Result<(), Error> {
    let contents = contents(file).map_err(Error::Invalid)?;
    let linked = Measure { about: "the bytes of functions and data in a linked file", ..SIZE };
    let mut output = start(if contents.is_linked { linked } else { SIZE }, &mut visit);
    match interest.get() {
        Interest::Nothing => output.unit(unit),
        _ => write(&contents, unit, unit, &mut output),
    }
    if contents.is_linked {
        beside::read(
            file,
            &contents,
            unit,
            map.and_then(|find| find()).as_deref(),
            interest,
            visit,
        )?;
    }
    Ok(())
}

fn start<F: FnMut(Record)>(measure: Measure, visit: F) -> Output<F> {
    let mut output = Output::of_measure(HOST, measure, visit);
    output.fact(fact::ALL_BYTES, b"");
    output
}

fn read_archive(
    file: &[u8],
    folder: Option<&Path>,
    unit: &[u8],
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let mut output = start(SIZE, visit);
    let (mut objects, mut others) = (0, Vec::new());
    let mut add = |name: &[u8], data: &[u8]| {
        if is_object(data) {
            let unit = archive::within(unit, name);
            // Two members may have one name.
            let label = [&unit, objects.to_string().as_bytes()].concat();
            write(&contents(data)?, &unit, &label, &mut output);
            objects += 1;
        } else {
            others.push(BString::from(name));
        }
        Ok(())
    };
    archive::for_each_member(file, folder, &mut add).map_err(Error::Invalid)?;
    match others.first() {
        Some(_) if objects == 0 => {
            return Err(Error::Invalid("none of its members is an ELF file".into()));
        }
        Some(first) => {
            let (unit, count) = (unit.as_bstr(), others.len());
            let notice = format!(
                "{unit}: members that are not ELF files are left out ({count}, such as {first})"
            );
            output.fact(fact::NOTICE, notice.as_bytes());
        }
        None => {}
    }
    Ok(())
}

fn contents<'a>(file: impl ReadRef<'a>) -> Result<Contents<'a>, String> {
    if file.read_bytes_at(0, BITCODE.len() as u64) == Ok(BITCODE) {
        return Err(ONLY_FOR_LTO.into());
    }
    Some(Contents::read(file)?).filter(|it| !it.is_slim).ok_or_else(|| ONLY_FOR_LTO.into())
}

fn write(contents: &Contents, unit: &[u8], label: &[u8], output: &mut Output<impl FnMut(Record)>) {
    output.unit(unit);
    contents.sizes(label, |texts, bytes| {
        let fields = texts.map(|text| Field::Text(output.text(text)));
        output.row(ONLY_MEASURE, &fields, bytes);
    });
}

pub fn is_object(file: &[u8]) -> bool {
    file.starts_with(&elf::ELFMAG) || file.starts_with(BITCODE)
}

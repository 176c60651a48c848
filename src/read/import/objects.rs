//! ELF files and archives of them, as the `size` measure.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::{BString, ByteSlice};
use dropstat::measure::size::{SIZE, Sizes};
use dropstat::record::{Field, Measure, Record, fact};
use object::{ReadCache, ReadRef, elf};

use super::output::{ONLY_MEASURE, Output};
use super::{Error, archive};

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
    read_object(&file[..], unit, visit)
}

/// Reads only the headers and symbols of an ELF file, which may be mostly debug information.
pub fn read_elf(path: &Path, unit: &[u8], visit: impl FnMut(Record)) -> Result<(), Error> {
    read_object(&ReadCache::new(File::open(path)?), unit, visit)
}

fn read_object<'a>(
    file: impl ReadRef<'a>,
    unit: &[u8],
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let sizes = sizes(file, unit).map_err(Error::Invalid)?;
    let linked = Measure { about: "the bytes of functions and data in a linked file", ..SIZE };
    write(
        &sizes,
        unit,
        &mut Output::of_measure(HOST, if sizes.is_linked { linked } else { SIZE }, visit),
    );
    Ok(())
}

fn read_archive(
    file: &[u8],
    folder: Option<&Path>,
    unit: &[u8],
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let mut output = Output::of_measure(HOST, SIZE, visit);
    let (mut objects, mut others) = (0, Vec::new());
    let mut add = |name: &[u8], data: &[u8]| {
        if is_object(data) {
            let unit = archive::within(unit, name);
            // Two members may have one name.
            let label = [&unit, objects.to_string().as_bytes()].concat();
            write(&sizes(data, &label)?, &unit, &mut output);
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

fn sizes<'a>(file: impl ReadRef<'a>, label: &[u8]) -> Result<Sizes<'a>, String> {
    if file.read_bytes_at(0, BITCODE.len() as u64) == Ok(BITCODE) {
        return Err(ONLY_FOR_LTO.into());
    }
    Some(Sizes::read(file, label)?)
        .filter(|sizes| !sizes.is_slim)
        .ok_or_else(|| ONLY_FOR_LTO.into())
}

fn write(sizes: &Sizes, unit: &[u8], output: &mut Output<impl FnMut(Record)>) {
    output.unit(unit);
    for symbol in &sizes.symbols {
        let texts = [symbol.name, symbol.section.as_bytes(), &symbol.identity];
        let fields = texts.map(|text| Field::Text(output.text(text)));
        output.row(ONLY_MEASURE, &fields, symbol.bytes.try_into().unwrap_or(i64::MAX));
    }
}

pub fn is_object(file: &[u8]) -> bool {
    file.starts_with(&elf::ELFMAG) || file.starts_with(BITCODE)
}

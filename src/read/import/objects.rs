//! ELF files and archives of them, as the `size` measure.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use dropstat::measure::size::{SIZE, Sizes};
use dropstat::record::{Field, Measure, Record, fact};
use object::read::archive::ArchiveFile;
use object::{archive, elf};

use super::Error;
use super::output::Output;

const HOST: &[u8] = b"elf";
const BITCODE: &[u8] = b"BC\xc0\xde";
const ONLY_FOR_LTO: &str = "it was compiled with -flto and holds no machine code; read the \
                            linked file, or compile with -ffat-lto-objects";

pub fn starts_objects(head: &[u8]) -> bool {
    is_object(head) || is_archive(head)
}

/// Whether the object at this path is one that a build makes, and does not link.
pub fn is_by_product(path: &Path) -> bool {
    let is_duplicate = |folder: &Path| {
        // libtool compiles each file twice, for the static library and for the shared one.
        folder.ends_with(".libs")
            && path.file_name().is_some_and(|it| folder.with_file_name(it).exists())
    };
    let is_cmake_probe = |folder: &Path| {
        folder.file_name().is_some_and(|it| it.as_bytes().starts_with(b"CompilerId"))
    };
    path.parent().is_some_and(|folder| is_duplicate(folder) || is_cmake_probe(folder))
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
    if is_archive(&file) {
        return read_archive(&file, folder, unit, visit);
    }
    let sizes = sizes(&file, unit).map_err(Error::Invalid)?;
    let linked = Measure { about: "the bytes of functions and data in a linked file", ..SIZE };
    write(&sizes, unit, &mut Output::new(HOST, if sizes.is_linked { linked } else { SIZE }, visit));
    Ok(())
}

fn read_archive(
    file: &[u8],
    folder: Option<&Path>,
    unit: &[u8],
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let damaged = |error| Error::Invalid(format!("the archive is damaged: {error}"));
    let mut output = Output::new(HOST, SIZE, visit);
    let (mut objects, mut others) = (0, Vec::new());
    for member in ArchiveFile::parse(file).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let name = member.name().as_bstr();
        let at_member = |fault| Error::Invalid(format!("its member {name}: {fault}"));
        let outside = member.is_thin().then(|| read_beside(folder, name)).transpose();
        let outside = outside.map_err(|error| at_member(error.to_string()))?;
        let data = outside.as_deref().map_or_else(|| member.data(file), Ok).map_err(damaged)?;
        if !is_object(data) {
            others.push(name);
            continue;
        }
        let unit = [unit, b"(", name, b")"].concat();
        // Two members may have one name.
        let label = [&unit, objects.to_string().as_bytes()].concat();
        write(&sizes(data, &label).map_err(at_member)?, &unit, &mut output);
        objects += 1;
    }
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

fn read_beside(folder: Option<&Path>, name: &[u8]) -> io::Result<Vec<u8>> {
    let folder =
        folder.ok_or_else(|| io::Error::other("a thin archive must be read from its folder"))?;
    let path = folder.join(OsStr::from_bytes(name));
    // A device or a pipe might never end.
    if fs::metadata(&path)?.is_file() {
        fs::read(path)
    } else {
        Err(io::Error::other("it is not a plain file"))
    }
}

fn sizes<'a>(file: &'a [u8], label: &[u8]) -> Result<Sizes<'a>, String> {
    if file.starts_with(BITCODE) {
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
        output.row(&fields, symbol.bytes.try_into().unwrap_or(i64::MAX));
    }
}

fn is_object(file: &[u8]) -> bool {
    file.starts_with(&elf::ELFMAG) || file.starts_with(BITCODE)
}

fn is_archive(file: &[u8]) -> bool {
    file.starts_with(&archive::MAGIC) || file.starts_with(&archive::THIN_MAGIC)
}

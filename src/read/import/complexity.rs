//! Mercury's complexity samples: `ComplexityData/NAME`, with the names in `ComplexityArgs/NAME`.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path};

use dropstat::record::{MAX_COLUMNS, Origin, Record};

use super::lines::BARE_CR;
use super::{Error, lines, text};

const DATA_FOLDER: &str = "ComplexityData";
const ARGUMENTS_FOLDER: &str = "ComplexityArgs";
const METRICS: [&[u8]; 3] = [b"words", b"cells", b"ticks"];

/// Whether `path` is a procedure's data file, which only its folder shows.
pub fn is_data(path: &Path) -> bool {
    let is_hidden = path.file_name().is_none_or(|name| name.as_bytes().starts_with(b"."));
    let in_folder = |path: &Path| Some(path.parent()?.file_name()? == DATA_FOLDER);
    // This is asked of every file of a build, and most paths name their folder.
    !is_hidden && in_folder(path).or_else(|| in_folder(&path::absolute(path).ok()?)) == Some(true)
}

/// Reads the data file at `path`, whose contents are `data`. Without its arguments file, the
/// sizes have no names.
pub fn read_file(path: &Path, data: impl Read, visit: impl FnMut(Record)) -> Result<(), Error> {
    let name = path.file_name().unwrap_or_default();
    let mut arguments = path::absolute(path)?;
    arguments.pop();
    arguments.set_file_name(ARGUMENTS_FOLDER);
    let inputs = match File::open(arguments.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
        Ok(file) => profiled_inputs(text(file)).map(Some),
    };
    let inputs = inputs.map_err(|error| {
        std::io::Error::other(format!("its file in {ARGUMENTS_FOLDER}: {error}"))
    })?;
    let unescape = |&byte: &u8| if byte == b':' { b'/' } else { byte };
    let procedure: Vec<_> = name.as_bytes().iter().map(unescape).collect();
    read(text(data), &procedure, inputs, visit)
}

/// The names of the arguments whose sizes are in the data, in order.
pub fn profiled_inputs(input: impl Read) -> Result<Vec<Vec<u8>>, Error> {
    let mut names = Vec::new();
    lines::for_each(input, |line| {
        let kind_start = line.iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at + 1);
        match line.split_at(kind_start) {
            _ if line.contains(&b'\r') => return Err(BARE_CR),
            (_, b"profiled_input") if names.len() + METRICS.len() == MAX_COLUMNS => {
                return Err("more inputs than the limit of 1024 columns");
            }
            (name, b"profiled_input") => names.push(name.trim_ascii().to_vec()),
            (_, b"unprofiled_input" | b"output" | b"unknown") => {}
            _ => return Err("expected a name, then profiled_input, unprofiled_input or output"),
        }
        Ok(())
    })?;
    Ok(names)
}

/// Reads one call from each line. Without `inputs`, the first line decides how many there are.
pub fn read(
    data: impl Read,
    procedure: &[u8],
    mut inputs: Option<Vec<Vec<u8>>>,
    mut visit: impl FnMut(Record),
) -> Result<(), Error> {
    visit(Record::Origin(Origin {
        host: b"mercury",
        program: b"",
        route: super::IMPORTED.as_bytes(),
    }));
    visit(Record::Function(procedure));
    let mut columns = None;
    let mut numbers = Vec::new();
    lines::for_each(data, |line| {
        parse(line, &mut numbers)?;
        let columns = *columns.get_or_insert_with(|| {
            let unnamed = || vec![Vec::new(); numbers.len().saturating_sub(METRICS.len())];
            let inputs = inputs.take().unwrap_or_else(unnamed);
            let sizes: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
            visit(Record::SampleColumns { metrics: &METRICS, sizes: &sizes });
            METRICS.len() + sizes.len()
        });
        if numbers.len() != columns {
            return Err(format!(
                "expected {columns} numbers (words, cells, ticks and a size for each profiled \
                 input), found {}",
                numbers.len()
            ));
        }
        let (metrics, sizes) = numbers.split_at(METRICS.len());
        visit(Record::Sample { metrics, sizes });
        Ok(())
    })
}

fn parse(line: &[u8], numbers: &mut Vec<i64>) -> Result<(), &'static str> {
    const FAULT: &str = "expected whole numbers with spaces between them";
    if line.contains(&b'\r') {
        return Err(BARE_CR);
    }
    numbers.clear();
    let line = str::from_utf8(line).map_err(|_| FAULT)?;
    for field in line.split_ascii_whitespace().take(MAX_COLUMNS + 1) {
        numbers.push(field.parse().map_err(|_| FAULT)?);
    }
    if numbers.len() > MAX_COLUMNS { Err("more than the limit of 1024 columns") } else { Ok(()) }
}

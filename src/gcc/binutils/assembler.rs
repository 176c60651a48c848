//! Records the sizes in the object that an assembler has just written.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use object::ReadCache;

use super::Run;
use super::fat::Fingerprint;
use super::object_file::ObjectFile;
use crate::gcc::identity;
use crate::gcc::invocation::Invocation;
use crate::gcc::unit::{self, Unit};
use crate::measure::size::{SIZE, Sizes};
use crate::record::Writer;
use crate::store::selection::Selection;
use crate::sys::{guard, memory};
use crate::unit::Place;

const NO_MEMORY: &str = "there was no memory left for it";

pub(super) fn record(run: &Run, object: &Path) {
    let Some(unit) = unit(run, object) else { return };
    let save = |measure: &dyn Fn(&mut Writer) -> Result<(), String>| {
        run.save(&unit, 0, |writer| {
            if Selection::current().has(SIZE.name)
                && let Err(why) = measure(writer)
            {
                writer.absent(SIZE.name, &format!("the object cannot be measured: {why}"));
            }
        });
    };
    if guard::catching(|| save(&|writer| write_sizes(writer, &unit, object))).is_none() {
        save(&|_| Err(guard::failure().unwrap_or_default().into()));
    }
}

pub(super) fn unit(run: &Run, object: &Path) -> Option<Unit> {
    let compiled = run.input.as_ref().and_then(|input| input.take());
    // It is not there yet in an assembler that is being restarted.
    let is_kept = object.is_file() || !object.exists();
    let by_hand = || {
        (is_kept && identity::is_assembler()).then(|| written_by_hand(&run.invocation, object))?
    };
    compiled.or_else(by_hand)
}

fn write_sizes(writer: &mut Writer, unit: &Unit, object: &Path) -> Result<(), String> {
    if !object.is_file() {
        return Err("it was not kept in a file".into());
    }
    let file = File::open(object).map_err(|error| error.to_string())?;
    let parts = ReadCache::new(ObjectFile(&file));
    // To the ELF reader, a part that does not fit in memory is one that is not there.
    let sizes = Sizes::read(&parts, &[&unit.name[..], &unit.output].join(&b' '))
        .map_err(|why| if memory::was_refused() { NO_MEMORY.into() } else { why })?;
    // Its code is made at link time, and until then is not known to be none.
    if sizes.is_slim {
        return Ok(());
    }
    let write = |writer: &mut Writer| {
        let size = writer.measure(SIZE);
        sizes.write(writer, size);
    };
    match Fingerprint::of(&file, 0) {
        Some(fingerprint) => {
            let mut apart = super::object_writer(unit);
            write(&mut apart);
            fingerprint.put(apart);
        }
        None => write(writer),
    }
    Ok(())
}

/// The unit of assembly that no recorded compile made, unless it has no lasting name.
fn written_by_hand(invocation: &Invocation, object: &Path) -> Option<Unit> {
    let place = Place::current();
    let source = match invocation.source() {
        Some(input) if input.parent() == Some(&env::temp_dir()) => unit::first_line_marker(input)?,
        Some(input) => unit::first_line_marker(input).unwrap_or_else(|| input.into()),
        None => piped_source(&place)?,
    };
    let output =
        Invocation::of_driver().map_or(object.into(), |it| unit::final_output(&it, &source));
    source.exists().then(|| Unit::of_files(&source, &output, &place))
}

/// The file that the driver is preprocessing for us, if it has only one.
fn piped_source(place: &Place) -> Option<PathBuf> {
    let driver = unit::parent_driver(place)?;
    let needs_preprocessing =
        |input: &&Path| input.extension().is_some_and(|it| it == "S" || it == "sx");
    let mut sources = driver.inputs().filter(needs_preprocessing);
    sources.next().filter(|_| sources.next().is_none()).map(Path::to_owned)
}

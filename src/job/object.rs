//! Records the sizes in an object that has just been written.

use std::fs::File;
use std::path::Path;

use object::ReadCache;

use super::facts;
use super::fat::Fingerprint;
use super::object_file::ObjectFile;
use crate::measure::size::{Contents, SIZE};
use crate::record::{Field, Writer, fact};
use crate::sys::memory;
use crate::unit::Unit;

const NO_MEMORY: &str = "there was no memory left for it";

pub fn write_sizes(writer: &mut Writer, unit: &Unit, object: &Path) {
    if let Err(why) = measure(writer, unit, object) {
        write_absence(writer, &why);
    }
}

pub fn write_absence(writer: &mut Writer, why: &str) {
    writer.absent(SIZE.name, &format!("the object cannot be measured: {why}"));
}

fn measure(writer: &mut Writer, unit: &Unit, object: &Path) -> Result<(), String> {
    if !object.is_file() {
        return Err("it was not kept in a file".into());
    }
    let file = File::open(object).map_err(|error| error.to_string())?;
    let parts = ReadCache::new(ObjectFile(&file));
    // To the ELF reader, a part that does not fit in memory is one that is not there.
    let contents = Contents::read(&parts)
        .map_err(|why| if memory::was_refused() { NO_MEMORY.into() } else { why })?;
    // Its code is made at link time, and until then is not known to be none.
    if contents.is_slim {
        return Ok(());
    }
    let write = |writer: &mut Writer| {
        writer.fact(fact::ALL_BYTES, b"");
        let size = writer.measure(SIZE);
        contents.sizes(&[&unit.name[..], &unit.output].join(&b' '), |texts, bytes| {
            let fields = texts.map(|text| Field::Text(writer.text(text)));
            writer.row(size, &fields, bytes);
        });
    };
    match Fingerprint::of(&file, 0) {
        Some(fingerprint) => {
            let mut apart = facts::object_writer(unit);
            write(&mut apart);
            fingerprint.put(apart);
        }
        None => write(writer),
    }
    Ok(())
}

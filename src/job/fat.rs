//! Counts the code of a fat object once.
//!
//! Such an object holds machine code, and also the compiler's own form of that code for link-time
//! optimisation. A link that takes the second makes the code anew and drops the first. So the
//! object's sizes get a file of their own, named after that second form, which such a link removes.

use std::cell::LazyCell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

use foldhash::HashSet;
use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, ReadCache, ReadRef};

use super::object_file::ObjectFile;
use crate::record::{STEP_EXTENSION, Writer};
use crate::store;
use crate::sys::process;
use crate::toolchain::invocation::Invocation;

/// How the sections start that describe a whole unit: its declarations, its symbols, a summary of
/// each function, and its options.
const WHOLE_UNIT: &[u8] = b".gnu.lto_.";

/// How the files of such sizes are named. The first half of the id is the object's fingerprint.
const PREFIX: &str = "fat";

/// Stands for an object that is fit for link-time optimisation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// It survives renaming, archiving and objcopy. The random number in the sections' names would
    /// not do alone, since `-frandom-seed` can give every object the same.
    pub fn of(file: &File, start: u64) -> Option<Self> {
        let wide = hash_sections::<FileHeader64<_>>(file, start);
        wide.or_else(|| hash_sections::<FileHeader32<_>>(file, start)).map(Self)
    }

    pub fn put(self, sizes: Writer) {
        let id = u128::from(self.0) << 64 | u128::from(process::random() as u64);
        store::step::put(PREFIX.as_bytes(), id, sizes);
    }

    fn of_file(name: &OsStr) -> Option<Self> {
        let id = name.to_str()?.strip_prefix(PREFIX)?.strip_suffix(STEP_EXTENSION)?;
        u64::from_str_radix(id.get(1..17)?, 16).ok().map(Self)
    }
}

/// Call in the stage of a link that has read the objects.
pub fn forget_inputs(invocation: &Invocation) {
    let linked: LazyCell<HashSet<_>, _> = LazyCell::new(|| {
        invocation.with_listed_inputs().inputs().filter_map(fingerprint_of_input).collect()
    });
    let Some(files) = store::folder().and_then(|folder| fs::read_dir(folder).ok()) else { return };
    for file in files.flatten() {
        if Fingerprint::of_file(&file.file_name()).is_some_and(|it| linked.contains(&it)) {
            // Another link may have been there first.
            let _ = fs::remove_file(file.path());
        }
    }
}

/// An input is an object, or a member of an archive given as `libz.a@0x1f4`.
fn fingerprint_of_input(input: &Path) -> Option<Fingerprint> {
    let member = || {
        let text = input.as_os_str().as_bytes();
        let at = memchr::memmem::rfind(text, b"@0x")?;
        let offset = u64::from_str_radix(str::from_utf8(&text[at + 3..]).ok()?, 16).ok()?;
        Some((Path::new(OsStr::from_bytes(&text[..at])), offset))
    };
    let (path, offset) = member().unwrap_or((input, 0));
    Fingerprint::of(&path.is_file().then(|| File::open(path))?.ok()?, offset)
}

fn hash_sections<Elf: FileHeader<Endian = Endianness>>(file: &File, start: u64) -> Option<u64> {
    let parts = ReadCache::new(ObjectFile(file));
    let object = parts.range(start, (&parts).len().ok()?.checked_sub(start)?);
    let header = Elf::parse(object).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, object).ok()?;
    let (mut hasher, mut buffer) = (None, [0; 16 << 10]);
    for section in sections.iter() {
        let name = sections.section_name(endian, section).unwrap_or_default();
        if name.starts_with(WHOLE_UNIT) {
            let hasher = hasher.get_or_insert_with(DefaultHasher::new);
            hasher.write(name);
            let (offset, bytes) = section.file_range(endian)?;
            for done in (0..bytes).step_by(buffer.len()) {
                let length = buffer.len().min((bytes - done) as usize);
                let piece = &mut buffer[..length];
                file.read_exact_at(piece, start.checked_add(offset)?.checked_add(done)?).ok()?;
                hasher.write(piece);
            }
        }
    }
    Some(hasher?.finish())
}

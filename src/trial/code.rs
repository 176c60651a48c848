//! What an object holds for the program: its code and data, apart from debug information and from
//! the names that nothing outside it can see.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use object::elf::SHF_ALLOC;
use object::read::elf::{ElfFile, FileHeader};
use object::{
    Endianness, FileKind, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionFlags,
    SectionIndex,
};

#[derive(Clone, PartialEq)]
pub struct Code {
    hash: u64,
    pub defined: BTreeSet<Vec<u8>>,
    /// What its code and data refer to, and it does not define.
    pub wanted: BTreeSet<Vec<u8>>,
}

impl Code {
    /// `None` unless it is an ELF file.
    pub fn of(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        match FileKind::parse(&*bytes).ok()? {
            FileKind::Elf32 => Self::of_elf::<object::elf::FileHeader32<Endianness>>(&bytes),
            _ => Self::of_elf::<object::elf::FileHeader64<Endianness>>(&bytes),
        }
    }

    fn of_elf<Header: FileHeader>(bytes: &[u8]) -> Option<Self> {
        let file = ElfFile::<Header>::parse(bytes).ok()?;
        // A section's name may be numbered, so it is known by its contents too.
        let mut contents = Vec::new();
        for section in file.sections() {
            let name = section.name_bytes().ok()?.iter().filter(|byte| !byte.is_ascii_digit());
            contents.resize(section.index().0, 0);
            contents.push(hash((
                Vec::from_iter(name),
                section.size(),
                section.align(),
                section.data().ok()?,
            )));
        }
        let of_section = |index: Option<SectionIndex>| index.and_then(|it| contents.get(it.0));
        let (mut parts, mut defined, mut wanted) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        let is_loaded = |flags| matches!(flags, SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(SHF_ALLOC));
        // The tables for unwinding follow from the code, and list functions in the order of their names' use.
        for section in file
            .sections()
            .filter(|it| is_loaded(it.flags()) && it.size() > 0 && it.name() != Ok(".eh_frame"))
        {
            let mut hasher = DefaultHasher::new();
            of_section(Some(section.index())).hash(&mut hasher);
            for (offset, relocation) in section.relocations() {
                (offset, relocation.addend(), relocation.flags()).hash(&mut hasher);
                let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
                let symbol = file.symbol_by_index(symbol).ok()?;
                match symbol.is_local() {
                    true => {
                        (of_section(symbol.section_index()), symbol.address()).hash(&mut hasher)
                    }
                    false => (symbol.name_bytes().ok()?, symbol.is_weak()).hash(&mut hasher),
                }
                wanted.extend(symbol.is_undefined().then_some(symbol.name_bytes().ok()?.to_vec()));
            }
            parts.push(hasher.finish());
        }
        for symbol in file.symbols().filter(|it| it.is_global() && !it.is_undefined()) {
            let (name, place) =
                (symbol.name_bytes().ok()?, (of_section(symbol.section_index()), symbol.address()));
            parts.push(hash((name, place, symbol.size(), symbol.scope(), symbol.is_weak())));
            defined.insert(name.into());
        }
        parts.sort_unstable();
        Some(Self { hash: hash(parts), defined, wanted })
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

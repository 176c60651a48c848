//! The `size` measure: the symbols of an ELF file as rows.

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endianness, FileKind, ReadRef};

use crate::record::{Combine, Field, Key, KeyKind, Measure, MeasureId, Writer};

/// The declaration for object files. A reader of linked files changes its `about`.
pub const SIZE: Measure = Measure {
    name: "size",
    unit: "bytes",
    about: "the bytes of functions and data in object files, before linking",
    combine: Combine::Once,
    sampling_period: 0,
    default_keys: "function",
    keys: &[
        Key::new("function", KeyKind::Symbol),
        Key::new("section", KeyKind::Text),
        Key::new("identity", KeyKind::Identity),
    ],
};

/// What one ELF file holds.
pub struct Sizes<'a> {
    /// Whether it is a program or a shared library.
    pub is_linked: bool,
    /// Whether it holds only the compiler's own form of the code, for link-time optimisation.
    pub is_slim: bool,
    /// Every symbol that has a size, by section and address.
    pub symbols: Vec<Symbol<'a>>,
}

/// A function or variable.
pub struct Symbol<'a> {
    /// Its name, mangled.
    pub name: &'a [u8],
    /// `text`, `rodata`, `data` or `bss`.
    pub section: &'static str,
    /// What it shares with its aliases, and with copies of which a link keeps one. Otherwise empty.
    pub identity: Vec<u8>,
    /// What `nm -S` prints.
    pub bytes: u64,
}

impl<'a> Sizes<'a> {
    /// Reads a file, or says what is wrong with it. `label` is a name that no other file has.
    /// Only its headers, symbols and names are read.
    pub fn read(file: impl ReadRef<'a>, label: &[u8]) -> Result<Self, String> {
        let sizes = match FileKind::parse(file) {
            Ok(FileKind::Elf32) => read::<FileHeader32<Endianness>>(file, label),
            Ok(FileKind::Elf64) => read::<FileHeader64<Endianness>>(file, label),
            _ => return Err("it is not an ELF file".into()),
        };
        sizes
            .map_err(|error| format!("it is damaged: {error}"))?
            .ok_or_else(|| "it has been stripped of its symbols".into())
    }

    /// Adds the rows to the current unit, under a measure with the keys of [`SIZE`].
    pub fn write(&self, writer: &mut Writer, size: MeasureId) {
        for symbol in &self.symbols {
            let texts = [symbol.name, symbol.section.as_bytes(), &symbol.identity];
            let fields = texts.map(|text| Field::Text(writer.text(text)));
            writer.row(size, &fields, symbol.bytes.try_into().unwrap_or(i64::MAX));
        }
    }
}

/// A symbol, with what decides its identity.
struct Placed<'a> {
    symbol: Symbol<'a>,
    /// Its section's number and its address. A common symbol has neither yet, and gets its own.
    at: (usize, u64),
    is_local: bool,
    /// Whether a link keeps one of all the definitions that have its name.
    is_copy: bool,
    /// Its section's name, if a link keeps or drops that with a COMDAT group.
    grouped_in: Option<&'a [u8]>,
}

fn read<'a, Elf: FileHeader<Endian = Endianness>>(
    file: impl ReadRef<'a>,
    label: &[u8],
) -> object::Result<Option<Sizes<'a>>> {
    let header = Elf::parse(file)?;
    let endian = header.endian()?;
    let is_linked = header.e_type(endian) != elf::ET_REL;
    let sections = header.sections(endian, file)?;
    let table = sections.symbols(endian, file, elf::SHT_SYMTAB)?;
    let has_bytes = |it: &Elf::SectionHeader| {
        class(it, endian).is_some()
            && it.sh_type(endian) != elf::SHT_NOTE
            && it.sh_size(endian).into() > 0
    };
    if table.is_empty() && (is_linked || sections.iter().any(has_bytes)) {
        return Ok(None);
    }
    let (mut placed, mut is_slim) = (Vec::new(), false);
    for (index, entry) in table.enumerate() {
        let bytes = entry.st_size(endian).into();
        if bytes == 0 {
            continue;
        }
        let name = table.symbol_name(endian, entry)?;
        let (section, at, grouped_in) = match table.symbol_section(endian, entry, index)? {
            Some(number) => {
                let section = sections.section(number)?;
                let Some(class) = class(section, endian) else { continue };
                let is_grouped = section.sh_flags(endian).contains(elf::SHF_GROUP);
                let group = is_grouped.then(|| sections.section_name(endian, section));
                (class, (number.0, entry.st_value(endian).into()), group.transpose()?)
            }
            None if name.starts_with(b"__gnu_lto_") => {
                is_slim |= name == b"__gnu_lto_slim";
                continue;
            }
            None if entry.is_common(endian) => ("bss", (0, index.0 as u64), None),
            None => continue,
        };
        placed.push(Placed {
            symbol: Symbol { name, section, identity: Vec::new(), bytes },
            at,
            is_local: entry.is_local(),
            is_copy: !is_linked
                && (entry.is_weak() || entry.is_common(endian) || grouped_in.is_some()),
            grouped_in,
        });
    }
    // Of the names for one address, the first is then the same in every file.
    placed.sort_unstable_by_key(|placed| (placed.at, placed.is_local, placed.symbol.name));
    for aliases in placed.chunk_by_mut(|a, b| a.at == b.at) {
        let identity = identity(aliases, label);
        aliases.iter_mut().for_each(|alias| alias.symbol.identity.clone_from(&identity));
    }
    let symbols = placed.into_iter().map(|placed| placed.symbol).collect();
    Ok(Some(Sizes { is_linked, is_slim, symbols }))
}

/// As `nm` sorts sections into `t`, `b`, `d` and `r`. Those that are not loaded have no class.
fn class<Section: SectionHeader>(
    section: &Section,
    endian: Section::Endian,
) -> Option<&'static str> {
    let flags = section.sh_flags(endian);
    flags.contains(elf::SHF_ALLOC).then(|| match section.sh_type(endian) {
        _ if flags.contains(elf::SHF_EXECINSTR) => "text",
        elf::SHT_NOBITS => "bss",
        _ if flags.contains(elf::SHF_WRITE) => "data",
        _ => "rodata",
    })
}

fn identity(aliases: &[Placed], label: &[u8]) -> Vec<u8> {
    let Placed { symbol: Symbol { name, .. }, is_local, is_copy, grouped_in, .. } = aliases[0];
    match grouped_in {
        // Unrelated local symbols may have one name.
        Some(section) if is_copy && is_local => [section, b" ", name].concat(),
        _ if is_copy && aliases.iter().all(|alias| alias.is_copy || alias.is_local) => name.into(),
        _ if aliases.len() == 1 => Vec::new(),
        _ => {
            let (section, address) = aliases[0].at;
            [label, format!(" {section}+{address}").as_bytes()].concat()
        }
    }
}

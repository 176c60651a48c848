//! The allocated sections of an ELF file, and the symbols in them.

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{Endianness, FileKind, ReadRef};

/// Only the file's headers, symbols and names are read.
#[derive(Default)]
pub struct Contents<'a> {
    /// Whether it is a program or a shared library.
    pub is_linked: bool,
    /// Whether it holds only the compiler's own form of the code, for link-time optimisation.
    pub is_slim: bool,
    /// Whether it has no symbols but those that it exports.
    pub is_stripped: bool,
    /// In the file's order. Each common symbol has one of its own, at the end.
    pub sections: Vec<Section<'a>>,
    /// Arm's and RISC-V's symbols that say what kind of code or data starts at an address.
    pub marks: Vec<(u64, &'a [u8])>,
    /// The first source file that it names.
    pub source: &'a [u8],
    /// What RISC-V's register `gp` holds.
    pub global_pointer: Option<u64>,
}

#[allow(missing_docs)]
#[derive(Clone, Default)]
pub struct Section<'a> {
    pub name: &'a [u8],
    pub address: u64,
    /// Where its bytes are kept until the program copies them to its address.
    pub load_address: u64,
    pub bytes: u64,
    pub alignment: u64,
    /// Where it lies in the file, unless it takes no room there.
    pub offset: Option<u64>,
    pub is_code: bool,
    pub is_writable: bool,
    pub is_thread_local: bool,
    /// Whether a link keeps or drops it with a COMDAT group.
    pub is_grouped: bool,
    /// By address, the local ones after the others.
    pub symbols: Vec<Symbol<'a>>,
}

/// A function or a variable.
#[allow(missing_docs)]
#[derive(Clone, Copy, Default)]
pub struct Symbol<'a> {
    /// Mangled.
    pub name: &'a [u8],
    pub address: u64,
    /// 0 if the file does not say, as is common in assembly.
    pub bytes: u64,
    pub is_code: bool,
    pub is_thumb: bool,
    pub is_local: bool,
    /// Whether another definition of its name may take its place.
    pub is_weak: bool,
    /// The source file of a local one.
    pub file: &'a [u8],
}

impl<'a> Contents<'a> {
    /// Reads a file, or says what is wrong with it.
    pub fn read(file: impl ReadRef<'a>) -> Result<Self, String> {
        let contents = match FileKind::parse(file) {
            Ok(FileKind::Elf32) => read::<FileHeader32<Endianness>>(file),
            Ok(FileKind::Elf64) => read::<FileHeader64<Endianness>>(file),
            _ => return Err("it is not an ELF file".into()),
        };
        let contents = contents.map_err(|error| format!("it is damaged: {error}"))?;
        let (sections, length) = (&contents.sections, file.len().unwrap_or(0));
        let is_sound = |it: &Section| {
            [it.address, it.load_address].iter().all(|at| at.checked_add(it.bytes).is_some())
                && it.bytes < 1 << 56
                && it.offset.is_none_or(|at| it.bytes == 0 || at.saturating_add(it.bytes) <= length)
        };
        let is_kept = |it: &Section| it.offset.is_some() && it.bytes > 0;
        if !sections.iter().all(is_sound) {
            Err("it is damaged: a section lies outside it".into())
        } else if sections.iter().any(|it| it.is_code && it.bytes > 0 && it.offset.is_none())
            && !sections.iter().any(|it| is_kept(it) && !it.name.starts_with(b".note"))
        {
            Err("it holds only the debug information of a program; read the program".into())
        } else if contents.is_linked && sections.is_empty() {
            Err("it has been stripped of its sections".into())
        } else {
            Ok(contents)
        }
    }
}

fn read<'a, Elf: FileHeader<Endian = Endianness>>(
    file: impl ReadRef<'a>,
) -> object::Result<Contents<'a>> {
    let header = Elf::parse(file)?;
    let endian = header.endian()?;
    let is_linked = header.e_type(endian) != elf::ET_REL;
    let (headers, segments) =
        (header.sections(endian, file)?, header.program_headers(endian, file)?);
    let (mut contents, mut places) = (Contents { is_linked, ..Contents::default() }, Vec::new());
    for it in headers.iter() {
        let (flags, address) = (it.sh_flags(endian), it.sh_addr(endian).into());
        places.push(flags.contains(elf::SHF_ALLOC).then_some(contents.sections.len()));
        if !flags.contains(elf::SHF_ALLOC) {
            continue;
        }
        let offset = (it.sh_type(endian) != elf::SHT_NOBITS).then(|| it.sh_offset(endian).into());
        // Overlays share their addresses, so it is the place in the file that tells the segment.
        let loaded_at = |segment: &Elf::ProgramHeader| {
            let (start, bytes) = segment.file_range(endian);
            let into = offset?.checked_sub(start).filter(|&into| into < bytes)?;
            (segment.p_type(endian) == elf::PT_LOAD)
                .then(|| into.wrapping_add(segment.p_paddr(endian).into()))
        };
        contents.sections.push(Section {
            name: headers.section_name(endian, it)?,
            address,
            load_address: segments.iter().find_map(loaded_at).unwrap_or(address),
            bytes: it.sh_size(endian).into(),
            alignment: it.sh_addralign(endian).into(),
            offset,
            is_code: flags.contains(elf::SHF_EXECINSTR),
            is_writable: flags.contains(elf::SHF_WRITE),
            is_thread_local: flags.contains(elf::SHF_TLS),
            is_grouped: flags.contains(elf::SHF_GROUP),
            symbols: Vec::new(),
        });
    }
    let mut table = headers.symbols(endian, file, elf::SHT_SYMTAB)?;
    if table.is_empty() {
        (contents.is_stripped, table) = (true, headers.symbols(endian, file, elf::SHT_DYNSYM)?);
    }
    // One read is much faster than one for each name.
    let names = headers.section(table.string_section()).and_then(|it| it.data(endian, file));
    let names = object::StringTable::<&[u8]>::new(names.unwrap_or_default());
    let thread_start = contents.sections.iter().find(|it| it.is_thread_local).map(|it| it.address);
    let (is_arm, mut source) = (header.e_machine(endian) == elf::EM_ARM, &b""[..]);
    for (index, entry) in table.enumerate().skip(1) {
        let (name, kind) = (entry.name(endian, names)?, entry.st_type());
        let (value, bytes): (u64, u64) =
            (entry.st_value(endian).into(), entry.st_size(endian).into());
        let is_function = [elf::STT_FUNC, elf::STT_GNU_IFUNC].contains(&kind);
        let is_thumb = is_arm && is_function && value & 1 == 1;
        let (is_local, is_weak) = (entry.is_local(), entry.is_weak());
        let mut symbol = Symbol { name, bytes, is_thumb, is_local, is_weak, ..Symbol::default() };
        let number = table.symbol_section(endian, entry, index)?;
        match (name, number.and_then(|it| *places.get(it.0)?)) {
            _ if kind == elf::STT_FILE => {
                source = name;
                contents.source = if contents.source.is_empty() { name } else { contents.source };
            }
            (b"__gnu_lto_slim", _) => contents.is_slim = true,
            (b"__gnu_lto_v1", _) => {}
            (b"__global_pointer$", _) => contents.global_pointer = Some(value),
            ([b'$', b'a' | b'd' | b't' | b'x', ..], Some(_)) if is_local && bytes == 0 => {
                contents.marks.push((value, name))
            }
            (_, Some(place)) => {
                let section = &mut contents.sections[place];
                let start = thread_start.filter(|_| kind == elf::STT_TLS).unwrap_or(0);
                symbol.address = start.wrapping_add(value - u64::from(is_thumb));
                symbol.is_code = is_function || kind == elf::STT_NOTYPE && section.is_code;
                symbol.file = if is_local { source } else { b"" };
                let is_variable = kind == elf::STT_OBJECT && !name.starts_with(b"_");
                let is_label = !is_linked || is_variable || symbol.is_code && !is_boundary(name);
                if bytes > 0 || is_function || !is_local && is_label {
                    section.symbols.push(symbol);
                }
            }
            // Each CPU may have kinds of common symbol of its own, for large or small ones.
            _ if number.is_none()
                && bytes > 0
                && !entry.is_undefined(endian)
                && !entry.is_absolute(endian) =>
            {
                let symbols = vec![Symbol { is_weak: true, ..symbol }];
                contents.sections.push(Section {
                    bytes,
                    is_writable: true,
                    symbols,
                    ..Section::default()
                });
            }
            _ => {}
        }
    }
    for section in &mut contents.sections {
        // Of the names for one address, the first is then the same in every file.
        section.symbols.sort_unstable_by_key(|it| (it.address, it.is_local, it.name));
    }
    Ok(contents)
}

/// Whether a linker script is likely to have given this name to a place, as `_etext` or `__fini_end`.
fn is_boundary(name: &[u8]) -> bool {
    let has = |word: &[u8]| name.split(|&byte| byte == b'_').any(|it| it == word);
    name != b"_start"
        && (has(b"start")
            || has(b"end")
            || matches!(name, [b'_', b's' | b'e', ..] | b"etext" | b"__etext"))
}

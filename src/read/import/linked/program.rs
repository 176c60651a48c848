//! A linked program as it lies in memory: its bytes, its functions, and its pointers.

use std::ops::Range;

use bstr::ByteSlice;
use dropstat::measure::size::{Contents, LINKING, Section, UNWINDING};
use foldhash::HashMap;
use object::{
    Architecture, Object, ObjectKind, ObjectSymbol, ObjectSymbolTable, ReadRef, RelocationFlags,
    RelocationTarget, elf,
};

use super::layout::{Layout, Piece};

#[derive(Clone, Copy, PartialEq)]
pub enum Cpu {
    Arm,
    Aarch64,
    RiscV,
    X86,
}

/// A word that the dynamic linker fills in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot<'a> {
    Address(u64),
    /// With a function of another file.
    Import(&'a [u8]),
    /// With the function that the one at this address chooses for the CPU.
    Choice(u64),
}

impl Slot<'_> {
    pub fn address(self) -> Option<u64> {
        if let Self::Address(address) = self { Some(address) } else { None }
    }
}

pub struct Program<'a> {
    pub layout: &'a Layout<'a>,
    pub cpu: Cpu,
    pub word_bytes: u8,
    pub entry: u64,
    pub starts_in_thumb: bool,
    /// Whether it may be loaded anywhere, so that no plain number in it is an address.
    pub is_movable: bool,
    pub global_pointer: Option<u64>,
    /// By address.
    marks: Vec<(u64, &'a [u8])>,
    /// By section.
    bytes: Vec<&'a [u8]>,
    by_address: Vec<(u64, usize)>,
    slots: HashMap<u64, Slot<'a>>,
}

impl<'a> Program<'a> {
    /// The error says why its code cannot be followed.
    pub fn new<'f: 'a>(
        file: impl ReadRef<'f>,
        contents: &Contents<'a>,
        layout: &'a Layout<'a>,
    ) -> Result<Self, String> {
        let elf = object::File::parse(file).map_err(|error| error.to_string())?;
        let cpu = match elf.architecture() {
            _ if contents.is_stripped => {
                return Err("the program has been stripped of its symbols".into());
            }
            _ if !elf.is_little_endian() => None,
            Architecture::Arm => Some(Cpu::Arm),
            Architecture::Aarch64 => Some(Cpu::Aarch64),
            Architecture::Riscv32 | Architecture::Riscv64 => Some(Cpu::RiscV),
            Architecture::X86_64 => Some(Cpu::X86),
            _ => None,
        };
        let bytes = |it: &Section| {
            it.offset.and_then(|at| file.read_bytes_at(at, it.bytes).ok()).unwrap_or_default()
        };
        let is_in_memory = |it: &(usize, &Piece)| !layout.sections[it.1.section].is_thread_local;
        let mut program = Self {
            layout,
            cpu: cpu.ok_or(
                "only code for little-endian Arm, AArch64, RISC-V and x86-64 can be followed",
            )?,
            word_bytes: if elf.is_64() { 8 } else { 4 },
            entry: elf.entry() & !u64::from(cpu == Some(Cpu::Arm)),
            starts_in_thumb: elf.entry() & 1 == 1,
            is_movable: elf.kind() == ObjectKind::Dynamic,
            global_pointer: contents.global_pointer,
            marks: contents.marks.clone(),
            bytes: layout.sections.iter().map(bytes).collect(),
            by_address: layout
                .pieces
                .iter()
                .enumerate()
                .filter(is_in_memory)
                .map(|it| (it.1.range.start, it.0))
                .collect(),
            slots: HashMap::default(),
        };
        program.marks.sort_unstable();
        program.by_address.sort_unstable();
        let is_code = |it: &&(u64, usize)| layout.sections[layout.pieces[it.1].section].is_code;
        let code = Vec::from_iter(program.by_address.iter().filter(is_code));
        if code.windows(2).any(|it| layout.pieces[it[0].1].range.end > it[1].0) {
            return Err(
                "the program's code has overlays, so an address does not tell a function".into()
            );
        }
        program.read_slots(&elf);
        Ok(program)
    }

    fn read_slots<'f: 'a, R: ReadRef<'f>>(&mut self, elf: &object::File<'f, R>) {
        const CHOICES: [elf::RelocationType; 4] = [
            elf::R_X86_64_IRELATIVE,
            elf::R_AARCH64_IRELATIVE,
            elf::R_ARM_IRELATIVE,
            elf::R_RISCV_IRELATIVE,
        ];
        let (symbols, choice) = (
            elf.dynamic_symbol_table(),
            CHOICES[[Cpu::X86, Cpu::Aarch64, Cpu::Arm, Cpu::RiscV]
                .iter()
                .take_while(|&&it| it != self.cpu)
                .count()],
        );
        for (place, relocation) in elf.dynamic_relocations().into_iter().flatten() {
            let stored =
                self.number(place, self.word_bytes).filter(|_| relocation.has_implicit_addend());
            let addend = stored.unwrap_or(relocation.addend() as u64);
            let symbol = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    symbols.as_ref().and_then(|it| it.symbol_by_index(index).ok())
                }
                _ => None,
            };
            self.slots.insert(
                place,
                match (symbol, relocation.flags()) {
                    (Some(symbol), _) if symbol.is_undefined() => {
                        Slot::Import(symbol.name_bytes().unwrap_or_default())
                    }
                    (Some(symbol), _) => {
                        Slot::Address(symbol.address().wrapping_add(relocation.addend() as u64))
                    }
                    (None, RelocationFlags::Elf { r_type }) if r_type == choice => {
                        Slot::Choice(addend)
                    }
                    (None, _) => Slot::Address(addend),
                },
            );
        }
        // A static program applies these itself, and no dynamic section lists them.
        let tables = self.layout.sections.iter().filter(|it| {
            it.name.starts_with(b".rel") && it.name.ends_with(b"plt") && symbols.is_none()
        });
        let word = u64::from(self.word_bytes);
        for table in tables {
            let has_addends = table.name.starts_with(b".rela");
            for entry in (table.address..table.address + table.bytes)
                .step_by(usize::from(self.word_bytes) * (2 + usize::from(has_addends)))
            {
                let place = self.number(entry, self.word_bytes).unwrap_or(0);
                let chooser = self
                    .number(if has_addends { entry + 2 * word } else { place }, self.word_bytes);
                self.slots.extend(chooser.map(|it| (place, Slot::Choice(it))));
            }
        }
    }

    pub fn piece_at(&self, address: u64) -> Option<usize> {
        let (_, piece) = self.by_address
            [self.by_address.partition_point(|it| it.0 <= address).checked_sub(1)?];
        self.layout.pieces[piece].range.contains(&address).then_some(piece)
    }

    pub fn piece(&self, address: u64) -> Option<&'a Piece<'a>> {
        Some(&self.layout.pieces[self.piece_at(address)?])
    }

    /// From an address to the end of its section.
    pub fn bytes_from(&self, address: u64) -> Option<&'a [u8]> {
        let section = self.piece(address)?.section;
        self.bytes[section].get((address - self.layout.sections[section].address) as usize..)
    }

    pub fn number(&self, address: u64, bytes: u8) -> Option<u64> {
        let bytes = self.bytes_from(address)?.get(..bytes.into())?;
        Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// What a word holds once the program has started, unless it has been written since.
    pub fn word(&self, address: u64) -> Option<Slot<'a>> {
        self.slots
            .get(&address)
            .copied()
            .or_else(|| self.number(address, self.word_bytes).map(Slot::Address))
    }

    /// Whether the program cannot change what lies there.
    pub fn is_constant(&self, address: u64) -> bool {
        self.piece(address).is_some_and(|piece| {
            let section = &self.layout.sections[piece.section];
            let is_sealed = |name: &[u8]| {
                [".data.rel.ro", ".got", ".igot", ".rodata", ".srodata"]
                    .iter()
                    .any(|it| name.starts_with(it.as_bytes()))
                    || name.ends_with(b"init_array")
                    || name == b".fini_array"
            };
            let holds_code = piece.aliases.iter().any(|it| it.is_code);
            !section.is_writable
                || holds_code
                || is_sealed(piece.input.map_or(section.name, |it| it.name))
                || is_sealed(section.name)
        })
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.piece(address).is_some_and(|piece| match piece.aliases {
            [] => {
                let is_data = piece.input.is_some_and(|it| it.name.starts_with(b".rodata"))
                    || self.mark(address).0.starts_with(b"$d");
                self.layout.sections[piece.section].is_code && !is_data
            }
            aliases => aliases.iter().any(|it| it.is_code),
        })
    }

    /// As that of the functions whose symbols a link has discarded.
    pub fn is_unnamed_code(&self, address: u64) -> bool {
        self.is_code(address) && self.piece(address).is_some_and(|it| it.aliases.is_empty())
    }

    /// The address that a register's value stands for.
    pub fn address(&self, value: i64) -> u64 {
        value as u64 & u64::MAX >> (64 - 8 * self.word_bytes)
    }

    /// Whether the word at this place can be an address.
    pub fn may_point(&self, place: u64) -> bool {
        !self.is_movable || self.slots.contains_key(&place)
    }

    /// The whole of the named constant that an address is in.
    pub fn table_at(&self, address: u64) -> Option<Range<u64>> {
        let piece = self.piece(address).filter(|it| {
            !it.aliases.is_empty() && !self.is_code(address) && self.is_constant(address)
        })?;
        // A section of the program's own gathers one table from many objects.
        let section = &self.layout.sections[piece.section];
        let is_usual = section.is_code
            || [".rodata", ".srodata", ".data", ".sdata"]
                .iter()
                .any(|it| section.name.starts_with(it.as_bytes()));
        Some(if is_usual {
            piece.range.clone()
        } else {
            section.address..section.address + section.bytes
        })
    }

    /// The function that starts at an address, which may have Thumb's bit.
    pub fn function_at(&self, address: u64) -> Option<&'a Piece<'a>> {
        let address = self.plain(address);
        self.piece(address).filter(|it| {
            it.aliases.first().is_some_and(|it| it.address == address)
                && it.aliases.iter().any(|it| it.is_code)
        })
    }

    pub fn plain(&self, address: u64) -> u64 {
        address & !u64::from(self.cpu == Cpu::Arm)
    }

    /// The latest mark at or before an address: `$a`, `$t`, `$d` or `$x`. With where the next one is.
    pub fn mark(&self, address: u64) -> (&'a [u8], u64) {
        let next = self.marks.partition_point(|it| it.0 <= address);
        let start = self.piece(address).map_or(0, |it| self.layout.sections[it.section].address);
        let latest = next.checked_sub(1).map(|it| self.marks[it]).filter(|it| it.0 >= start);
        (latest.map_or(&[], |it| it.1), self.marks.get(next).map_or(u64::MAX, |it| it.0))
    }

    /// Whether it has RISC-V's short pushes, which look like other instructions.
    pub fn has_short_pushes(&self) -> bool {
        self.cpu == Cpu::RiscV && self.marks.iter().any(|it| it.1.contains_str("zcmp"))
    }

    pub fn words(&self, range: &Range<u64>) -> impl Iterator<Item = u64> + use<> {
        let bytes = self.word_bytes;
        (range.start.next_multiple_of(bytes.into())..range.end.saturating_sub((bytes - 1).into()))
            .step_by(bytes.into())
    }

    /// Each word of data that holds an address, with that address.
    pub fn pointers(&self) -> impl Iterator<Item = (u64, u64)> {
        let is_data = |it: &&Piece| {
            !it.aliases.iter().any(|it| it.is_code)
                && !self.bytes[it.section].is_empty()
                && ![UNWINDING, LINKING, "[strings]", "[code]"]
                    .iter()
                    .any(|name| it.name == name.as_bytes())
                && !it.name.ends_with(b".strings")
        };
        self.layout.pieces.iter().filter(is_data).flat_map(|it| self.words(&it.range)).filter_map(
            |place| {
                let Slot::Address(target) = self.word(place)? else { return None };
                // Any number may look like an address, but seldom like the start of something.
                let is_start = |it: &Piece| {
                    it.range.start == self.plain(target)
                        || it.aliases.is_empty() && !self.is_code(target)
                };
                let is_pointer = self.slots.contains_key(&place)
                    || !self.is_movable && target != 0 && is_start(self.piece(target)?);
                is_pointer.then_some((place, target))
            },
        )
    }
}

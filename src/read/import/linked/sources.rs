//! The inlined functions and source files behind each byte of code, from DWARF.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dropstat::record::Interner;
use gimli::{AttributeValue, EndianSlice, RunTimeEndian, SectionId, constants as dw};
use object::{Object, ObjectSection, ReadRef};

use super::super::build_folder::without_dots;

type Slice<'a> = EndianSlice<'a, RunTimeEndian>;
type Unit<'a> = gimli::Unit<Slice<'a>>;
type Entry<'a, 'u> = gimli::DebuggingInformationEntry<'u, 'u, Slice<'a>>;

/// Entries could refer to each other in a circle.
const MAX_REFERENCES: usize = 8;

/// Chains of names. Each is its place in `links` and one more, and 0 is the empty one.
#[derive(Default)]
pub struct Sources {
    /// Each has the chain around it, and its name.
    pub links: Vec<(u32, Vec<u8>)>,
    /// Sorted and apart, each with its chain of inlined functions and that of their files.
    pub spans: Vec<(Range<u64>, [u32; 2])>,
    known: Interner<(u32, Vec<u8>)>,
}

pub struct Setting<'a> {
    /// The length of the function at an address. What a link discards keeps its DWARF, near 0.
    pub function_at: &'a dyn Fn(u64) -> Option<u64>,
    pub name_file: &'a dyn Fn(&Path) -> Vec<u8>,
}

impl Sources {
    /// A file with no DWARF has none.
    pub fn read<'a>(file: impl ReadRef<'a>, setting: &Setting) -> Result<Self, String> {
        let file = object::File::parse(file).map_err(|error| error.to_string())?;
        let load = |id: SectionId| match file.section_by_name(id.name()) {
            Some(_)
                if matches!(
                    id,
                    SectionId::DebugLoc
                        | SectionId::DebugLocLists
                        | SectionId::DebugMacro
                        | SectionId::DebugMacinfo
                        | SectionId::DebugTypes
                ) =>
            {
                Ok(Cow::default())
            }
            section => section.map_or(Ok(Cow::default()), |it| it.uncompressed_data()),
        };
        let sections = gimli::DwarfSections::load(load).map_err(|error| error.to_string())?;
        let endian =
            if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let dwarf = sections.borrow(|section| EndianSlice::new(section, endian));
        let mut reader = Reader {
            dwarf: &dwarf,
            setting,
            headers: Vec::new(),
            others: HashMap::new(),
            sources: Self::default(),
        };
        reader.read().map_err(|error| format!("its debug information is damaged: {error}"))?;
        let (mut sources, mut end) = (reader.sources, 0);
        // Copies that a link has folded into one all claim its bytes.
        sources.spans.sort_by_key(|span| span.0.start);
        sources.spans.retain_mut(|(range, _)| {
            range.start = range.start.max(end);
            end = end.max(range.end);
            !range.is_empty()
        });
        Ok(sources)
    }

    fn link(&mut self, outer: u32, name: Vec<u8>) -> u32 {
        let link = (outer, name);
        let (place, is_new) = self.known.intern(&link);
        self.links.extend(is_new.then_some(link));
        place + 1
    }

    /// Code that is inlined within one file is in that file once.
    fn link_file(&mut self, outer: u32, name: &[u8]) -> u32 {
        let is_same = outer.checked_sub(1).is_some_and(|it| self.links[it as usize].1 == name);
        if is_same || name.is_empty() { outer } else { self.link(outer, name.into()) }
    }
}

struct Reader<'a, 'd> {
    dwarf: &'d gimli::Dwarf<Slice<'a>>,
    setting: &'d Setting<'d>,
    headers: Vec<gimli::UnitHeader<Slice<'a>>>,
    /// The units that others refer to, as they do after link-time optimisation.
    others: HashMap<usize, Unit<'a>>,
    sources: Sources,
}

impl<'a> Reader<'a, '_> {
    fn read(&mut self) -> gimli::Result<()> {
        let mut headers = self.dwarf.units();
        while let Some(header) = headers.next()? {
            self.headers.push(header);
        }
        for place in 0..self.headers.len() {
            let unit = self.dwarf.unit(self.headers[place])?;
            let mut files = Files { unit: &unit, names: HashMap::new() };
            let inlined = self.inlined(&mut files)?;
            self.add_lines(&mut files, &inlined)?;
        }
        Ok(())
    }

    /// Where the chains change, in order.
    fn inlined(&mut self, files: &mut Files<'a, '_>) -> gimli::Result<Vec<(u64, [u32; 2])>> {
        let (unit, mut ranges, mut depth) = (files.unit, Vec::new(), 0);
        // Each has its depth, and its chains unless it is discarded.
        let mut around = Vec::<(isize, Option<[u32; 2]>)>::new();
        let mut entries = unit.entries();
        while let Some((step, entry)) = entries.next_dfs()? {
            depth += step;
            while around.pop_if(|it| it.0 >= depth).is_some() {}
            let outer = around.last().and_then(|it| it.1);
            if entry.tag() == dw::DW_TAG_subprogram {
                let first = self.dwarf.die_ranges(unit, entry)?.next()?;
                around.push((
                    depth,
                    first.filter(|it| self.is_kept(it.begin..it.end)).map(|_| [0; 2]),
                ));
            } else if let Some([function, file]) =
                outer.filter(|_| entry.tag() == dw::DW_TAG_inlined_subroutine)
            {
                let caller = match entry.attr_value(dw::DW_AT_call_file)? {
                    Some(AttributeValue::FileIndex(index)) => files.name(self, index)?,
                    _ => &[],
                };
                let name = self.name(unit, entry, MAX_REFERENCES)?;
                let chains =
                    [self.sources.link(function, name), self.sources.link_file(file, caller)];
                around.push((depth, Some(chains)));
                let mut own = self.dwarf.die_ranges(unit, entry)?;
                while let Some(range) = own.next()? {
                    ranges.push((range.begin, depth, range.end, chains));
                }
            }
        }
        ranges.sort_unstable();
        let (mut changes, mut open) = (Vec::new(), Vec::<(u64, [u32; 2])>::new());
        for (start, _, end, chains) in ranges.into_iter().chain([(u64::MAX, 0, u64::MAX, [0; 2])]) {
            while let Some((end, _)) = open.pop_if(|it| it.0 <= start) {
                changes.push((end, open.last().map_or([0; 2], |it| it.1)));
            }
            open.push((open.last().map_or(end, |outer| end.min(outer.0)).max(start), chains));
            changes.push((start, chains));
        }
        Ok(changes)
    }

    fn add_lines(
        &mut self,
        files: &mut Files<'a, '_>,
        inlined: &[(u64, [u32; 2])],
    ) -> gimli::Result<()> {
        let Some(program) = files.unit.line_program.clone() else { return Ok(()) };
        let (mut rows, mut sequence) = (program.rows(), Vec::<(u64, u64)>::new());
        while let Some((_, row)) = rows.next_row()? {
            if row.end_sequence() || sequence.last().is_none_or(|it| it.1 != row.file_index()) {
                sequence.push((row.address(), row.file_index()));
            }
            if !row.end_sequence() {
                continue;
            }
            let is_kept = self.is_kept(sequence[0].0..row.address());
            for pair in sequence.windows(2).filter(|_| is_kept) {
                let ((mut at, index), end) = (pair[0], pair[1].0);
                let name = files.name(self, index)?;
                while at < end {
                    let next = inlined.partition_point(|change| change.0 <= at);
                    let [function, file] = next.checked_sub(1).map_or([0; 2], |it| inlined[it].1);
                    let until = inlined.get(next).map_or(end, |it| it.0.min(end));
                    let chains = [function, self.sources.link_file(file, name)];
                    self.sources.spans.push((at..until, chains));
                    at = until;
                }
            }
            sequence.clear();
        }
        Ok(())
    }

    fn is_kept(&self, range: Range<u64>) -> bool {
        // lld marks what it discards with 1.
        range.start > 1 || (self.setting.function_at)(range.start).is_some_and(|it| it == range.end)
    }

    /// Mangled, if it has such a name.
    fn name(
        &mut self,
        unit: &Unit<'a>,
        entry: &Entry<'a, '_>,
        steps: usize,
    ) -> gimli::Result<Vec<u8>> {
        let first = |names: &[gimli::DwAt]| {
            names.iter().find_map(|&it| entry.attr_value(it).transpose()).transpose()
        };
        let text = |dwarf: &gimli::Dwarf<_>, value| {
            dwarf.attr_string(unit, value).map(|it: Slice| it.slice().to_vec()).unwrap_or_default()
        };
        if let Some(name) = first(&[dw::DW_AT_linkage_name, dw::DW_AT_MIPS_linkage_name])? {
            return Ok(text(self.dwarf, name));
        }
        let further = match first(&[dw::DW_AT_abstract_origin, dw::DW_AT_specification])?
            .filter(|_| steps > 0)
        {
            Some(AttributeValue::UnitRef(offset)) => {
                self.name(unit, &unit.entry(offset)?, steps - 1)?
            }
            Some(AttributeValue::DebugInfoRef(offset)) => {
                self.name_in_other_unit(offset, steps - 1)?
            }
            _ => Vec::new(),
        };
        let own = first(&[dw::DW_AT_name])?.filter(|_| further.is_empty());
        Ok(own.map_or(further, |name| text(self.dwarf, name)))
    }

    fn name_in_other_unit(
        &mut self,
        offset: gimli::DebugInfoOffset,
        steps: usize,
    ) -> gimli::Result<Vec<u8>> {
        let place =
            self.headers.partition_point(|it| it.offset() <= offset.into()).saturating_sub(1);
        let Some(offset) = offset.to_unit_offset(&self.headers[place]) else {
            return Ok(Vec::new());
        };
        let unit =
            self.others.remove(&place).map_or_else(|| self.dwarf.unit(self.headers[place]), Ok)?;
        let name = self.name(&unit, &unit.entry(offset)?, steps);
        self.others.insert(place, unit);
        name
    }
}

/// The names of a unit's files, by their numbers.
struct Files<'a, 'u> {
    unit: &'u Unit<'a>,
    names: HashMap<u64, Vec<u8>>,
}

impl<'a> Files<'a, '_> {
    fn name(&mut self, reader: &Reader<'a, '_>, index: u64) -> gimli::Result<&[u8]> {
        let header = self
            .unit
            .line_program
            .as_ref()
            .map(|it| it.header())
            .filter(|_| !self.names.contains_key(&index));
        if let Some((header, file)) = header.and_then(|it| Some((it, it.file(index)?))) {
            let mut path =
                PathBuf::from(OsStr::from_bytes(self.unit.comp_dir.map_or(&[], |it| it.slice())));
            let folder = file.directory(header).filter(|_| file.directory_index() > 0);
            for part in folder.into_iter().chain([file.path_name()]) {
                path.push(OsStr::from_bytes(
                    reader.dwarf.attr_string(self.unit, part).map_or(&[], |it| it.slice()),
                ));
            }
            self.names.insert(index, (reader.setting.name_file)(&without_dots(&path)));
        }
        Ok(self.names.entry(index).or_default())
    }
}

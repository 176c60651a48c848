//! What a program would have held, from the map of a link that failed, and from its objects.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use dropstat::measure::size::{Contents, Section, Symbol};

use super::map::{self, Input, Map};
use crate::read::import::archive;

/// By the names that the map gives them.
pub struct Objects<'a>(HashMap<&'a [u8], Vec<u8>>);

impl<'a> Objects<'a> {
    /// Those that are still there. Their paths start from `folder`.
    pub fn read(map: &Map<'a>, folder: &Path) -> Self {
        let mut wanted = HashMap::<_, HashMap<_, _>>::new();
        for input in map.sections.iter().flat_map(|it| &it.inputs) {
            let (library, object) = input.library_and_object();
            let holder = if library.is_empty() { object } else { library };
            wanted.entry(holder).or_default().insert(object, input.file);
        }
        let mut objects = HashMap::new();
        for (holder, members) in wanted {
            let path = folder.join(OsStr::from_bytes(holder));
            let Some(Ok(file)) = path.is_file().then(|| fs::read(&path)) else { continue };
            let mut add = |name: &[u8], data: &[u8]| {
                objects.extend(members.get(name).map(|&file| (file, data.into())));
                Ok(())
            };
            // The map's own symbols stand in for those of an object that cannot be read.
            let _ = match archive::starts_archive(&file) {
                true => archive::for_each_member(&file, path.parent(), &mut add),
                false => add(holder, &file),
            };
        }
        Self(objects)
    }

    /// Gives each section that has an address in the program the symbols of its inputs.
    pub fn add_symbols(&'a self, map: &'a Map<'a>, sections: &mut [Section<'a>]) {
        let read =
            self.0.iter().filter_map(|(&name, file)| Some((name, Contents::read(&file[..]).ok()?)));
        let objects: Vec<_> = read.collect();
        let of_object = |(file, object): &'_ (&'a [u8], Contents<'a>)| {
            Vec::from_iter(object.sections.iter().map(|it| ((*file, it.name), it.clone())))
        };
        let originals: HashMap<_, _> = objects.iter().flat_map(of_object).collect();
        for section in sections {
            let listed = map
                .sections
                .iter()
                .find(|it| (it.name, it.address) == (section.name, section.address));
            for input in listed.iter().flat_map(|it| &it.inputs) {
                let Some(original) = originals.get(&(input.file, input.name)) else {
                    section.symbols.extend(symbols_by_name(input));
                    continue;
                };
                // A link may have shortened the code, and then only a lone symbol's place is known.
                let is_as_made = original.bytes == input.bytes;
                let moved = |it: &Symbol<'a>| Symbol { address: input.address + it.address, ..*it };
                match &original.symbols[..] {
                    all if is_as_made => section.symbols.extend(all.iter().map(moved)),
                    [only] => section.symbols.push(Symbol { bytes: input.bytes, ..moved(only) }),
                    _ => section.symbols.extend(symbols_by_name(input)),
                }
            }
            section.symbols.sort_by_key(|it| (it.address, it.is_local));
            section.symbols.dedup_by_key(|it| (it.address, it.name));
        }
    }
}

/// The allocated sections, without their symbols.
pub fn sections<'a>(map: &Map<'a>) -> Vec<Section<'a>> {
    let is_for_tools = |it: &map::Section| {
        let starts =
            [".debug", ".comment", ".stab", ".note", ".gnu.", ".symtab", ".strtab", ".shstrtab"];
        starts.iter().any(|start| it.name.starts_with(start.as_bytes()))
            || it.name.ends_with(b".attributes")
    };
    let mut listed = Vec::from_iter(map.sections.iter().filter(|it| it.bytes > 0));
    listed.retain(|it| {
        it.address.max(it.load_address).checked_add(it.bytes).is_some() && it.bytes < 1 << 56
    });
    // All that is not allocated is at 0, where flash may also start.
    let first = listed.iter().find(|it| it.address == 0 && !is_for_tools(it)).map(|it| it.name);
    listed.retain(|it| it.address != 0 || Some(it.name) == first);
    let describe = |(place, section): (usize, &&map::Section<'a>)| {
        let is_zeroed = |name: &[u8]| {
            [&b"bss"[..], b"noinit", b"COMMON"]
                .iter()
                .any(|it| memchr::memmem::find(name, it).is_some())
        };
        let takes_no_room = section.inputs.iter().all(|it| is_zeroed(it.name))
            || listed.get(place + 1).is_some_and(|next| next.load_address == section.load_address);
        Section {
            name: section.name,
            address: section.address,
            load_address: section.load_address,
            bytes: section.bytes,
            offset: (!takes_no_room).then_some(0),
            is_code: section.inputs.iter().any(|it| it.name.starts_with(b".text")),
            is_writable: takes_no_room || section.load_address != section.address,
            alignment: 4,
            ..Section::default()
        }
    };
    listed.iter().enumerate().map(describe).collect()
}

/// A map lists the global symbols, and `-ffunction-sections` names a section after its own.
fn symbols_by_name<'a>(input: &Input<'a>) -> Vec<Symbol<'a>> {
    let starts = [
        ".text.startup.",
        ".text.unlikely.",
        ".text.",
        ".data.rel.ro.",
        ".data.",
        ".bss.",
        ".rodata.",
    ];
    let own = starts.iter().find_map(|start| input.name.strip_prefix(start.as_bytes()));
    let is_kind = |name: &[u8]| {
        matches!(name, b"startup" | b"unlikely" | [b'c', b's', b't', b'0'..=b'9', ..])
            || memchr::memmem::find(input.name, b".str").is_some()
    };
    let own = own
        .filter(|name| input.symbols.len() <= 1 && !is_kind(name))
        .map(|name| vec![(input.address, name)]);
    let symbol = |&(address, name)| Symbol {
        name,
        address,
        is_code: input.name.starts_with(b".text"),
        ..Symbol::default()
    };
    own.as_ref().unwrap_or(&input.symbols).iter().map(symbol).collect()
}

//! The maps of GNU ld and gold. Their headings are translated, so only the layout is relied on.

use bstr::ByteSlice;

use super::{Input, Map, Region, Section, number, word};

/// It ends the list of regions. gold has none.
pub const DEFAULT_REGION: &str = "\n*default*";

pub fn read<'a>(
    mut lines: impl Iterator<Item = (u64, &'a [u8])>,
    has_regions: bool,
    map: &mut Map<'a>,
) -> Result<(), (u64, &'static str)> {
    if has_regions {
        read_start(
            lines.by_ref().map(|it| it.1).take_while(|it| !it.starts_with(b"*default*")),
            map,
        );
    }
    // A long name stands on a line of its own.
    let (mut waiting, mut last, mut is_whole) = (None, 0, !has_regions);
    for (place, line) in lines {
        (last, is_whole) = (place, is_whole || line.starts_with(b"OUTPUT("));
        let depth = line.len() - line.trim_ascii_start().len();
        let (start, figures) = line.split_at(line.find(" 0x").unwrap_or(line.len()));
        let own = (depth < 2).then(|| (depth, start.trim_ascii()));
        let name = own.or(waiting.take());
        let Some((address, rest)) = hexadecimal(figures) else {
            waiting = own.filter(|_| figures.is_empty());
            continue;
        };
        waiting = None;
        let inputs = map.sections.last_mut().map(|it| &mut it.inputs);
        match (name, hexadecimal(rest), inputs) {
            (Some((0, name)), Some((bytes, rest)), _) => {
                let loaded = rest.find("0x").and_then(|at| hexadecimal(&rest[at..]));
                let load_address = loaded.map_or(address, |it| it.0);
                map.sections.push(Section {
                    name,
                    address,
                    load_address,
                    bytes,
                    inputs: Vec::new(),
                });
            }
            (Some((_, b"*fill*" | b"** fill" | b"** zero fill")), ..) => {}
            (name, Some((bytes, file)), Some(inputs)) => {
                // A linker script's LONG and BYTE have no name of their own.
                let name = name.map(|it| it.1).filter(|it| !it.contains(&b'(')).unwrap_or_default();
                let is_made = name.is_empty() || file.trim_ascii() == b"linker stubs";
                let file = if is_made { b"" } else { file.trim_ascii() };
                inputs.push(Input { name, address, bytes, file, symbols: Vec::new() });
            }
            (_, None, Some(inputs))
                if depth > 1 && !rest.contains_str(" = ") && !word(rest).0.starts_with(b"(") =>
            {
                inputs
                    .last_mut()
                    .into_iter()
                    .for_each(|it| it.symbols.push((address, rest.trim_ascii())));
            }
            _ => {}
        }
    }
    if is_whole { Ok(()) } else { Err((last, "the map is cut short")) }
}

/// The members that were taken from archives, what was discarded, and the regions.
fn read_start<'a>(lines: impl Iterator<Item = &'a [u8]>, map: &mut Map<'a>) {
    let mut follows_member = false;
    for line in lines {
        let (first, rest) = word(line);
        let asker = if follows_member { line } else { rest }.trim_ascii();
        let symbol = asker.strip_prefix(b"(").and_then(|it| it.strip_suffix(b")"));
        map.asked_for.extend(symbol.filter(|_| follows_member || first.ends_with(b")")));
        follows_member = !line.starts_with(b" ") && rest.is_empty() && first.ends_with(b")");
        if let Some((origin, rest)) = hexadecimal(rest).filter(|_| !line.starts_with(b" "))
            && let Some((length, _)) = hexadecimal(rest)
        {
            map.regions.push(Region { name: first.into(), origin, length });
        }
    }
}

fn hexadecimal(text: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = word(text);
    Some((number(digits.strip_prefix(b"0x")?, 16)?, rest))
}

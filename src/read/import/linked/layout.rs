//! Cuts a program's sections into pieces that each have one symbol and one object.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use dropstat::measure::size::{Contents, LINKING, PADDING, Section, Symbol};

use super::map::{Input, Map};

/// What a linker script sets aside, as for a heap or a stack.
const RESERVED: &str = "[reserved]";
/// No alignment within a section leaves this much.
const LEAST_RESERVED: u64 = 128;

pub struct Layout<'a> {
    pub sections: &'a [Section<'a>],
    /// By section and then address. They cover every byte.
    pub pieces: Vec<Piece<'a>>,
}

pub struct Piece<'a> {
    pub section: usize,
    pub range: Range<u64>,
    /// Empty if it has no symbol.
    pub aliases: &'a [Symbol<'a>],
    pub name: Cow<'a, [u8]>,
    pub input: Option<&'a Input<'a>>,
}

impl<'a> Layout<'a> {
    /// The error says why the map is not that of the program.
    pub fn new(contents: &'a Contents<'a>, map: Option<&'a Map<'a>>) -> Result<Self, String> {
        let mut pieces = Vec::new();
        for (place, section) in contents.sections.iter().enumerate().filter(|it| it.1.bytes > 0) {
            let mut inputs =
                map.map(|map| inputs_of(section, map)).transpose()?.unwrap_or_default();
            let is_mapped = !inputs.is_empty() || map.is_some() && section.offset.is_none();
            section.divide(|mut run, aliases| {
                while !run.is_empty() {
                    inputs = &inputs[inputs
                        .iter()
                        .take_while(|it| it.address + it.bytes <= run.start)
                        .count()..];
                    let input = inputs.first().filter(|it| it.address <= run.start);
                    let edge = inputs.first().map(|it| it.address + input.map_or(0, |it| it.bytes));
                    let range = run.start..edge.map_or(run.end, |edge| edge.min(run.end));
                    run.start = range.end;
                    // A symbol with no size ends with its object's section.
                    let reaches = |it: &Symbol| {
                        it.bytes > 0
                            || !is_mapped
                            || input.is_some_and(|input| input.address <= it.address)
                    };
                    let aliases = if aliases.iter().any(reaches) { aliases } else { &[] };
                    let name = match (best_name(aliases), input) {
                        (Some(name), _) => name.into(),
                        (None, Some(input)) => unnamed(section, &range, input),
                        (None, None) if !is_mapped => {
                            section.rest(&range, section.name).as_bytes().into()
                        }
                        _ if range.end - range.start < LEAST_RESERVED.max(section.alignment) => {
                            PADDING.as_bytes().into()
                        }
                        _ => RESERVED.as_bytes().into(),
                    };
                    pieces.push(Piece { section: place, range, aliases, name, input });
                }
            });
        }
        Ok(Self { sections: &contents.sections, pieces })
    }
}

impl Piece<'_> {
    /// GNU ld files these under whichever object came first.
    pub fn is_linkers(&self) -> bool {
        self.input.is_some_and(|it| it.file.is_empty()) || self.name == LINKING.as_bytes()
    }
}

fn inputs_of<'a>(section: &Section, map: &'a Map<'a>) -> Result<&'a [Input<'a>], String> {
    let mut namesakes = map.sections.iter().filter(|it| it.name == section.name).peekable();
    // A tool may have added it since, and a linker does not list all of its own tables.
    if namesakes.peek().is_none() && !section.is_code && section.symbols.is_empty() {
        return Ok(&[]);
    }
    let same = namesakes.find(|it| (it.address, it.bytes) == (section.address, section.bytes));
    let why =
        || format!("it is of another link, or is cut short: {} differs", section.name.as_bstr());
    same.map(|it| &it.inputs[..]).ok_or_else(why)
}

/// The one that people would call it by.
pub fn best_name<'a>(aliases: &[Symbol<'a>]) -> Option<&'a [u8]> {
    let rank = |it: &&Symbol| {
        let underscores = it.name.iter().take_while(|&&byte| byte == b'_').count();
        (std::cmp::Reverse(it.bytes), it.is_local, underscores, it.is_weak)
    };
    aliases.iter().min_by_key(rank).map(|it| it.name)
}

/// With `-fdata-sections`, a function's strings are in a section that is named after it.
fn unnamed<'a>(section: &Section, range: &Range<u64>, input: &Input) -> Cow<'a, [u8]> {
    let function = input.name.strip_prefix(b".rodata.").and_then(|it| it.split_once_str(".str"));
    match function {
        Some((function, [b'0'..=b'9', ..])) => [function, b".strings"].concat().into(),
        _ => section
            .rest(range, if input.name.is_empty() { section.name } else { input.name })
            .as_bytes()
            .into(),
    }
}

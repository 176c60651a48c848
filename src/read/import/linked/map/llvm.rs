//! The maps of lld and mold: a table, in which indentation tells what a line is of.

use bstr::ByteSlice;

use super::{Input, Map, Section, number, word};

/// How much further in an object's section stands than the program's, and a symbol than that.
const STEP: usize = 8;

pub struct Columns {
    /// lld has load addresses, and sizes in hexadecimal.
    is_lld: bool,
}

impl Columns {
    pub fn of_heading(line: &[u8]) -> Option<Self> {
        let mut words = line.fields_with(|it| it.is_ascii_whitespace());
        (words.next()? == b"VMA").then(|| Self { is_lld: words.next() == Some(b"LMA") })
    }

    pub fn read<'a>(
        &self,
        mut lines: impl Iterator<Item = (u64, &'a [u8])>,
        map: &mut Map<'a>,
    ) -> Result<(), (u64, &'static str)> {
        lines.try_for_each(|(place, line)| {
            self.add(line, map).ok_or((place, "this is no line of a map"))
        })
    }

    fn add<'a>(&self, mut line: &'a [u8], map: &mut Map<'a>) -> Option<()> {
        let mut next = |radix| {
            let digits;
            (digits, line) = word(line);
            number(digits, radix)
        };
        let address = next(16)?;
        let load_address = if self.is_lld { next(16)? } else { address };
        let (bytes, _alignment) = (next(if self.is_lld { 16 } else { 10 })?, next(10)?);
        let text = line.trim_ascii();
        let depth = (line.len() - line.trim_ascii_start().len()) / STEP;
        let input = text.strip_suffix(b")").and_then(|it| it.rsplit_once_str(":("));
        match (depth, input) {
            _ if text.contains_str(" = ") => {}
            (0, _) => map.sections.push(Section {
                name: text,
                address,
                load_address,
                bytes,
                inputs: Vec::new(),
            }),
            (1, input) => {
                let (file, name) = input.unwrap_or_default();
                let name = name.rsplit_once_str("+0x").map_or(name, |it| it.0);
                let file = if file == b"<internal>" { b"" } else { file };
                map.sections.last_mut()?.inputs.push(Input {
                    name,
                    address,
                    bytes,
                    file,
                    symbols: Vec::new(),
                });
            }
            _ => map
                .sections
                .last_mut()?
                .inputs
                .last_mut()
                .into_iter()
                .for_each(|it| it.symbols.push((address, text))),
        }
        Some(())
    }
}

//! A linker's map: what went where, and the memory regions that it had to fit.

mod gnu;
mod llvm;

use bstr::ByteSlice;

#[derive(Default)]
pub struct Map<'a> {
    pub regions: Vec<Region>,
    /// Those that are not allocated are among them.
    pub sections: Vec<Section<'a>>,
    /// The symbols for which the link line itself took a member from an archive.
    pub asked_for: Vec<&'a [u8]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub name: Vec<u8>,
    pub origin: u64,
    pub length: u64,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    pub address: u64,
    pub load_address: u64,
    pub bytes: u64,
    pub inputs: Vec<Input<'a>>,
}

/// A section of an object.
#[derive(Clone, Default)]
pub struct Input<'a> {
    pub name: &'a [u8],
    pub address: u64,
    pub bytes: u64,
    /// `a.o` or `lib.a(a.o)`. Empty for what the linker made.
    pub file: &'a [u8],
    pub symbols: Vec<(u64, &'a [u8])>,
}

pub fn starts_map(text: &[u8]) -> bool {
    let headings = [
        "Archive member included",
        "As-needed library",
        "Allocating common",
        "Discarded input",
        "Memory Configuration",
        "Memory map",
        "Merging ",
        "Removed property",
        "Updated property",
        "There are no discarded",
    ];
    let first = text.trim_ascii_start().lines().next().unwrap_or_default();
    headings.iter().any(|it| first.starts_with(it.as_bytes()))
        || llvm::Columns::of_heading(first).is_some()
}

impl<'a> Map<'a> {
    /// That of GNU ld, gold, lld or mold. An error has its line.
    pub fn parse(text: &'a [u8]) -> Result<Self, (u64, &'static str)> {
        let mut map = Self::default();
        let mut lines =
            (1..).zip(text.lines()).filter(|it| !it.1.trim_ascii().is_empty()).peekable();
        match lines.peek().and_then(|it| llvm::Columns::of_heading(it.1)) {
            Some(columns) => columns.read(lines.skip(1), &mut map)?,
            None => gnu::read(lines, text.contains_str(gnu::DEFAULT_REGION), &mut map)?,
        }
        if map.sections.is_empty() {
            return Err((1, "it is not a linker's map"));
        }
        map.sections.iter_mut().for_each(Section::clip_inputs);
        Ok(map)
    }
}

impl Section<'_> {
    /// Strings that were merged away are listed with their old size, at the next input's address.
    fn clip_inputs(&mut self) {
        let mut end = self.address.saturating_add(self.bytes);
        self.inputs.retain(|it| it.bytes > 0 && (self.address..end).contains(&it.address));
        self.inputs.sort_by_key(|it| it.address);
        for input in self.inputs.iter_mut().rev() {
            input.bytes = input.bytes.min(end - input.address);
            end = input.address;
        }
        self.inputs.retain(|it| it.bytes > 0);
    }
}

impl<'a> Input<'a> {
    /// The archive, which may be empty, and the object.
    pub fn library_and_object(&self) -> (&'a [u8], &'a [u8]) {
        self.file
            .strip_suffix(b")")
            .and_then(|it| it.rsplit_once_str("("))
            .unwrap_or((b"", self.file))
    }
}

/// The first word, and what follows it.
fn word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()))
}

fn number(digits: &[u8], radix: u32) -> Option<u64> {
    let (digits, radix) = digits.strip_prefix(b"0x").map_or((digits, radix), |digits| (digits, 16));
    u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

//! Gives each byte of a section one owner.

use std::ops::Range;

use memchr::memmem;

use super::{Section, Symbol};

/// What fills the room between two things that must be aligned.
pub const PADDING: &str = "[padding]";
/// The tables that a linker makes for the dynamic linker.
pub const LINKING: &str = "[linking]";
/// The tables for exceptions and backtraces.
pub const UNWINDING: &str = "[unwinding]";

impl<'a> Section<'a> {
    /// Visits all its bytes in order, each run with the names of its owner, or none. A symbol
    /// inside another has its own bytes. One with no size reaches up to the next.
    pub fn divide<'s>(&'s self, mut visit: impl FnMut(Range<u64>, &'s [Symbol<'a>])) {
        let (mut at, last) = (self.address, self.address + self.bytes);
        let mut open = Vec::<(u64, &[Symbol])>::new();
        let mut groups = self.symbols.chunk_by(|a, b| a.address == b.address).peekable();
        while at < last {
            let group = groups.next_if(|group| group[0].address <= at);
            let next = groups.peek().map_or(last, |group| group[0].address.min(last));
            while open.pop_if(|it| it.0 <= at).is_some() {}
            if let Some(group) = group {
                match group.iter().map(|it| it.bytes).max() {
                    Some(bytes @ 1..) => open.push((group[0].address.saturating_add(bytes), group)),
                    _ if open.is_empty() && group[0].address == at => open.push((next, group)),
                    _ => {}
                }
                continue;
            }
            let (end, owner) = open.last().map_or((next, &[][..]), |it| (it.0.min(next), it.1));
            visit(at..end, owner);
            at = end;
        }
    }

    /// `text`, `rodata`, `data` or `bss`. A linker script may put variables and code together.
    pub fn class(&self, symbol: Option<&Symbol>) -> &'static str {
        match symbol.map_or(self.is_code, |it| it.is_code) {
            true => "text",
            false if self.offset.is_none() => "bss",
            false if self.is_writable => "data",
            false => "rodata",
        }
    }

    /// What to call a run of its bytes that has no symbol. `name` is the section's in its object.
    pub fn rest(&self, run: &Range<u64>, name: &[u8]) -> &'static str {
        let starts = |list: &str| list.split(' ').any(|it| name.starts_with(it.as_bytes()));
        let bytes = run.end - run.start;
        match self.class(None) {
            _ if starts(".eh_frame .ARM.ex .gcc_except .sframe") => UNWINDING,
            _ if starts(
                ".dyn .gnu.hash .gnu.version .hash .rel. .rela. .relr. .got .plt .iplt .interp",
            ) =>
            {
                LINKING
            }
            _ if starts(".note") => "[notes]",
            _ if memmem::find(name, b".str").is_some() && starts(".rodata .progmem") => "[strings]",
            _ if run.start > self.address
                && bytes < self.alignment.min(1 << run.end.trailing_zeros().min(63)) =>
            {
                PADDING
            }
            "text" => "[code]",
            "rodata" => "[constants]",
            _ => "[data]",
        }
    }
}

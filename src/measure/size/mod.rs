//! The `size` measure: every allocated byte of an ELF file as rows.

mod contents;
mod owners;

pub use self::contents::{Contents, Section, Symbol};
pub use self::owners::{LINKING, PADDING, UNWINDING};
use crate::record::{Combine, Key, KeyKind, Measure};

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

impl Contents<'_> {
    /// Visits the fields and the value of each row. `label` is a name that no other file has.
    pub fn sizes(&self, label: &[u8], mut visit: impl FnMut([&[u8]; 3], i64)) {
        for (number, section) in self.sections.iter().enumerate() {
            let mut row = |name: &[u8], symbol, identity: &[u8], bytes: u64| {
                visit([name, section.class(symbol).as_bytes(), identity], bytes as i64)
            };
            let (mut owned, mut unnamed) = (Vec::new(), Vec::<(&str, u64)>::new());
            section.divide(|run, aliases| {
                let bytes = run.end - run.start;
                if !aliases.is_empty() {
                    return owned.push((aliases, bytes));
                }
                let name = section.rest(&run, section.name);
                match unnamed.iter_mut().find(|it| it.0 == name) {
                    Some(known) => known.1 += bytes,
                    None => unnamed.push((name, bytes)),
                }
            });
            owned.sort_by_key(|it| it.0[0].address);
            for runs in owned.chunk_by(|a, b| a.0[0].address == b.0[0].address) {
                let has_size = runs[0].0.iter().any(|it| it.bytes > 0);
                let aliases =
                    Vec::from_iter(runs[0].0.iter().filter(|it| it.bytes > 0 || !has_size));
                let identity = self.identity(&aliases, label, number);
                let bytes: u64 = runs.iter().map(|it| it.1).sum();
                for &symbol in &aliases {
                    let bytes = if has_size { bytes.min(symbol.bytes) } else { bytes };
                    row(symbol.name, Some(symbol), &identity, bytes);
                    // A link takes this one, and drops any weak default.
                    if !self.is_linked && !symbol.is_local && !is_copy(symbol, section) {
                        row(symbol.name, Some(symbol), symbol.name, 0);
                    }
                }
            }
            for (name, bytes) in unnamed {
                let identity = section.is_grouped.then(|| [section.name, name.as_bytes()].concat());
                row(name.as_bytes(), None, &identity.unwrap_or_default(), bytes);
            }
        }
    }

    /// What a symbol shares with its aliases, and with copies of which a link keeps one.
    fn identity(&self, aliases: &[&Symbol], label: &[u8], number: usize) -> Vec<u8> {
        let (first, section) = (aliases[0], &self.sections[number]);
        let is_copy = |it: &Symbol| !self.is_linked && is_copy(it, section);
        match aliases {
            // Unrelated local symbols may have one name.
            _ if section.is_grouped && first.is_local => [section.name, b" ", first.name].concat(),
            _ if is_copy(first) && aliases.iter().all(|it| is_copy(it) || it.is_local) => {
                first.name.into()
            }
            [_] => Vec::new(),
            _ => [label, format!(" {number}+{}", first.address).as_bytes()].concat(),
        }
    }
}

/// Whether a link keeps one of all the definitions that have its name.
fn is_copy(symbol: &Symbol, section: &Section) -> bool {
    symbol.is_weak || section.is_grouped
}

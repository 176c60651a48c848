//! The names of passes and registered counters, numbered from 1 for the life of the process.

use foldhash::HashMap;

use crate::sys::published::Published;

pub struct Name {
    pub text: Box<[u8]>,
    pub number: u32,
    earlier: Option<&'static Name>,
}

/// An index of a list that only grows, and that is whole at every instant. A forked child inherits
/// the list, and builds an index of its own.
pub struct Names {
    latest: &'static Published<Name>,
    by_text: HashMap<&'static [u8], &'static Name>,
    by_number: Vec<&'static Name>,
}

impl Names {
    pub fn index(latest: &'static Published<Name>) -> Self {
        let mut by_number: Vec<_> =
            std::iter::successors(latest.get(), |name| name.earlier).collect();
        by_number.reverse();
        let by_text = by_number.iter().map(|&name| (&*name.text, name)).collect();
        Self { latest, by_text, by_number }
    }

    pub fn intern(&mut self, text: &[u8]) -> &'static Name {
        self.find(text).unwrap_or_else(|| {
            let number = self.count() + 1;
            let name = Name { text: text.into(), number, earlier: self.latest.get() };
            let name = &*Box::leak(Box::new(name));
            self.latest.set(Some(name));
            self.by_text.insert(&name.text, name);
            self.by_number.push(name);
            name
        })
    }

    pub fn find(&self, text: &[u8]) -> Option<&'static Name> {
        self.by_text.get(text).copied()
    }

    pub fn numbered(&self, number: usize) -> Option<&'static Name> {
        self.by_number.get(number.checked_sub(1)?).copied()
    }

    pub fn count(&self) -> u32 {
        self.by_number.len() as u32
    }
}

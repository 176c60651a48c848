//! Adds up repeated events by the identity of their arguments, without reading any string.

use std::mem;

const LINES: usize = 4096;
/// Emptied at a quarter full, the table finds nearly every key on its first line.
const MAX_KEYS: usize = LINES / 4;

/// What makes two events the same.
#[derive(Clone, Copy, PartialEq)]
pub struct Key {
    /// The address of an id that cannot change; never 0.
    pub id: usize,
    /// Anything that identifies the pass.
    pub pass: usize,
    /// Whatever else matters, such as a histogram's value.
    pub detail: u64,
}

impl Key {
    const VACANT: Self = Self { id: 0, pass: 0, detail: 0 };

    #[inline(always)]
    fn first_line(self) -> usize {
        // Consecutive values take consecutive lines, so the buckets of a histogram never collide.
        let mixed = ((self.id ^ self.pass << 8) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> (64 - LINES.ilog2())).wrapping_add(self.detail) as usize % LINES
    }
}

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Line {
    key: Key,
    pending: i64,
}

/// Pending amounts, each bound for a `Target`. A new cache is all zero bytes, so as a static it
/// costs nothing until it is used.
pub struct Cache<Target> {
    lines: [Line; LINES],
    /// For each line, its place in `keys`.
    places: [u16; LINES],
    used: Option<Box<Used<Target>>>,
}

struct Used<Target> {
    /// The line and the target of each key.
    keys: Vec<(u16, Target)>,
    /// The lines whose pending amount may not be 0.
    dirty: Vec<u16>,
}

impl<Target> Cache<Target> {
    pub const fn new() -> Self {
        Self {
            lines: [Line { key: Key::VACANT, pending: 0 }; LINES],
            places: [0; LINES],
            used: None,
        }
    }

    /// Adds to a key that is on its first line and already has something pending.
    #[inline(always)]
    pub fn add_again(&mut self, key: Key, amount: i64) -> bool {
        let line = &mut self.lines[key.first_line()];
        let hit = line.key == key && line.pending != 0;
        if hit {
            line.pending = line.pending.wrapping_add(amount);
        }
        hit
    }

    /// Adds to a key if it is present.
    #[inline]
    pub fn add(&mut self, key: Key, amount: i64) -> bool {
        let index = self.probe(key);
        let line = &mut self.lines[index];
        let Some(used) = self.used.as_mut().filter(|_| line.key == key) else { return false };
        if line.pending == 0 {
            used.dirty.push(index as u16);
        }
        line.pending = line.pending.wrapping_add(amount);
        true
    }

    /// Makes an absent key present, in a cache that is not full.
    pub fn insert(&mut self, key: Key, target: Target) {
        let index = self.probe(key);
        let new = || Box::new(Used { keys: Vec::new(), dirty: Vec::new() });
        let used = self.used.get_or_insert_with(new);
        self.lines[index].key = key;
        self.places[index] = used.keys.len() as u16;
        used.keys.push((index as u16, target));
    }

    /// Whether it must be drained and cleared before it takes more.
    #[inline]
    pub fn is_full(&self) -> bool {
        // Increments that cancel out can list a line as dirty many times.
        self.used
            .as_ref()
            .is_some_and(|used| used.keys.len() >= MAX_KEYS || used.dirty.len() >= LINES)
    }

    /// Hands over all that is pending. The keys stay.
    #[inline]
    pub fn drain(&mut self, mut deliver: impl FnMut(&Target, i64)) {
        let Some(used) = &mut self.used else { return };
        for index in used.dirty.drain(..).map(usize::from) {
            let pending = mem::take(&mut self.lines[index].pending);
            if pending != 0 {
                deliver(&used.keys[usize::from(self.places[index])].1, pending);
            }
        }
    }

    /// Forgets the keys of a drained cache.
    pub fn clear(&mut self) {
        for (index, _) in self.used.iter_mut().flat_map(|used| used.keys.drain(..)) {
            self.lines[usize::from(index)].key = Key::VACANT;
        }
    }

    /// The line that holds the key, or the vacant one that it would take.
    #[inline]
    fn probe(&self, key: Key) -> usize {
        // A long odd stride leaves a histogram's run of lines at once, and still visits every line.
        const STRIDE: usize = 1571;
        let mut index = key.first_line();
        while self.lines[index].key != key && self.lines[index].key.id != 0 {
            index = (index + STRIDE) % LINES;
        }
        index
    }
}

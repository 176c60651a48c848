//! A file's texts and frames. Each becomes a name only when a row that is wanted uses it.

use std::cell::Cell;
use std::ops::Range;

use dropstat::record::{FrameId, TextId};
use foldhash::HashSet;

use crate::names::label::Label;
use crate::names::name::Name;

/// While a file is read, the label of a chain is the number of its frame there.
#[inline]
pub fn frame_of(label: Label) -> FrameId {
    FrameId(label.number().unwrap_or(0) as u32)
}

pub struct Dictionary {
    /// Makes a symbol's name.
    demangle: fn(&[u8]) -> Name,
    bytes: Vec<u8>,
    /// These two lack the empty one, so an id less one is a place.
    texts: Vec<Text>,
    frames: Vec<Frame>,
}

struct Text {
    range: Range<usize>,
    plain: Cell<Option<Name>>,
    demangled: Cell<Option<Name>>,
}

struct Frame {
    parent: FrameId,
    other_parents: Vec<FrameId>,
    name: TextId,
    chain: Cell<Label>,
}

impl Dictionary {
    pub fn new(keeps_symbols: bool) -> Self {
        let demangle = if keeps_symbols { Name::new } else { Name::of_function };
        Self { demangle, bytes: Vec::new(), texts: Vec::new(), frames: Vec::new() }
    }

    pub fn function(&self, symbol: &[u8]) -> Name {
        (self.demangle)(symbol)
    }

    pub fn define_text(&mut self, text: &[u8]) {
        let range = self.bytes.len()..self.bytes.len() + text.len();
        self.bytes.extend(text);
        self.texts.push(Text { range, plain: Cell::default(), demangled: Cell::default() });
    }

    pub fn define_frame(&mut self, parent: FrameId, name: TextId) {
        self.frames.push(Frame { parent, other_parents: Vec::new(), name, chain: Cell::default() });
    }

    pub fn link(&mut self, frame: FrameId, parent: FrameId) {
        if let Some(place) = frame.0.checked_sub(1) {
            self.frames[place as usize].other_parents.push(parent);
        }
    }

    pub fn text(&self, id: TextId) -> Name {
        self.name(id, |text| &text.plain, Name::new)
    }

    pub fn symbol(&self, id: TextId) -> Name {
        self.name(id, |text| &text.demangled, self.demangle)
    }

    /// The name of a chain's innermost frame.
    pub fn frame_name(&self, id: FrameId) -> Name {
        self.frame(id).map(|frame| self.symbol(frame.name)).unwrap_or_default()
    }

    /// How many there are.
    pub fn frames(&self) -> usize {
        self.frames.len()
    }

    /// The whole chain, by first parents.
    pub fn chain(&self, id: FrameId) -> Label {
        let outwards = std::iter::successors(self.frame(id), |frame| self.frame(frame.parent));
        let unknown: Vec<_> = outwards.take_while(|frame| frame.chain.get().is_empty()).collect();
        let known = |id| self.frame(id).map(|frame| frame.chain.get()).unwrap_or_default();
        for frame in unknown.into_iter().rev() {
            frame.chain.set(known(frame.parent).then(self.symbol(frame.name)));
        }
        known(id)
    }

    /// The frame that this one was first met in, and then those that it is linked to.
    pub fn parents(&self, id: FrameId) -> impl Iterator<Item = FrameId> {
        let frame = self.frame(id).into_iter();
        frame.flat_map(|frame| [&frame.parent].into_iter().chain(&frame.other_parents)).copied()
    }

    /// The names on a chain by first parents, the innermost first.
    pub fn names(&self, id: FrameId) -> impl Iterator<Item = Name> {
        let outwards = std::iter::successors(Some(id), move |&it| self.parents(it).next());
        outwards.take_while(|it| it.0 != 0).map(move |it| self.frame_name(it))
    }

    /// Each chain that has a further parent, with that parent.
    pub fn links(&self) -> impl Iterator<Item = [Label; 2]> {
        (1..).map(FrameId).zip(&self.frames).flat_map(move |(id, frame)| {
            frame.other_parents.iter().map(move |&parent| [id, parent].map(|it| self.chain(it)))
        })
    }

    /// The frame, and then every one that it lies in, through any parent.
    pub fn enclosing(&self, id: FrameId) -> Vec<FrameId> {
        let (mut found, mut seen) = (vec![id], HashSet::from_iter([id, FrameId::default()]));
        let mut next = 0;
        while let Some(frame) = found.get(next).and_then(|&id| self.frame(id)) {
            let parents = frame.other_parents.iter().chain([&frame.parent]);
            found.extend(parents.filter(|&&parent| seen.insert(parent)));
            next += 1;
        }
        found
    }

    fn frame(&self, id: FrameId) -> Option<&Frame> {
        Some(&self.frames[id.0.checked_sub(1)? as usize])
    }

    #[inline]
    fn name(
        &self,
        id: TextId,
        cache: fn(&Text) -> &Cell<Option<Name>>,
        make: fn(&[u8]) -> Name,
    ) -> Name {
        let Some(place) = id.0.checked_sub(1) else { return Name::default() };
        let text = &self.texts[place as usize];
        let name = cache(text).get().unwrap_or_else(|| make(&self.bytes[text.range.clone()]));
        cache(text).set(Some(name));
        name
    }
}

//! The chain of instantiations that some work is part of, or that made the function it is on.

use super::compiler::Compiler;
use super::containers::{List, Table};
use super::names::Names;
use super::peek::Peek;
use super::profile::Profile;
use super::trees::Kind;
use crate::gcc::host::offsets::{LEVEL_OUTER, LEVEL_SUBJECT};
use crate::record::{FrameId, TextId};

/// More levels than GCC's stack has room for, so only a circle in freed memory is this long.
const MAX_DEPTH: usize = 1 << 20;
/// Of a longer chain only the two ends are kept. Deep recursion would swamp the recording.
const OUTER_FRAMES: usize = 24;
const INNER_FRAMES: usize = 8;

#[derive(Default)]
pub struct Chain {
    pub all: FrameId,
    pub out_of_line: FrameId,
    /// Where the outermost instantiation was set off.
    pub location: u64,
}

#[derive(Default)]
pub struct Templates {
    pub names: Names,
    /// The name of each tree and whether it is out of line, until a collection frees its memory.
    named: Table<usize, (TextId, bool)>,
    /// Each function that an instantiation made. GCC keeps these until it has compiled them.
    origins: Table<usize, Origin>,
    /// The chain that is being worked on, the innermost first.
    subjects: List<usize>,
}

#[derive(Clone, Copy, Default)]
struct Origin {
    /// The entry of the function that first needed this one, or 0.
    needed_by: u32,
    location: u64,
}

impl Templates {
    pub fn forget_names(&mut self) {
        self.named.clear();
    }

    /// What is being instantiated now. An instantiation that GCC put off to the end of the unit
    /// has the chain that asked for it.
    pub fn current(&mut self, compiler: &Compiler, peek: &Peek, to: &mut Profile) -> Option<Chain> {
        compiler.instantiation()?;
        self.around(compiler, peek, to, None)
    }

    /// The same with one more inside, which has just ended.
    pub fn around(
        &mut self,
        compiler: &Compiler,
        peek: &Peek,
        to: &mut Profile,
        inner: Option<usize>,
    ) -> Option<Chain> {
        self.subjects.truncate(0);
        self.subjects.extend(inner);
        let mut location = Some(compiler.location(peek));
        for (level, subject) in levels(compiler, peek) {
            self.subjects.push(subject);
            location = compiler.level_location(peek, level);
        }
        Some(Chain { location: location?, ..self.frames(compiler, peek, to) })
    }

    pub fn alone(
        &mut self,
        compiler: &Compiler,
        peek: &Peek,
        to: &mut Profile,
        subject: usize,
    ) -> Chain {
        self.subjects.truncate(0);
        self.subjects.push(subject);
        self.frames(compiler, peek, to)
    }

    /// Remembers why a function exists, as its body is finished. Naming waits for a sample.
    pub fn note_function(&mut self, compiler: &Compiler, function: usize) -> Option<()> {
        let peek = &super::trusting();
        self.subjects.truncate(0);
        self.subjects.push(function);
        let mut origin = None;
        for (level, subject) in levels(compiler, peek) {
            if let Some(needed_by) = self.origins.find(&subject) {
                origin = Some(Origin { needed_by, ..self.origins.get(needed_by)?.value });
                break;
            }
            if subject != function && compiler.trees(peek).kind(subject) == Kind::Function {
                self.subjects.push(subject);
            }
            let location = compiler.level_location(peek, level)?;
            origin = Some(Origin { needed_by: 0, location });
        }
        let mut origin = origin?;
        for &subject in self.subjects.iter().rev() {
            origin.needed_by = self.origins.intern(subject, origin)?;
        }
        Some(())
    }

    /// The functions whose instantiation led to this one, or to the one that it is a clone of.
    pub fn behind(
        &mut self,
        compiler: &Compiler,
        peek: &Peek,
        to: &mut Profile,
        function: usize,
    ) -> Option<Chain> {
        let original = peek.pointer(function, compiler.layout.abstract_origin);
        let found = [original, Some(function)].into_iter().find_map(|it| self.origins.find(&it?));
        let innermost = self.origins.get(found?)?;
        let location = innermost.value.location;
        let chain =
            std::iter::successors(Some(innermost), |it| self.origins.get(it.value.needed_by));
        self.subjects.truncate(0);
        self.subjects.extend(chain.map(|entry| entry.key));
        Some(Chain { location, ..self.frames(compiler, peek, to) })
    }

    fn frames(&mut self, compiler: &Compiler, peek: &Peek, to: &mut Profile) -> Chain {
        let depth = self.subjects.len();
        let kept = (0..depth).rev().filter(|at| *at < INNER_FRAMES || depth - at <= OUTER_FRAMES);
        let (mut chain, mut last_name) = (Chain::default(), TextId::default());
        for subject in kept.map(|at| self.subjects[at]) {
            let (name, is_out_of_line) = self.named.value(&subject).copied().unwrap_or_else(|| {
                let name = to.text(self.names.of(compiler, peek, subject));
                let named = (name, compiler.trees(peek).is_out_of_line(subject));
                self.named.intern(subject, named);
                named
            });
            // GCC has a level for each copy of a constructor, and for each step of a deduction.
            if std::mem::replace(&mut last_name, name) == name {
                continue;
            }
            chain.all = to.frame(chain.all, name);
            if is_out_of_line {
                chain.out_of_line = to.frame(chain.out_of_line, name);
            }
        }
        chain
    }
}

/// Each level of the instantiation stack with what it instantiates, the innermost first.
fn levels(compiler: &Compiler, peek: &Peek) -> impl Iterator<Item = (usize, usize)> {
    std::iter::successors(compiler.instantiation(), |&level| peek.pointer(level, LEVEL_OUTER))
        .take(MAX_DEPTH)
        .filter_map(|level| Some((level, peek.pointer(level, LEVEL_SUBJECT)?)))
}

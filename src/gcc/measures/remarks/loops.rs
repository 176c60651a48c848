//! Follows the loops of one function by their statements.
//!
//! GCC's messages name a loop only while it is one. What is left of an unrolled loop, and the
//! remainder of a vectorized one, still have the locations of the statements that it had.

use foldhash::{HashMap, HashSet};

use super::compiler::{Compiler, Location};
use super::verdicts::Site;
use crate::gcc::host::layout::Address;

#[derive(Default)]
pub struct Loops {
    /// By the address that each had before any was unrolled.
    loops: HashMap<Address, Loop>,
    /// The innermost loop of each statement.
    owners: HashMap<Location, Address>,
    has_vectorized_loop: bool,
}

#[derive(Default)]
struct Loop {
    around: Vec<Address>,
    /// Whether it holds neither a branch nor another loop.
    is_straight: bool,
    site: Option<Site>,
    unrolled: Option<Unrolled>,
    vectors: Option<Vectorizer>,
}

/// When a loop was unrolled completely: before or after the loop vectorizer ran.
#[derive(Clone, Copy, PartialEq)]
pub enum Unrolled {
    Early,
    Late,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vectorizer {
    StraightLine,
    Loop,
}

/// What became of a loop, where the loop vectorizer's verdict does not say.
pub enum Fate {
    /// It was unrolled into a loop that was then vectorized.
    InsideVectorized,
    UnrolledIntoVectors,
    UnrolledIntoScalars,
    /// It is still a loop, and each iteration uses vectors.
    VectorsInBody,
}

impl Loops {
    /// Call it before any loop of the current function is unrolled.
    pub fn new(compiler: &Compiler) -> Self {
        let mut all = Self::default();
        for shape in compiler.loop_shapes() {
            let (around, is_straight) = (shape.around.into(), shape.is_straight);
            all.loops.insert(shape.address, Loop { around, is_straight, ..Loop::default() });
        }
        if !all.loops.is_empty() {
            let statements = compiler.statements();
            all.owners = statements.filter(|(_, owner)| all.loops.contains_key(owner)).collect();
        }
        all
    }

    /// Notes where the loop vectorizer places a loop.
    pub fn place(&mut self, location: Location, site: Site) {
        if let Some(owner) = self.owner(location) {
            owner.site.get_or_insert(site);
        }
    }

    pub fn unroll(&mut self, location: Location, site: Site, when: Unrolled) {
        if let Some(owner) = self.owner(location) {
            owner.site.get_or_insert(site);
            owner.unrolled.get_or_insert(when);
        }
    }

    pub fn vectorize(&mut self, statement: Location, by: Vectorizer) {
        self.has_vectorized_loop |= by == Vectorizer::Loop;
        if let Some(owner) = self.owner(statement) {
            owner.vectors = owner.vectors.max(Some(by));
        }
    }

    /// Whether the code comes of a loop that the loop vectorizer has dealt with. The loops that it
    /// makes may have no location.
    pub fn is_vectorized(&self, location: Location) -> bool {
        match self.owners.get(&location) {
            Some(owner) => self.loops[owner].vectors == Some(Vectorizer::Loop),
            None => self.has_vectorized_loop && location.is_unknown(),
        }
    }

    /// Call it when both vectorizers are done.
    pub fn fates(&self, compiler: &Compiler) -> impl Iterator<Item = (Site, Fate)> {
        // An unrolled loop is scalar if any of it is left, and no loop inside it has vectors.
        let mut scalar = HashSet::<Address>::default();
        if self.loops.values().any(|it| it.unrolled.is_some() && it.vectors.is_none()) {
            scalar.extend(compiler.statements().filter_map(|(at, _)| self.owners.get(&at)));
            let vectorized = self.loops.values().filter(|it| it.vectors.is_some());
            vectorized.flat_map(|it| &it.around).for_each(|outer| _ = scalar.remove(outer));
        }
        self.loops.iter().filter_map(move |(address, it)| {
            let fate = match (it.unrolled, it.vectors) {
                (Some(Unrolled::Early), Some(Vectorizer::Loop)) => Fate::InsideVectorized,
                (Some(_), Some(Vectorizer::StraightLine)) => Fate::UnrolledIntoVectors,
                (Some(Unrolled::Early), None) if scalar.contains(address) => {
                    Fate::UnrolledIntoScalars
                }
                (None, Some(Vectorizer::StraightLine)) if it.is_straight => Fate::VectorsInBody,
                _ => return None,
            };
            Some((it.site?, fate))
        })
    }

    fn owner(&mut self, location: Location) -> Option<&mut Loop> {
        self.loops.get_mut(self.owners.get(&location)?)
    }
}

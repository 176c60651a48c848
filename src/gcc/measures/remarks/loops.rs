//! Follows the loops of one function by their statements.
//!
//! GCC's messages name a loop only while it is one. What is left of an unrolled loop, and the
//! remainder of a vectorised one, still have the locations of the statements that it had.
//!
//! Unrolling the remainder of a vectorised loop completely gets no verdict, though GCC reports it
//! in the same words as any other unrolling.

use foldhash::{HashMap, HashSet};

use super::compiler::{Compiler, Location};
use super::verdicts::Site;
use crate::gcc::host::layout::Address;

/// The fewest groups of statements that compute anything.
const LOAD_COMPUTE_AND_STORE: usize = 3;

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
    /// A statement of each group that became vectors.
    groups: Vec<Location>,
}

/// How many statements have each location.
type Copies = HashMap<Location, usize>;

impl Loop {
    /// Whether only a store became vectors, while another statement is left once for each element.
    fn only_packs_scalars(&self, left: Option<&Copies>) -> bool {
        let Some(store) = self.groups.first() else { return false };
        let is_scalar =
            |(at, &copies): (&Location, &usize)| at != store && copies > self.groups.len();
        self.groups.iter().all(|it| it == store)
            && left.is_some_and(|left| left.iter().any(is_scalar))
    }
}

/// When a loop was unrolled completely: before or after the loop vectoriser ran.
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

/// What became of a loop, where the loop vectoriser's verdict does not say.
pub enum Fate {
    /// It was unrolled into a loop that was then vectorised.
    InsideVectorized,
    UnrolledIntoVectors,
    UnrolledIntoScalars,
    /// It is still a loop whose iterations use vectors, or it was unrolled and only stores them.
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

    /// Notes where the loop vectoriser places a loop.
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
            owner.groups.push(statement);
        }
    }

    /// Whether the code comes of a loop that the loop vectoriser has dealt with. The loops that it
    /// makes may have no location.
    pub fn is_vectorized(&self, location: Location) -> bool {
        match self.owners.get(&location) {
            Some(owner) => self.loops[owner].vectors == Some(Vectorizer::Loop),
            None => self.has_vectorized_loop && location.is_unknown(),
        }
    }

    /// Call it when both vectorisers are done.
    pub fn fates(&self, compiler: &Compiler) -> Vec<(Site, Fate)> {
        let left = self.left_of_unrolled(compiler);
        let vectorized = self.loops.values().filter(|it| it.vectors.is_some());
        let around_vectors: HashSet<_> = vectorized.flat_map(|it| &it.around).collect();
        let outer: HashSet<_> = self.loops.values().flat_map(|it| &it.around).collect();
        // A long loop may well store two fields at once somewhere, which says little of the loop.
        let does_its_work_in_vectors = |address, it: &Loop| {
            it.is_straight || !outer.contains(address) && it.groups.len() >= LOAD_COMPUTE_AND_STORE
        };
        let mut fates = Vec::new();
        for (address, it) in &self.loops {
            let Some(site) = it.site else { continue };
            let (left, mut add) = (left.get(address), |fate| fates.push((site, fate)));
            match (it.unrolled, it.vectors) {
                (Some(Unrolled::Early), Some(Vectorizer::Loop)) => add(Fate::InsideVectorized),
                (Some(_), Some(Vectorizer::StraightLine)) if it.only_packs_scalars(left) => {
                    add(Fate::UnrolledIntoScalars);
                    add(Fate::VectorsInBody);
                }
                (Some(_), Some(Vectorizer::StraightLine)) => add(Fate::UnrolledIntoVectors),
                (Some(Unrolled::Early), None)
                    if left.is_some() && !around_vectors.contains(address) =>
                {
                    add(Fate::UnrolledIntoScalars);
                }
                (None, Some(Vectorizer::StraightLine)) if does_its_work_in_vectors(address, it) => {
                    add(Fate::VectorsInBody)
                }
                _ => {}
            }
        }
        fates
    }

    fn left_of_unrolled(&self, compiler: &Compiler) -> HashMap<Address, Copies> {
        let mut left = HashMap::<_, Copies>::default();
        if self.loops.values().any(|it| it.unrolled.is_some()) {
            for (location, _) in compiler.statements() {
                if let Some(&owner) = self.owners.get(&location) {
                    *left.entry(owner).or_default().entry(location).or_default() += 1;
                }
            }
        }
        left
    }

    fn owner(&mut self, location: Location) -> Option<&mut Loop> {
        self.loops.get_mut(self.owners.get(&location)?)
    }
}

//! Puts labels in order without comparing their text each time.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::label::{Content, Label};
use super::name::Name;

/// The places in the order of some names and chains, by their numbers. 0 is for those it lacks.
#[derive(Default)]
pub struct Alphabet {
    names: Vec<u32>,
    chains: Vec<u32>,
}

impl Alphabet {
    /// It serves only for these.
    pub fn of(labels: impl IntoIterator<Item = Label>) -> Self {
        let (mut alphabet, mut names, mut chains) = (Self::default(), Vec::new(), Vec::new());
        for label in labels {
            match label.content() {
                Content::Name(name) if mark(&mut alphabet.names, name.0) => names.push(name),
                Content::Chain(chain) if mark(&mut alphabet.chains, chain.0) => {
                    chains.push((label.frames(), chain.0));
                }
                _ => {}
            }
        }
        alphabet.rank(names, chains);
        alphabet
    }

    fn rank(&mut self, mut names: Vec<Name>, chains: Vec<(Vec<Name>, u32)>) {
        names.extend(chains.iter().flat_map(|it| &it.0).filter(|it| mark(&mut self.names, it.0)));
        let mut names = Vec::from_iter(names.into_iter().map(|name| (name.as_str(), name.0)));
        names.par_sort_unstable();
        (1..).zip(names).for_each(|(place, (_, name))| self.names[name as usize] = place);

        let places = |(frames, chain): (Vec<Name>, u32)| {
            (Vec::from_iter(frames.into_iter().map(|it| self.names[it.0 as usize])), chain)
        };
        let mut chains = Vec::from_iter(chains.into_iter().map(places));
        chains.sort_unstable();
        (1..).zip(chains).for_each(|(place, (_, chain))| self.chains[chain as usize] = place);
    }

    /// A name's place in the order. All other labels share the last.
    #[inline]
    pub fn place(&self, label: Label) -> u32 {
        if let Content::Name(name) = label.content() {
            self.names[name.0 as usize]
        } else {
            u32::MAX
        }
    }

    /// By the first labels that differ. An empty one comes first.
    #[inline]
    pub fn compare(&self, these: &[Label], those: &[Label]) -> Ordering {
        let Some((&a, &b)) = these.iter().zip(those).find(|(a, b)| a != b) else {
            return Ordering::Equal;
        };
        let by = |places: &[u32], a, b| places[a as usize].cmp(&places[b as usize]);
        match (a.content(), b.content()) {
            (Content::Name(a), Content::Name(b)) => by(&self.names, a.0, b.0),
            (Content::Number(a), Content::Number(b)) => a.cmp(&b),
            (Content::Chain(a), Content::Chain(b)) => by(&self.chains, a.0, b.0),
            _ => a.bits().cmp(&b.bits()),
        }
    }
}

/// Returns whether the number is new.
#[inline]
fn mark(places: &mut Vec<u32>, number: u32) -> bool {
    if places.len() <= number as usize {
        places.resize(number as usize + 1, 0);
    }
    std::mem::replace(&mut places[number as usize], 1) == 0
}

//! Pairs the sites that agree on a key, and keeps track of the pairs.

use std::hash::Hash;
use std::iter;

use foldhash::{HashMap, HashSet};

use super::site::Site;
use crate::pair::{Pair, Side};

pub const EDITED: &str = "the line was edited";
const LOOK_ALIKE: &str = "several lines look alike";

pub struct Matcher<'s, 'a> {
    pub sites: &'s Pair<Vec<Site<'a>>>,
    /// For each site, its place on the other side.
    pub partners: Pair<Vec<Option<usize>>>,
    /// By the place of the old site.
    pub doubts: HashMap<usize, &'static str>,
    /// The places of the sites that have no partner.
    unpaired: Pair<Vec<usize>>,
}

/// What a round knows of a site that has no partner yet.
#[derive(Clone, Copy)]
pub struct Candidate<'s, 'a> {
    pub site: &'s Site<'a>,
    pub side: Side,
    pub index: usize,
}

impl<'s, 'a> Matcher<'s, 'a> {
    pub fn new(sites: &'s Pair<Vec<Site<'a>>>) -> Self {
        let partners = sites.as_ref().map(|side| vec![None; side.len()]);
        let unpaired = sites.as_ref().map(|side| (0..side.len()).collect());
        Self { sites, partners, doubts: HashMap::default(), unpaired }
    }

    pub fn unpaired(&self, side: Side) -> impl Iterator<Item = Candidate<'s, 'a>> {
        let sites = &self.sites[side];
        self.unpaired[side].iter().map(move |&index| Candidate { site: &sites[index], side, index })
    }

    pub fn paired(&self) -> impl Iterator<Item = Pair<&'s Site<'a>>> {
        let Pair { old, new } = self.sites;
        iter::zip(old, &self.partners.old)
            .filter_map(|(old, &at)| Some(Pair { old, new: &new[at?] }))
    }

    /// Pairs the sites that have no partner yet, and agree on what they are and on the key.
    pub fn round<K: Hash + Eq>(
        &mut self,
        doubt: Option<&'static str>,
        key: impl Fn(Candidate<'s, 'a>) -> Option<K>,
    ) {
        self.round_of_any_callee(doubt, |it| Some((it.site.what.1, key(it)?)));
    }

    pub fn round_of_any_callee<K: Hash + Eq>(
        &mut self,
        doubt: Option<&'static str>,
        key: impl Fn(Candidate<'s, 'a>) -> Option<K>,
    ) {
        let mut groups = HashMap::<_, Pair<Vec<usize>>>::default();
        for it in Side::BOTH.into_iter().flat_map(|side| self.unpaired(side)) {
            if let Some(key) = key(it) {
                groups.entry((it.site.what.0, key)).or_default()[it.side].push(it.index);
            }
        }
        groups.into_values().for_each(|group| self.pair_up(group, doubt));
        for side in Side::BOTH {
            self.unpaired[side].retain(|&index| self.partners[side][index].is_none());
        }
    }

    fn pair_up(&mut self, group: Pair<Vec<usize>>, doubt: Option<&'static str>) {
        let is_one_function = Side::BOTH.all(|side| {
            let function = |at: usize| (self.sites[side][at].home(), self.sites[side][at].function);
            group[side].windows(2).all(|two| function(two[0]) == function(two[1]))
        });
        let outcomes = Side::BOTH.map(|side| {
            Vec::from_iter(group[side].iter().map(|&at| self.sites[side][at].outcomes()))
        });
        let changes =
            Vec::from_iter(iter::zip(outcomes.old, outcomes.new).filter(|(old, new)| old != new));
        // One loses what another gains, as if they had changed places.
        let has_swap = || {
            let before = HashSet::from_iter(changes.iter().map(|change| change.0));
            changes.iter().any(|(_, after)| before.contains(after))
        };
        if group.old.len() == group.new.len() && (is_one_function || !has_swap()) {
            return self.link(group, doubt);
        }
        // Some were added, deleted or reordered, and nothing says which. Assume the least change.
        let doubt = doubt.or(Some(LOOK_ALIKE));
        for outcomes in [Some([false, true]), Some([true, false]), Some([true, true]), None] {
            let alike = Side::BOTH.map(|side| {
                let fits = |&index: &usize| {
                    self.partners[side][index].is_none()
                        && outcomes.is_none_or(|it| it == self.sites[side][index].outcomes())
                };
                group[side].iter().copied().filter(fits).collect()
            });
            self.link(alike, doubt);
        }
    }

    fn link(&mut self, Pair { old, new }: Pair<Vec<usize>>, doubt: Option<&'static str>) {
        for (old, new) in iter::zip(old, new) {
            (self.partners.old[old], self.partners.new[new]) = (Some(new), Some(old));
            let (before, after) = (&self.sites.old[old], &self.sites.new[new]);
            let doubt = match doubt {
                Some(EDITED) if before.text.is_none() || after.text.is_none() => {
                    (before.line != after.line).then_some("only the order of the lines is known")
                }
                doubt => doubt,
            };
            self.doubts.extend(doubt.map(|doubt| (old, doubt)));
        }
    }

    /// For each site, the last paired one on an earlier line of its function, by its old place.
    pub fn neighbours(&self, side: Side) -> Vec<Option<usize>> {
        let mut latest = HashMap::default();
        let mut found = Vec::new();
        for line in self.sites[side].chunk_by(|a, b| (a.file, a.line) == (b.file, b.line)) {
            let first = found.len();
            found.extend(line.iter().map(|site| latest.get(&site.home()).copied()));
            for (index, site) in (first..).zip(line) {
                if let Some(partner) = self.partners[side][index] {
                    latest.insert(site.home(), if side == Side::Old { index } else { partner });
                }
            }
        }
        found
    }
}

//! Finds each loop and call of one build in another, whose source may have been edited.
//!
//! A remark's anchor has three hashes: of its function's name, of its line, and of the next line
//! of code. Sites are paired in rounds, each of which asks for less than the one before.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::iter;

use foldhash::{HashMap, HashSet};

use super::{INLINE, Remark};
use crate::names::name::Name;
use crate::names::symbol;
use crate::pair::{Pair, Side};

const EDITED: &str = "the line was edited";
const MOVED: &str = "its function was renamed, or the code was moved";
const LOOK_ALIKE: &str = "several lines look alike";
const OTHER_CALLEE: &str = "the callee's type changed";

/// The remarks of one line on one optimization and, for a call, one callee.
struct Site<'a> {
    copies: Vec<&'a Remark>,
    file: Name,
    line: u32,
    what: (&'static str, Name),
    /// The function that it is written in.
    owner: &'static str,
    text: Option<&'static str>,
    next_text: Option<&'static str>,
}

/// A site in the old build, the new one or both.
pub struct Match<'a> {
    pub copies: Pair<Vec<&'a Remark>>,
    /// Why they might not be the same loop or call.
    pub doubt: Option<&'static str>,
}

pub fn pair(sides: Pair<&[Remark]>) -> Vec<Match<'_>> {
    let has_anchors = sides.all(|side| side.iter().any(|it| !it.anchor.is_empty()));
    let sites = sides.map(|side| sites(side, has_anchors));
    let partners = sites.as_ref().map(|side| vec![None; side.len()]);
    let mut matcher = Matcher { sites: &sites, partners, doubts: HashMap::default() };
    matcher.run();
    let mut pairs = Vec::new();
    for (index, site) in sites.old.iter().enumerate() {
        let copies = Pair { old: site.copies.clone(), new: matcher.counterparts(Side::Old, index) };
        pairs.push(Match { copies, doubt: matcher.doubts.get(&index).copied() });
    }
    for (index, site) in
        sites.new.iter().enumerate().filter(|it| matcher.partners.new[it.0].is_none())
    {
        pairs.push(Match {
            copies: Pair { old: matcher.counterparts(Side::New, index), new: site.copies.clone() },
            doubt: None,
        });
    }
    pairs
}

/// In order of file and line.
fn sites(remarks: &[Remark], has_anchors: bool) -> Vec<Site<'_>> {
    let mut sites = Vec::new();
    for line in remarks.chunk_by(|a, b| (a.file, a.line) == (b.file, b.line)) {
        let mut subjects = BTreeMap::<_, Vec<_>>::new();
        for remark in line.iter().filter(|remark| remark.line != 0) {
            subjects.entry((remark.topic(), remark.target())).or_default().push(remark);
        }
        sites.extend(subjects.into_iter().map(|(what, copies)| {
            // GCC may forget where an inlined copy came from.
            let first = *copies.iter().min_by_key(|it| it.via).expect("a site has a remark");
            let anchor = Some(first.anchor.as_str()).filter(|it| has_anchors && !it.is_empty());
            let mut hashes = anchor.into_iter().flat_map(|anchor| anchor.split('-'));
            let owner = hashes.next().unwrap_or(first.source.as_str());
            let (text, next_text) = (hashes.next(), hashes.next());
            Site { file: first.file, line: first.line, what, owner, text, next_text, copies }
        }));
    }
    sites
}

impl Site<'_> {
    fn outcomes(&self) -> [bool; 2] {
        [false, true].map(|is_done| self.copies.iter().any(|it| it.is_done == is_done))
    }

    /// Where it is, in terms that an edit elsewhere leaves alone.
    fn wording(&self) -> Option<(Name, &str, &str, &str)> {
        Some((self.file, self.owner, self.text?, self.next_text?))
    }
}

struct Matcher<'s, 'a> {
    sites: &'s Pair<Vec<Site<'a>>>,
    /// For each site, its place on the other side.
    partners: Pair<Vec<Option<usize>>>,
    /// By the place of the old site.
    doubts: HashMap<usize, &'static str>,
}

/// What a round knows of a site that has no partner yet.
struct Candidate<'s, 'a> {
    site: &'s Site<'a>,
    side: Side,
    index: usize,
}

impl<'s, 'a> Matcher<'s, 'a> {
    fn run(&mut self) {
        let sites = self.sites;
        self.round(None, |Candidate { site, .. }| {
            site.copies[0].is_system.then_some((site.file, site.line, site.what))
        });
        self.round(None, |Candidate { site, .. }| Some((site.wording()?, site.what)));
        self.round(None, |Candidate { site, .. }| {
            Some((site.file, site.owner, site.text?, site.what))
        });

        // The function went to another file, or got another name, or the code to another function.
        let owners = sites.as_ref().map(|side| -> HashSet<_> {
            side.iter().map(|site| (site.file, site.owner)).collect()
        });
        let is_homeless =
            |site: &Site, side: Side| !owners[side.other()].contains(&(site.file, site.owner));
        self.round(None, |Candidate { site, side, .. }| {
            is_homeless(site, side).then_some((site.owner, site.text?, site.what))
        });
        self.round(Some(MOVED), |Candidate { site, .. }| {
            Some((site.file, site.text?, site.next_text?, site.what))
        });
        self.round(Some(MOVED), |Candidate { site, side, .. }| {
            is_homeless(site, side).then_some((site.file, site.text?, site.what))
        });

        // The line is the same, but it calls an overload, another instantiation or through a pointer.
        let call =
            |site: &Site| (site.what.0 == INLINE).then_some((site.file, site.owner, site.text?));
        self.round(Some(OTHER_CALLEE), |Candidate { site, .. }| {
            Some((call(site)?, symbol::family(site.what.1.as_str())))
        });
        for indirect_side in Side::BOTH {
            self.round(None, |Candidate { site, side, .. }| {
                call(site).filter(|_| site.what.1.is_empty() == (side == indirect_side))
            });
        }

        // What is left was edited, if it lies between the same neighbours and its line is gone.
        let wordings = sites
            .as_ref()
            .map(|side| -> HashSet<_> { side.iter().filter_map(Site::wording).collect() });
        let neighbours = Side::BOTH.map(|side| self.neighbours(side));
        self.round(Some(EDITED), |Candidate { site, side, index }| {
            let is_still_there =
                site.wording().is_some_and(|it| wordings[side.other()].contains(&it));
            (!is_still_there).then_some((site.file, site.owner, neighbours[side][index], site.what))
        });
        // Without the source's hashes, a line's number is all that is left.
        self.round(None, |Candidate { site, .. }| {
            site.text.is_none().then_some((site.file, site.line, site.what))
        });
    }

    /// The other side's remarks on a site. Where GCC guesses the callee of a call through a pointer,
    /// it keeps that call beside a direct one. The other side may have made no such guess.
    fn counterparts(&self, side: Side, index: usize) -> Vec<&'a Remark> {
        let other = side.other();
        let calls_beside = |side: Side, site: &Site| {
            let (sites, place) = (&self.sites[side], (site.file, site.line));
            let first = sites.partition_point(|it| (it.file, it.line) < place);
            let line = (first..sites.len())
                .take_while(move |&at| (sites[at].file, sites[at].line) == place);
            let column = site.copies[0].column;
            line.filter(move |&at| {
                sites[at].what.0 == INLINE && sites[at].copies[0].column == column
            })
        };
        let unguessed = || {
            let site = Some(&self.sites[side][index]).filter(|site| site.what.0 == INLINE)?;
            let indirect =
                calls_beside(side, site).find(|&at| self.sites[side][at].what.1.is_empty())?;
            let partner = self.partners[side][indirect]?;
            let found = &self.sites[other][partner];
            (found.text == site.text && calls_beside(other, found).count() == 1).then_some(partner)
        };
        let partner = self.partners[side][index].or_else(unguessed);
        partner.map(|partner| self.sites[other][partner].copies.clone()).unwrap_or_default()
    }

    /// Pairs the sites that have no partner yet and give the same key.
    fn round<K: Hash + Eq>(
        &mut self,
        doubt: Option<&'static str>,
        key: impl Fn(Candidate<'s, 'a>) -> Option<K>,
    ) {
        let mut groups = HashMap::<K, Pair<Vec<usize>>>::default();
        for (side, sites) in Side::BOTH.zip(self.sites.as_ref()) {
            for (index, site) in sites.iter().enumerate() {
                if self.partners[side][index].is_none()
                    && let Some(key) = key(Candidate { site, side, index })
                {
                    groups.entry(key).or_default()[side].push(index);
                }
            }
        }
        for group in groups.into_values() {
            if group.old.len() == group.new.len() {
                self.link(group, doubt);
                continue;
            }
            // Some were added or deleted, and nothing says which. Assume the least change.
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
    fn neighbours(&self, side: Side) -> Vec<Option<usize>> {
        let mut latest = HashMap::default();
        let mut found = Vec::new();
        for line in self.sites[side].chunk_by(|a, b| (a.file, a.line) == (b.file, b.line)) {
            let first = found.len();
            found.extend(line.iter().map(|site| latest.get(&(site.file, site.owner)).copied()));
            for (index, site) in (first..).zip(line) {
                if let Some(partner) = self.partners[side][index] {
                    latest.insert(
                        (site.file, site.owner),
                        if side == Side::Old { index } else { partner },
                    );
                }
            }
        }
        found
    }
}

//! Finds each loop and call of one build in another, whose source may have been edited.
//!
//! A remark's anchor has hashes of its function's name, of its line, of the next line of code and,
//! for a loop, of its start.

mod matcher;
mod rounds;
mod site;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use self::matcher::Matcher;
use self::site::Site;
use super::Remark;
use crate::names::name::Name;
use crate::pair::{Pair, Side};

pub struct Matches<'a> {
    pub sites: Vec<Match<'a>>,
    /// The new name of each function that seems to have been renamed.
    pub renamed: HashMap<Name, Name>,
    /// By a function and an old line, the new line of its calls there, if they stayed together.
    pub call_lines: HashMap<(Name, u32), Option<u32>>,
}

/// A site in the old build, the new one or both.
pub struct Match<'a> {
    pub copies: Pair<Vec<&'a Remark>>,
    /// Why they might not be the same loop or call.
    pub doubt: Option<&'static str>,
}

pub fn pair(sides: Pair<&[Remark]>) -> Matches<'_> {
    let has_anchors = sides.all(|side| side.iter().any(|it| !it.anchor.is_empty()));
    let has_columns = sides.all(|side| side.iter().any(|it| it.column != 0));
    let sites = sides.map(|side| site::sites(side, has_anchors, has_columns));
    let mut matcher = Matcher::new(&sites);
    rounds::run(&mut matcher);
    let old = sites.old.iter().enumerate().map(|(index, site)| Match {
        copies: Pair { old: site.copies.clone(), new: counterparts(&matcher, Side::Old, index) },
        doubt: matcher.doubts.get(&index).copied(),
    });
    let new = matcher.unpaired(Side::New).map(|it| Match {
        copies: Pair {
            old: counterparts(&matcher, Side::New, it.index),
            new: it.site.copies.clone(),
        },
        doubt: None,
    });
    let (renamed, call_lines) = (renamed(&matcher, sides), call_lines(&matcher));
    Matches { sites: old.chain(new).collect(), renamed, call_lines }
}

/// The other side's remarks on a site. Where GCC guesses the callee of a call through a pointer,
/// it keeps that call beside a direct one. The other side may have made no such guess.
fn counterparts<'a>(matcher: &Matcher<'_, 'a>, side: Side, index: usize) -> Vec<&'a Remark> {
    let (Matcher { sites, partners, .. }, other) = (matcher, side.other());
    let calls_beside = |side: Side, site: &Site| {
        let (sites, place) = (&sites[side], (site.file, site.line));
        let first = sites.partition_point(|it| (it.file, it.line) < place);
        let line =
            (first..sites.len()).take_while(move |&at| (sites[at].file, sites[at].line) == place);
        let column = site.copies[0].column;
        line.filter(move |&at| sites[at].is_call() && sites[at].copies[0].column == column)
    };
    let unguessed = || {
        let site = Some(&sites[side][index]).filter(|site| site.is_call())?;
        let indirect = calls_beside(side, site).find(|&at| sites[side][at].what.1.is_empty())?;
        let partner = partners[side][indirect]?;
        let found = &sites[other][partner];
        (found.text == site.text && calls_beside(other, found).count() == 1).then_some(partner)
    };
    let partner = partners[side][index].or_else(unguessed);
    partner.map(|partner| sites[other][partner].copies.clone()).unwrap_or_default()
}

/// The functions that a site is written in, as opposed to inlined into.
fn writers(site: &Site) -> BTreeSet<Name> {
    site.copies.iter().filter(|it| it.via == 0).map(|it| it.source).collect()
}

fn renamed(matcher: &Matcher, sides: Pair<&[Remark]>) -> HashMap<Name, Name> {
    let known = sides.map(|side| HashSet::from_iter(side.iter().map(|it| it.source)));
    let mut renamed = HashMap::default();
    for sites in matcher.paired() {
        let Pair { old, new } = sites.map(writers);
        // A template's instantiations keep their arguments.
        let is_single = old.len() == 1 && new.len() == 1;
        let key = |name: Name| if is_single { String::new() } else { template_arguments(name) };
        let new: HashMap<_, _> =
            new.iter().filter(|it| !known.old.contains(it)).map(|&it| (key(it), it)).collect();
        for &old in old.iter().filter(|it| !known.new.contains(it)) {
            if let Some(&new) = new.get(&key(old)) {
                renamed.entry(old).or_insert(new);
            }
        }
    }
    renamed
}

fn template_arguments(function: Name) -> String {
    let mut depth = 0;
    let is_inside = |&letter: &char| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        depth > 0
    };
    function.as_str().chars().filter(is_inside).collect()
}

fn call_lines(matcher: &Matcher) -> HashMap<(Name, u32), Option<u32>> {
    let mut lines = HashMap::default();
    for Pair { old, new } in matcher.paired().filter(|sites| sites.old.is_call()) {
        for function in writers(old) {
            let line = lines.entry((function, old.line)).or_insert(Some(new.line));
            *line = line.filter(|&line| line == new.line);
        }
    }
    lines
}

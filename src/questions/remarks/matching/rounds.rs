//! The order in which a loop or call is looked for. Each round asks for less than the one before.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use super::super::{NO_BODY, VECTORIZE};
use super::matcher::{Candidate, EDITED, Matcher};
use super::site::{Code, Home, Site};
use crate::names::name::Name;
use crate::names::symbol;
use crate::pair::{Pair, Side};

const MOVED: &str = "its function was renamed, or the code was moved";
const OTHER_CALLEE: &str = "the callee's type changed";
const RENAMED_CALLEE: &str = "the callee was renamed or replaced";

pub fn run(matcher: &mut Matcher) {
    in_the_same_function(matcher);
    let homes = with_its_function(matcher);
    let home = |it: Candidate| match it.side {
        Side::Old => homes.get(&it.site.home()).copied().unwrap_or(it.site.home()),
        Side::New => it.site.home(),
    };
    matcher.round(Some(MOVED), |it| Some((home(it), it.site.text?)));
    edited(matcher, home);
    out_of_its_function(matcher);
    // Without the source's hashes, a line's number is all that is left.
    matcher.round(None, |Candidate { site, .. }| {
        site.text.is_none().then_some((site.file, site.line))
    });
}

/// What each side's sites have of something.
struct Known<T>(Pair<HashSet<T>>);

impl<T: Hash + Eq> Known<T> {
    fn new<All: IntoIterator<Item = T>>(matcher: &Matcher, of: impl Fn(&Site) -> All) -> Self {
        Self(matcher.sites.as_ref().map(|sites| sites.iter().flat_map(&of).collect()))
    }

    fn is_only_on(&self, side: Side, thing: &T) -> bool {
        !self.0[side.other()].contains(thing)
    }
}

fn in_the_same_function(matcher: &mut Matcher) {
    matcher.round(None, |Candidate { site, .. }| {
        site.copies[0].is_system.then_some((site.file, site.line))
    });
    // Overloads and the members of different classes share a home.
    for way in Code::BOTH {
        matcher.round(None, |Candidate { site, .. }| {
            Some((site.home(), site.function, site.code(way)?))
        });
    }
    for way in Code::BOTH {
        matcher.round(None, |Candidate { site, .. }| Some((site.home(), site.code(way)?)));
    }
    // Two loops with one head are not the same loop if each is found whole somewhere else.
    let codes = |site: &Site| Code::BOTH.map(|way| site.code(way)).into_iter().flatten();
    let left = Side::BOTH.map(|side| -> HashSet<_> {
        matcher
            .unpaired(side)
            .flat_map(|it| codes(it.site).map(|code| (it.site.what, code)))
            .collect()
    });
    for settled_side in Side::BOTH {
        matcher.round(None, |Candidate { site, side, .. }| {
            let has_moved = codes(site).any(|code| left[side.other()].contains(&(site.what, code)));
            (side != settled_side || !has_moved).then_some((site.home(), site.text?))
        });
    }
}

/// The function went to another file, or got another name, or both. Gives the new home of each.
fn with_its_function(matcher: &mut Matcher) -> HashMap<Home, Home> {
    let homes = Known::new(matcher, |site| [site.home()]);
    let files = Known::new(matcher, |site| [site.file]);
    let is_homeless = |it: Candidate| homes.is_only_on(it.side, &it.site.home());
    let file_name = |site: &Site| site.file.as_str().rsplit('/').next();
    matcher.round(None, |it| {
        is_homeless(it).then_some((file_name(it.site), it.site.owner, it.site.lines()?))
    });
    for way in Code::BOTH {
        matcher.round(None, |it| is_homeless(it).then_some((it.site.owner, it.site.code(way)?)));
    }
    matcher.round(None, |it| is_homeless(it).then_some((it.site.owner, it.site.text?)));
    for way in Code::BOTH {
        matcher.round(Some(MOVED), |it| Some((it.site.file, it.site.code(way)?)));
    }
    for way in Code::BOTH {
        matcher.round(Some(MOVED), |it| {
            it.site.code(way).filter(|_| it.side == Side::New || is_homeless(it))
        });
    }

    let mut moves = HashMap::default();
    for Pair { old, new } in matcher.paired() {
        if homes.is_only_on(Side::Old, &old.home()) && homes.is_only_on(Side::New, &new.home()) {
            moves.entry(old.home()).or_insert(new.home());
        }
    }
    // One line says little, so the file must be the same or seem renamed. A call has its callee too.
    let targets: HashSet<_> = moves.values().copied().collect();
    let is_open = |it: Candidate| match it.side {
        Side::Old => is_homeless(it) && !moves.contains_key(&it.site.home()),
        Side::New => is_homeless(it) && !targets.contains(&it.site.home()),
    };
    let lasting_file =
        |it: Candidate| Some(it.site.file).filter(|file| !files.is_only_on(it.side, file));
    let place =
        |it: Candidate| is_open(it).then(|| lasting_file(it).filter(|_| !it.site.is_call()));
    matcher.round(Some(MOVED), |it| Some((place(it)?, it.site.text?)));
    matcher.round(Some(MOVED), |it| {
        Some((place(it)?, it.site.next_text.filter(|_| !it.site.is_call())?))
    });

    let arrivals = matcher.unpaired(Side::New).filter(|&it| is_open(it));
    let arrivals: HashMap<_, _> = arrivals.map(|it| (it.site.owner, it)).collect();
    let namesakes = matcher.unpaired(Side::Old).filter(|&it| is_open(it)).filter_map(|old| {
        let &new = arrivals.get(old.site.owner)?;
        lasting_file(old)
            .and(lasting_file(new))
            .is_none()
            .then_some((old.site.home(), new.site.home()))
    });
    let namesakes: Vec<_> = namesakes.collect();
    moves.extend(namesakes);
    moves
}

fn edited(matcher: &mut Matcher, home: impl Fn(Candidate) -> Home) {
    // The line is the same, but it calls an overload, another instantiation or through a pointer.
    let call = |it: Candidate| it.site.is_call().then_some((home(it), it.site.text?));
    matcher.round_of_any_callee(Some(OTHER_CALLEE), |it| {
        Some((call(it)?, symbol::family(it.site.what.1.as_str())))
    });
    for indirect_side in Side::BOTH {
        matcher.round_of_any_callee(None, |it| {
            call(it).filter(|_| it.site.what.1.is_empty() == (it.side == indirect_side))
        });
    }

    // What is left was edited, if it lies between the same neighbours and its line is gone.
    let wording = |site: &Site| site.lines().map(|lines| (site.home(), lines));
    let wordings = Known::new(matcher, wording);
    let neighbours = Side::BOTH.map(|side| matcher.neighbours(side));
    let place = |it: Candidate| {
        let is_gone = wording(it.site).is_none_or(|line| wordings.is_only_on(it.side, &line));
        is_gone.then_some((home(it), neighbours[it.side][it.index]))
    };
    matcher.round(Some(EDITED), place);

    // A callee was renamed if neither build knows the other's name for it, and both have its body.
    let names =
        |site: &Site| Vec::from_iter(site.copies.iter().map(|it| it.source).chain([site.what.1]));
    let names = Known::<Name>::new(matcher, names);
    matcher.round_of_any_callee(Some(RENAMED_CALLEE), |it| {
        let Site { what: (_, callee), copies, text, .. } = it.site;
        let has_body =
            copies.iter().all(|it| it.reason.as_str() != NO_BODY) && !copies[0].is_system;
        let is_renamed = it.site.is_call() && text.is_some() && names.is_only_on(it.side, callee);
        place(it).filter(|_| is_renamed && has_body && !callee.is_empty())
    });
}

/// The code left a function that is still there, as for an inline function in a header.
fn out_of_its_function(matcher: &mut Matcher) {
    for way in Code::BOTH {
        matcher.round(Some(MOVED), |it| it.site.code(way));
    }
    // Whatever its text, it is then compiled into the function that it was written in, or the reverse.
    for inlined_side in Side::BOTH {
        let holder = |Candidate { site, side, .. }: Candidate| {
            let is_inlined = side == inlined_side;
            let copy = site.copies.iter().find(|it| (it.via != 0) == is_inlined);
            copy.filter(|_| site.what.0 == VECTORIZE && site.text.is_some()).map(|it| it.source)
        };
        matcher.round(Some(MOVED), holder);
    }
}

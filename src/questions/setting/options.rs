//! How two lists of options differ. Order counts only among options that act on one another.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::pair::{Pair, Side};

/// Words that tie `-f` options of different names together, as `-ffast-math` and `-fsigned-zeros`.
#[rustfmt::skip]
const FAMILIES: [&[&str]; 7] = [
    &["math", "signed-zeros", "signaling-nans", "cx-", "excess-precision", "fp-contract"],
    &["pic", "pie", "PIC", "PIE"],
    &["signed"],
    &["wrapv", "trapv", "strict-overflow"],
    &["vect"],
    &["hosted", "freestanding", "builtin"],
    &["prefix-map"],
];
/// The linker's options that act on the libraries after them.
const ON_LIBRARIES: [&str; 8] =
    ["-l", "-B", "-static", "as-needed", "whole-archive", "-state", "-group", "-("];

/// What each side has that the other lacks or has in another place, in the order given.
pub fn difference(sides: Pair<Vec<&str>>) -> Pair<Vec<&str>> {
    let mut families = BTreeMap::<_, Pair<Vec<_>>>::new();
    for side in Side::BOTH {
        for option in without_repeats(&sides[side]) {
            families.entry(family(option.1)).or_default()[side].push(option);
        }
    }
    let mut changed = Pair::<Vec<_>>::default();
    for members in families.into_values() {
        let moved = within_family(members);
        Side::BOTH.into_iter().for_each(|side| changed[side].extend(&moved[side]));
    }
    changed.map(|mut options: Vec<Placed>| {
        options.sort_unstable();
        options.into_iter().map(|option| option.1).collect()
    })
}

/// An option with its place in the list.
type Placed<'a> = (usize, &'a str);

/// A folder is searched where it is first named. Any other option acts where it comes last, except
/// that a linker may need a library twice.
fn without_repeats<'a>(options: &[&'a str]) -> Vec<Placed<'a>> {
    let mut places = HashMap::default();
    for (place, &option) in options.iter().enumerate() {
        let is_searched = ["-I", "-i", "-Wl,-L"].iter().any(|it| option.starts_with(it));
        let kept = places.entry(option).or_insert(place);
        *kept = if is_searched { *kept } else { place };
    }
    let is_kept = |&(place, option): &Placed| places[option] == place || family(option) == "-Wl,-l";
    options.iter().copied().enumerate().filter(is_kept).collect()
}

fn within_family(mut members: Pair<Vec<Placed>>) -> Pair<Vec<Placed>> {
    let names = members.as_ref().map(|it| it.iter().map(|it| it.1).collect::<Vec<_>>());
    let sets = names.as_ref().map(|names| names.iter().copied().collect::<HashSet<_>>());
    let shared = Side::BOTH.map(|side| {
        let other = &sets[side.other()];
        names[side].iter().filter(|name| other.contains(*name)).collect::<Vec<_>>()
    });
    let pairs = || names.old.iter().zip(&names.new);
    let same_start = pairs().take_while(|(old, new)| old == new).count();
    let from_the_end =
        names.old[same_start..].iter().rev().zip(names.new[same_start..].iter().rev());
    let same_end = from_the_end.take_while(|(old, new)| old == new).count();
    for side in Side::BOTH {
        let members = &mut members[side];
        if shared.old == shared.new {
            members.retain(|option| !sets[side.other()].contains(option.1));
        } else {
            members.truncate(members.len() - same_end);
            members.drain(..same_start);
        }
    }
    members
}

/// A name that the options share whose order can matter.
fn family(option: &str) -> String {
    let before = |text: &str, ends: &[char]| text.split(ends).next().unwrap_or_default().to_owned();
    let positive = option.replacen("no-", "", 1);
    if let Some(inner) = positive.strip_prefix("-Wl,") {
        return match inner.strip_prefix("-z ") {
            Some(_) => "-z".into(),
            None if ON_LIBRARIES
                .iter()
                .any(|it| inner.starts_with(it) || it.len() > 2 && inner.ends_with(it)) =>
            {
                "-Wl,-l".into()
            }
            None if inner.starts_with("--") => before(&positive, &['=']),
            None => positive.chars().take("-Wl,-L".len()).collect(),
        };
    }
    match option.as_bytes() {
        [b'-', b'D' | b'U', ..] => before(&option[2..], &['=']),
        [b'-', b'O' | b'I' | b'g' | b'A', ..] => option[..2].into(),
        [b'-', b'm', ..] if !option.contains('=') => "-m".into(),
        [b'-', b'f', ..] => {
            let name = before(&positive[2..], &['=']);
            let tied = FAMILIES.iter().find(|words| words.iter().any(|word| name.contains(word)));
            format!("-f{}", tied.map_or(before(&name, &['-']), |words| words[0].into()))
        }
        _ if option == "-ansi" => "-std".into(),
        _ => before(positive.strip_prefix("--param=").unwrap_or(&positive), &['=', ' ']),
    }
}

//! The shorter ways to write a name.

use std::borrow::Cow;
use std::iter;
use std::ops::Range;

use super::clones::{source, unnumbered};
use super::outline::{Group, Outline, is_word_byte};

/// A name is spelt from at most this many of its scopes, which keeps the work linear.
const MOST_SCOPES: usize = 8;

/// All that a user may call the function. The name itself comes first, and some may come twice.
pub fn spellings(name: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let shorter = (!name.bytes().all(is_word_byte)).then_some(name).into_iter().flat_map(|name| {
        let before_parentheses = name.match_indices('(').map(|(at, _)| name[..at].into());
        let written = source(name);
        let outline = Outline::of(written);
        let tags = outline.arguments.iter().filter(|it| written[it.open..].starts_with('['));
        let whole = 0..written.len();
        let plainer =
            [without(written, whole.clone(), tags), without(written, whole, &outline.arguments)];
        let plainer = plainer.into_iter().filter(move |text| text != written).flat_map(|text| {
            cuts(&Outline::of(&text), &text).into_iter().map(move |cut| text[cut].to_owned().into())
        });
        let as_written = cuts(&outline, written).into_iter().map(|cut| written[cut].into());
        [written.into(), unnumbered(name)]
            .into_iter()
            .chain(as_written)
            .chain(plainer)
            .chain(before_parentheses)
    });
    iter::once(name.into()).chain(shorter)
}

/// The template that a name instantiates: `std::vector::push_back`.
pub fn family(template: &str) -> Cow<'_, str> {
    let template = source(template);
    let outline = Outline::of(template);
    // What stands between a function's name and something local to it differs by instantiation.
    let is_parameters = |group: &&Group| {
        template[group.open..].starts_with('(')
            && outline.enclosing.binary_search(&group.open).is_ok()
    };
    let mut dropped: Vec<_> =
        outline.groups.iter().filter(is_parameters).chain(&outline.arguments).collect();
    dropped.sort_unstable_by_key(|group| group.open);
    without(template, outline.name.clone(), dropped)
}

/// The outermost scope, or nothing. A name does not say whether that is a namespace or a class.
pub fn namespace(name: &str) -> &str {
    let name = source(name);
    let outline = Outline::of(name);
    let Some(end) = outline.scopes.first().map(|second| second - "::".len()) else { return "" };
    if outline.enclosing.first().is_some_and(|&function| function <= end) {
        return "";
    }
    let end = outline.arguments.first().map_or(end, |arguments| arguments.open.min(end));
    match &name[outline.name.start..end] {
        "{anonymous}" => "(anonymous namespace)",
        scope => scope,
    }
}

/// The name from each of its scopes on, with less and less after it.
fn cuts(outline: &Outline, text: &str) -> Vec<Range<usize>> {
    let last_arguments = outline.arguments.last().filter(|it| it.close + 1 == outline.name.end);
    let mut ends = vec![text.len(), outline.name.end];
    ends.extend(outline.parameters.map(|it| it.close + 1));
    ends.extend(last_arguments.map(|it| text[..it.open].trim_end().len()));
    ends.extend(outline.enclosing.iter().take(MOST_SCOPES));
    ends.dedup();
    // In another host's name, the words before a space are no return type.
    let is_declaration = outline.parameters.is_some() || !outline.scopes.is_empty();
    let first = if is_declaration { outline.name.start } else { 0 };
    let starts = outline.scopes.iter().rev().take(MOST_SCOPES).copied().chain([first]);
    let cuts = starts.flat_map(|start| ends.iter().map(move |&end| start..end));
    cuts.filter(|cut| !cut.is_empty()).collect()
}

/// That part of the text, less the groups, which are in order and do not nest.
fn without<'a, 'g>(
    text: &'a str,
    part: Range<usize>,
    groups: impl IntoIterator<Item = &'g Group>,
) -> Cow<'a, str> {
    let (mut kept, mut at) = (String::new(), part.start);
    for group in groups.into_iter().filter(|group| group.close < part.end) {
        kept += text[at..group.open].trim_end();
        at = group.close + 1;
    }
    if at == part.start { text[part].into() } else { (kept + &text[at..part.end]).into() }
}

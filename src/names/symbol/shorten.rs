//! Fits the names of one table column into its width.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use unicode_width::UnicodeWidthChar;

use super::clones::source;
use super::outline::{Group, Outline, is_word_byte};

const ELLIPSIS: char = '…';

/// One text for each name. Names that differ get texts that differ, even if the width is too
/// small for that.
pub fn shorten_all(names: &[&str], width: usize) -> Vec<String> {
    let mut shown: HashMap<&str, String> = HashMap::default();
    let mut alike: HashMap<String, Vec<Long>> = HashMap::default();
    for &name in names.iter().collect::<HashSet<_>>() {
        if name.chars().map(columns).sum::<usize>() <= width {
            shown.insert(name, name.into());
        } else {
            let long = Long::new(name);
            alike.entry(long.fit(width, 0..0)).or_default().push(long);
        }
    }
    let mut taken: HashSet<String> = shown.values().cloned().collect();
    let mut alike: Vec<_> = alike.into_iter().collect();
    alike.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    // The last resort is a number after the name.
    let beside_number = width.saturating_sub(format!(" #{}", names.len()).len());
    let mut numbers: HashMap<String, usize> = HashMap::default();
    for (_, mut set) in alike {
        set.sort_unstable_by_key(|long| (long.without_return_type(), long.text));
        for (index, long) in set.iter().enumerate() {
            let neighbours = [index.wrapping_sub(1), index + 1].map(|index| set.get(index));
            let parting = neighbours.into_iter().flatten().map(|other| long.parting(other)).max();
            let telling = parting.map_or(0..0, |at| long.word_at(at, width / 3));
            let mut text = long.fit(width, telling);
            while !taken.insert(text.clone()) {
                let stem = long.fit(beside_number, 0..0);
                let number = numbers.entry(stem.clone()).or_insert(1);
                *number += 1;
                text = format!("{stem} #{number}");
            }
            shown.insert(long.text, text);
        }
    }
    names.iter().map(|name| shown[name].clone()).collect()
}

fn columns(character: char) -> usize {
    // This selector can widen the character before it.
    if character == '\u{fe0f}' { 1 } else { character.width().unwrap_or(1) }
}

/// A name that is too wide.
struct Long<'a> {
    text: &'a str,
    outline: Outline,
    /// Where it starts without its return type.
    start: usize,
}

impl<'a> Long<'a> {
    fn new(text: &'a str) -> Self {
        let outline = Outline::of(source(text));
        let is_plain_function =
            outline.parameters.is_some() && !text[..outline.name.start].ends_with("(*");
        // `thunk to` and `guard variable for` are no return types.
        let is_described =
            [" to ", " for "].iter().any(|it| text[..outline.name.start].contains(it));
        let start = if is_plain_function && !is_described { outline.name.start } else { 0 };
        Self { text, outline, start }
    }

    fn without_return_type(&self) -> &'a str {
        &self.text[self.start..]
    }

    /// The offset of the first byte that differs from the other name's.
    fn parting(&self, other: &Self) -> usize {
        let pairs = self.without_return_type().bytes().zip(other.without_return_type().bytes());
        self.start + pairs.take_while(|(ours, theirs)| ours == theirs).count()
    }

    /// The word around that offset, or about `most` bytes of it. It may start with a sign: `-1`, `&`.
    fn word_at(&self, at: usize, most: usize) -> Range<usize> {
        let (before, after) = self.text.as_bytes().split_at(at);
        let is_word = |byte: &&u8| is_word_byte(**byte);
        let back = before[self.start..].iter().rev().take_while(is_word).count();
        let start = at - if back < most { back } else { most / 2 };
        let sign = usize::from(after.first().is_some_and(|byte| !b" ,>)".contains(byte)));
        let end = at + sign + after[sign..].iter().take_while(is_word).count();
        let end = end.min(start + most);
        self.text.floor_char_boundary(start)..self.text.ceil_char_boundary(end)
    }

    /// The name within `width` columns, with the `telling` part in view if there is room.
    fn fit(&self, width: usize, telling: Range<usize>) -> String {
        let plain = self.hidden(width);
        let overlaps = |it: &Range<usize>| it.start.max(telling.start) < it.end.min(telling.end);
        let needed = self.text[telling.clone()].chars().map(columns).sum::<usize>() + 1;
        if !plain.iter().any(overlaps) || needed >= width {
            return self.render(plain);
        }
        let around = |it: Range<usize>| {
            [it.start..it.end.min(telling.start), it.start.max(telling.end)..it.end]
        };
        self.render(
            self.hidden(width - needed).into_iter().flat_map(around).filter(|it| !it.is_empty()),
        )
    }

    fn render(&self, hidden: impl IntoIterator<Item = Range<usize>>) -> String {
        let (mut text, mut at) = (String::new(), self.start);
        for part in hidden {
            text += &self.text[at..part.start];
            text.push(ELLIPSIS);
            at = part.end;
        }
        text + &self.text[at..]
    }

    /// What to leave out, in order: the insides of brackets, then outer scopes or folders, then
    /// the middle.
    fn hidden(&self, width: usize) -> Vec<Range<usize>> {
        let mut hidden = self.hidden_in_brackets(width);
        // Each character that is left, or ellipsis, with its offset and the columns from there on.
        let mut cells = Vec::new();
        let mut at = self.start;
        for part in hidden.iter().chain([&(self.text.len()..self.text.len())]) {
            let characters = self.text[at..part.start].char_indices();
            cells.extend(characters.map(|(offset, character)| (at + offset, columns(character))));
            cells.push((part.start, usize::from(!part.is_empty())));
            at = part.end;
        }
        let mut total = 0;
        for (_, columns) in cells.iter_mut().rev() {
            total += *columns;
            *columns = total;
        }
        if total <= width {
            return hidden;
        }
        let room = width.saturating_sub(1);
        let is_break = |at: usize| match self.outline.parameters {
            None if self.outline.scopes.is_empty() => self.text[at..].starts_with('/'),
            _ => self.outline.scopes.binary_search(&(at + "::".len())).is_ok(),
        };
        let first_within = |room| cells.partition_point(|&(_, rest)| rest > room);
        let cut = match cells[first_within(room)..].iter().find(|&&(at, _)| is_break(at)) {
            Some(&(at, _)) => self.start..at,
            None => {
                // Even the last part is too long, so its start and end share the room.
                let last = cells.iter().rposition(|&(at, _)| is_break(at));
                let last = last.filter(|&last| last > 0 && room > 2);
                let (from, rest) = cells[last.unwrap_or(0)];
                let room = room - usize::from(last.is_some());
                if last.is_some() {
                    hidden.push(self.start..from);
                }
                let head = cells.partition_point(|&(_, after)| after + room - room / 3 >= rest) - 1;
                cells[head].0..cells[first_within(room / 3)].0
            }
        };
        hidden.push(cut);
        merged(hidden)
    }

    /// Empties the innermost brackets first, and of those the widest, until the name fits.
    fn hidden_in_brackets(&self, width: usize) -> Vec<Range<usize>> {
        let mut before = vec![0; self.text.len() + 1];
        for (at, character) in self.text.char_indices() {
            before[at + character.len_utf8()] = before[at] + columns(character);
        }
        let mut brackets: Vec<Brackets> = Vec::new();
        let mut around: Vec<usize> = Vec::new();
        for &group in self.outline.groups.iter().filter(|group| group.open >= self.start) {
            while around.pop_if(|outer| brackets[*outer].group.close < group.open).is_some() {}
            let parent = around.last().copied();
            if parent.is_some() || !self.is_name(group) {
                let width = before[group.close] - before[group.open + 1];
                brackets.push(Brackets { group, parent, depth: around.len(), width, saved: 0 });
                around.push(brackets.len() - 1);
            }
        }
        let mut order: Vec<_> = (0..brackets.len()).collect();
        order.sort_by_key(|&index| Reverse((brackets[index].depth, brackets[index].width)));
        let mut total = before[self.text.len()] - before[self.start];
        let mut hidden = Vec::new();
        for index in order {
            let Brackets { group, parent, width: inside, saved, .. } = brackets[index];
            if total > width && inside > 1 {
                total -= inside - saved - 1;
                hidden.push(group.inside());
                parent.inspect(|&parent| brackets[parent].saved += inside - 1);
            }
        }
        merged(hidden)
    }

    /// Whether the brackets are, or hold, the name of a lambda or a function.
    fn is_name(&self, group: Group) -> bool {
        let inside = &self.text[group.inside()];
        inside.starts_with("lambda") && !inside.starts_with("lambda at ")
            || group.open < self.outline.name.start && self.outline.name.start < group.close
    }
}

#[derive(Clone, Copy)]
struct Brackets {
    group: Group,
    parent: Option<usize>,
    depth: usize,
    /// The columns between them.
    width: usize,
    /// How many of those went when the brackets inside were emptied.
    saved: usize,
}

/// In order, with those that overlap or touch joined.
fn merged(mut parts: Vec<Range<usize>>) -> Vec<Range<usize>> {
    parts.sort_unstable_by_key(|part| part.start);
    parts.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        if joins {
            kept.end = kept.end.max(next.end);
        }
        joins
    });
    parts
}

//! Folded stacks: `outer;inner 12` on each line.

use std::io::{self, Write};

use crate::document::{messages, text};
use crate::names::escape;
use crate::names::name::Name;
use crate::pair::Side;
use crate::query::flame::Flame;
use crate::query::totals::Totals;

/// The stack of a row to which none of the keys applies.
const NO_FRAME: &str = "(none)";

pub fn write(output: &mut dyn Write, totals: &Totals) -> io::Result<()> {
    let mut flame = Flame::default();
    totals.table.rows().for_each(|row| flame.add(Side::New, row, &totals.by));
    let negative = flame.frames.iter().filter(|frame| frame.own < 0).count();
    if negative > 0 {
        let stacks = text::counted(negative, "stack", "stacks");
        messages::warning(format_args!("left out {stacks} below zero, which cannot be drawn"));
    }
    let drawn = flame.frames.iter().enumerate().filter(|(_, frame)| frame.own > 0);
    let mut stacks: Vec<_> = drawn.map(|(place, frame)| (flame.stack(place), frame.own)).collect();
    stacks.sort_unstable();
    stacks.iter().try_for_each(|(names, sum)| {
        let stack = names.iter().map(|&name| frame(name)).collect::<Vec<_>>().join(";");
        writeln!(output, "{} {sum}", if stack.is_empty() { NO_FRAME } else { &stack })
    })
}

/// Writes as `\xNN` whatever a reader would take for more than a part of the name.
fn frame(name: Name) -> String {
    let name = text::printable(name.as_str());
    // A number at the end would be read as the first value of a line that compares two profiles.
    let before_number = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.').len();
    let mut frame = String::with_capacity(name.len());
    for (start, character) in name.char_indices() {
        let end = start + character.len_utf8();
        let is_lost_space = character.is_whitespace() && (start == 0 || end == before_number);
        if character == ';' || character == '#' && start == 0 || is_lost_space {
            escape::push_escaped(&mut frame, &name.as_bytes()[start..end]);
        } else {
            frame.push(character);
        }
    }
    frame
}

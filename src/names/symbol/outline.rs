//! Finds the parts of a C++ name as a demangler, GCC or clang prints it. Any text has an outline.

use std::ops::Range;

const OPERATOR: &str = "operator";
/// Longer ones come first, so that the first match is the whole sign.
const SIGNS: &[&str] = &[
    "<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "->", "&&", "&=", "*=", "<",
    ">", "&", "*", "/=", "/", "\"\" ",
];
/// Words whose parentheses hold no parameters.
const TYPE_WORDS: &[&str] = &["decltype", "typeof", "__typeof__", "__vector", "__attribute__"];
/// What may follow a function's parameters.
const QUALIFIERS: &[&str] = &["const", "volatile", "restrict", "noexcept", "mutable"];

/// A pair of brackets, by their offsets.
#[derive(Clone, Copy)]
pub struct Group {
    pub open: usize,
    pub close: usize,
}

impl Group {
    pub fn inside(self) -> Range<usize> {
        self.open + 1..self.close
    }
}

#[derive(Default)]
pub struct Outline {
    /// Every pair of brackets, in the order in which they open.
    pub groups: Vec<Group>,
    /// The name with its scopes and template arguments, without return type or parameters.
    pub name: Range<usize>,
    /// Where each part of the name after a `::` starts.
    pub scopes: Vec<usize>,
    /// The template arguments and ABI tags of the name and of its scopes.
    pub arguments: Vec<Group>,
    /// Where the names of the functions that it is local to end.
    pub enclosing: Vec<usize>,
    pub parameters: Option<Group>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self { groups: groups(text), ..Self::default() };
        let bytes = text.as_bytes();
        let (mut at, mut next_group) = (0, 0);
        // The name of `operator unsigned int` runs on to its parameters.
        let mut in_conversion = false;
        while at < bytes.len() {
            next_group += outline.groups[next_group..].iter().take_while(|it| it.open < at).count();
            if let Some(&group) = outline.groups.get(next_group).filter(|it| it.open == at) {
                at = outline.pass_group(text, group);
                in_conversion &= outline.parameters.is_none();
            } else if is_word_byte(bytes[at]) {
                let end = word_end(text, at);
                let word = &text[at..end];
                if outline.parameters.is_some() && word == "requires" {
                    break;
                }
                if outline.parameters.is_some() && !QUALIFIERS.contains(&word) {
                    outline.restart(at);
                }
                in_conversion |= word == OPERATOR && text[end..].starts_with(' ');
                at = end;
            } else if in_conversion {
                at += 1;
            } else if text[at..].starts_with("::") {
                outline.enclosing.extend(outline.parameters.take().map(|it| it.open));
                at += 2;
                outline.scopes.push(at);
            } else {
                at += 1;
                let ends_type = matches!(bytes[at - 1], b' ' | b'*' | b'&');
                // A space also parts `operator<` from its template arguments.
                let goes_on = matches!(bytes.get(at), None | Some(b'<' | b'['));
                if ends_type && !goes_on && outline.parameters.is_none() {
                    outline.restart(at);
                }
            }
            if outline.parameters.is_some() && bytes.get(at) == Some(&b')') {
                break;
            }
        }
        let end = text.find(" [with ").filter(|&end| end >= outline.innermost());
        outline.name.end = outline.parameters.map(|it| it.open).or(end).unwrap_or(text.len());
        outline
    }

    /// Where the name starts without its scopes.
    pub fn innermost(&self) -> usize {
        self.scopes.last().copied().unwrap_or(self.name.start)
    }

    /// Takes all before `at` for a return type.
    fn restart(&mut self, at: usize) {
        *self = Self { groups: std::mem::take(&mut self.groups), name: at..at, ..Self::default() };
    }

    /// Notes what the group is, and returns where to go on.
    fn pass_group(&mut self, text: &str, group: Group) -> usize {
        let (before, inside) = (&text[..group.open], &text[group.inside()]);
        let starts_part = group.open == self.innermost();
        match text.as_bytes()[group.open] {
            _ if self.parameters.is_some() => {}
            // A function that returns a pointer to a function or array is named inside that type.
            b'(' if starts_part && inside.starts_with(['*', '&']) => return group.open + 1,
            b'(' if !starts_part && !TYPE_WORDS.contains(&&before[self.innermost()..]) => {
                self.parameters = Some(group);
            }
            b'<' if !starts_part => self.arguments.push(group),
            b'[' if inside.starts_with("abi:") => self.arguments.push(group),
            _ if starts_part && inside.starts_with("lambda") && before.ends_with("::") => {
                self.enclosing.push(group.open - 2);
            }
            _ => {}
        }
        group.close + 1
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// Where the word at `start` ends. An operator's sign is part of its word.
fn word_end(text: &str, start: usize) -> usize {
    let end = start + text[start..].bytes().take_while(|&byte| is_word_byte(byte)).count();
    if &text[start..end] != OPERATOR {
        return end;
    }
    let rest = &text[end..];
    // clang prints `operator<` and its template arguments with no space between.
    let opens_arguments =
        rest.starts_with("<<") && rest.as_bytes().get(2).copied().is_some_and(is_word_byte);
    let sign = SIGNS.iter().find(|sign| rest.starts_with(**sign));
    end + if opens_arguments { 1 } else { sign.map_or(0, |sign| sign.len()) }
}

/// Pairs the brackets. Those of operators and comparisons, and those left open, are plain text.
fn groups(text: &str) -> Vec<Group> {
    let bytes = text.as_bytes();
    let mut groups = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let byte = bytes[at];
        if is_word_byte(byte) {
            at = word_end(text, at);
            continue;
        }
        let previous = at.checked_sub(1).map(|at| bytes[at]);
        let is_in_angles = |open: &[usize]| open.last().is_some_and(|&it| bytes[it] == b'<');
        let mut close =
            |open: &mut Vec<usize>| groups.extend(open.pop().map(|open| Group { open, close: at }));
        match byte {
            b'<' if compares(text, at) => at += usize::from(bytes.get(at + 1) == Some(&b'<')),
            b'<' | b'(' | b'[' | b'{' => open.push(at),
            b'>' if previous != Some(b'-') && is_in_angles(&open) => close(&mut open),
            b')' | b']' | b'}' => {
                while is_in_angles(&open) {
                    open.pop();
                }
                close(&mut open);
            }
            _ => {}
        }
        at += 1;
    }
    groups.sort_unstable_by_key(|group| group.open);
    groups
}

/// Whether the `<` at `at` is a comparison or a shift.
fn compares(text: &str, at: usize) -> bool {
    let (before, after) = (&text[..at], &text[at + 1..]);
    before.ends_with([')', '}']) && !before.ends_with("operator()")
        || before.ends_with(' ') && after.strip_prefix('<').unwrap_or(after).starts_with([' ', '='])
}

//! The memory regions of a linker script, for the linkers whose maps do not list them.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::map::Region;

/// Scripts could include each other in a circle, and brackets may nest without end.
const MAX_DEPTH: usize = 32;
/// The loosest first.
const OPERATORS: [&[&str]; 8] = [
    &["||"],
    &["&&"],
    &["|"],
    &["&"],
    &["==", "!=", "<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// `open` gives the text of a file that is included. `None` if some region cannot be worked out.
pub fn regions(script: &[u8], open: &dyn Fn(&[u8]) -> Option<Vec<u8>>) -> Option<Vec<Region>> {
    let mut words = Vec::new();
    split(script, open, 0, &mut words)?;
    words.reverse();
    let mut reader = Reader { words, symbols: HashMap::new(), regions: Vec::new() };
    while let Some(word) = reader.words.pop() {
        if word == b"MEMORY" && reader.take("{").is_some() {
            while reader.take("}").is_none() {
                reader.region()?;
            }
        } else if reader.take("=").is_some() {
            // Most assignments are of addresses, which no region can depend on.
            let value = reader.value(0);
            reader.symbols.insert(word, value);
        }
    }
    Some(reader.regions)
}

fn split(
    mut text: &[u8],
    open: &dyn Fn(&[u8]) -> Option<Vec<u8>>,
    depth: usize,
    words: &mut Vec<Vec<u8>>,
) -> Option<()> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
    loop {
        text = text.trim_ascii_start();
        let length = match text {
            [] => return Some(()),
            [b'/', b'*', rest @ ..] => {
                text = &rest[rest.find("*/")? + 2..];
                continue;
            }
            [b'"', rest @ ..] => rest.find_byte(b'"')? + 2,
            [first, ..] if is_in_word(first) => text.iter().take_while(|it| is_in_word(it)).count(),
            _ if OPERATORS
                .concat()
                .iter()
                .any(|it| it.len() == 2 && text.starts_with(it.as_bytes())) =>
            {
                2
            }
            _ => 1,
        };
        let word;
        (word, text) = text.split_at(length);
        if word == b"INCLUDE" && depth < MAX_DEPTH {
            let name = text.fields_with(|it| it.is_ascii_whitespace()).next()?;
            text = &text.trim_ascii_start()[name.len()..];
            split(&open(name.trim_with(|it| "\";".contains(it)))?, open, depth + 1, words)?;
        } else {
            words.push(word.into());
        }
    }
}

struct Reader {
    /// The next is last.
    words: Vec<Vec<u8>>,
    symbols: HashMap<Vec<u8>, Option<u64>>,
    regions: Vec<Region>,
}

impl Reader {
    fn take(&mut self, word: &str) -> Option<()> {
        self.words.pop_if(|next| next == word.as_bytes()).map(drop)
    }

    /// `FLASH (rx) : ORIGIN = 0, LENGTH = 64K`
    fn region(&mut self) -> Option<()> {
        let name = self.words.pop()?;
        let mut next = || {
            while self.words.pop()? != b"=" {}
            self.value(0)
        };
        let (origin, length) = (next()?, next()?);
        self.take(",");
        self.regions.push(Region { name, origin, length });
        Some(())
    }

    /// The side of a choice that is not taken may name what is not defined.
    fn value(&mut self, depth: usize) -> Option<u64> {
        let value = self.operation(0, depth);
        if self.take("?").is_none() {
            return value;
        }
        let first = self.value(depth + 1);
        self.take(":")?;
        let second = self.value(depth + 1);
        if value? != 0 { first } else { second }
    }

    fn operation(&mut self, level: usize, depth: usize) -> Option<u64> {
        let Some(operators) = OPERATORS.get(level) else { return self.term(depth) };
        let mut value = self.operation(level + 1, depth);
        while let Some(&sign) = operators.iter().find(|sign| self.take(sign).is_some()) {
            let operands = value.zip(self.operation(level + 1, depth));
            value = operands.and_then(|(a, b)| apply(a, sign, b));
        }
        value
    }

    fn term(&mut self, depth: usize) -> Option<u64> {
        let word = self.words.pop().filter(|_| depth < MAX_DEPTH)?;
        match &word[..] {
            b"(" => [self.value(depth + 1), self.take(")").and(Some(0))][0],
            b"-" => self.term(depth + 1).map(u64::wrapping_neg),
            b"~" => self.term(depth + 1).map(|it| !it),
            [b'0'..=b'9', ..] => number(word.to_str().ok()?),
            b"ORIGIN" | b"LENGTH" | b"DEFINED" => {
                let name =
                    self.take("(").and(self.words.pop()).filter(|_| self.take(")").is_some())?;
                let region = self.regions.iter().find(|it| it.name == name);
                match &word[..] {
                    b"DEFINED" => Some(self.symbols.contains_key(&name).into()),
                    b"ORIGIN" => region.map(|it| it.origin),
                    _ => region.map(|it| it.length),
                }
            }
            _ => *self.symbols.get(&word)?,
        }
    }
}

fn apply(a: u64, sign: &str, b: u64) -> Option<u64> {
    Some(match sign {
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        ">>" => a.checked_shr(b.try_into().ok()?)?,
        "&" => a & b,
        "|" => a | b,
        "&&" => (a != 0 && b != 0).into(),
        "||" => (a != 0 || b != 0).into(),
        "!=" => (a != b).into(),
        _ => sign.contains(['<', '=', '>'][(a.cmp(&b) as i8 + 1) as usize]).into(),
    })
}

fn number(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let scaled = [('k', 1 << 10), ('m', 1 << 20)]
        .iter()
        .find_map(|it| Some((text.strip_suffix(it.0)?, it.1)));
    let (digits, scale) = scaled.unwrap_or((&text, 1));
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |it| (it, 16));
    u64::from_str_radix(digits, radix).ok()?.checked_mul(scale)
}

//! The state of reading one symbol, and the pieces that all of its grammar uses.

use bumpalo::Bump;

use super::tree::{Node, Nodes};

/// Keeps the parser within a thread's stack.
const MAX_DEPTH: usize = 400;

pub struct Parser<'a> {
    pub rest: &'a str,
    arena: &'a Bump,
    depth: usize,
    /// The parts that a later one may refer to.
    pub substitutions: Vec<Node<'a>>,
    /// The name that a constructor or destructor here would have.
    pub class: &'a str,
    /// Whether template arguments after a parameter belong to a conversion operator.
    pub is_in_conversion: bool,
    /// Whether an `E` follows the scopes of a name in an expression.
    pub ends_scopes: bool,
}

impl<'a> Parser<'a> {
    pub fn new(rest: &'a str, arena: &'a Bump, ends_scopes: bool) -> Self {
        let (substitutions, is_in_conversion) = (Vec::new(), false);
        Self { rest, arena, depth: 0, substitutions, class: "", is_in_conversion, ends_scopes }
    }

    /// All that follows `_Z`.
    pub fn symbol(mut self) -> Option<Node<'a>> {
        let mut parts = vec![self.encoding()?];
        while !self.rest.is_empty() {
            let start = self.rest;
            self.expect(".")?;
            Some(self.take_while(|it| it.is_ascii_alphanumeric() || it == '_'))
                .filter(|word| !word.is_empty())?;
            while let [b'.', b'0'..=b'9', ..] = self.rest.as_bytes() {
                self.expect(".")?;
                self.digits();
            }
            parts
                .extend([" [clone ", &start[..start.len() - self.rest.len()], "]"].map(Node::Text));
        }
        Some(self.join(&parts))
    }

    /// Reads the parts that a pattern asks for, and puts them into its text.
    pub fn fill(&mut self, pattern: &'static str) -> Option<Node<'a>> {
        let mut pieces = pattern.split('%');
        let mut parts = vec![Node::Text(pieces.next()?)];
        for piece in pieces {
            let (part, text) = piece.split_at(1);
            let read = match part {
                "t" => Self::type_,
                "e" => Self::expression,
                "o" => Self::operand,
                "l" => Self::expressions,
                "a" => Self::argument,
                "s" => Self::source_name,
                "n" => Self::plain_name,
                "f" => Self::encoding,
                "d" => |it: &mut Self| Some(Node::Text(it.digits())),
                "_" => |it: &mut Self| it.expect("_").map(|()| Node::Text("")),
                _ => |it: &mut Self| it.expect("E").map(|()| Node::Text("")),
            };
            parts.extend([self.nested(read)?, Node::Text(text)]);
        }
        Some(self.join(&parts))
    }

    /// Every circle in the grammar passes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth < MAX_DEPTH)?;
        let part = read(self);
        self.depth -= 1;
        part
    }

    pub fn until(
        &mut self,
        end: &str,
        read: fn(&mut Self) -> Option<Node<'a>>,
    ) -> Option<Nodes<'a>> {
        let mut parts = Vec::new();
        while !self.take(end) {
            parts.push(self.nested(read)?);
        }
        Some(self.keep_all(&parts))
    }

    pub fn keep<T>(&self, part: T) -> &'a T {
        self.arena.alloc(part)
    }

    pub fn keep_all(&self, parts: &[Node<'a>]) -> Nodes<'a> {
        self.arena.alloc_slice_copy(parts)
    }

    pub fn join(&self, parts: &[Node<'a>]) -> Node<'a> {
        Node::Joined(self.keep_all(parts))
    }

    pub fn remember(&mut self, part: Node<'a>) -> Node<'a> {
        self.substitutions.push(part);
        part
    }

    pub fn take(&mut self, code: &str) -> bool {
        self.expect(code).is_some()
    }

    pub fn expect(&mut self, code: &str) -> Option<()> {
        self.rest.strip_prefix(code).map(|rest| self.rest = rest)
    }

    /// Takes the first code of the table that comes next, and gives its meaning.
    pub fn look_up<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(code, _)| self.take(code)).map(|&(_, meaning)| meaning)
    }

    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|it| !test(it)).unwrap_or(self.rest.len()));
        taken
    }

    pub fn digits(&mut self) -> &'a str {
        self.take_while(|it| it.is_ascii_digit())
    }

    /// 0 for `_`, 1 for `0_`, and so on.
    pub fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(|it| it.is_digit(radix) && !it.is_ascii_lowercase());
        self.expect("_")?;
        match digits {
            "" => Some(0),
            _ => u32::from_str_radix(digits, radix).ok().map(|number| number as usize + 1),
        }
    }
}

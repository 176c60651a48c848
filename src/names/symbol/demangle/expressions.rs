//! Operators, and the expressions in template arguments and `decltype`.

use super::parser::Parser;
use super::tree::Node::{self, Number, Text};
use super::tree::Signature;

#[rustfmt::skip]
const BINARY: &[(&str, &str)] = &[
    ("pl", "+"), ("mi", "-"), ("ml", "*"), ("dv", "/"), ("rm", "%"), ("an", "&"), ("or", "|"),
    ("eo", "^"), ("ls", "<<"), ("rs", ">>"), ("aS", "="), ("pL", "+="), ("mI", "-="), ("mL", "*="),
    ("dV", "/="), ("rM", "%="), ("aN", "&="), ("oR", "|="), ("eO", "^="), ("lS", "<<="),
    ("rS", ">>="), ("eq", "=="), ("ne", "!="), ("lt", "<"), ("gt", ">"), ("le", "<="), ("ge", ">="),
    ("ss", "<=>"), ("aa", "&&"), ("oo", "||"), ("cm", ","), ("pm", "->*"), ("ds", ".*"),
    ("pt", "->"), ("dt", "."),
];

/// What follows `operator` in the names of the others. See [`Parser::fill`].
#[rustfmt::skip]
const OTHER_OPERATORS: &[(&str, &str)] = &[
    ("ps", "+"), ("ng", "-"), ("ad", "&"), ("de", "*"), ("co", "~"), ("nt", "!"), ("pp", "++"),
    ("mm", "--"), ("cl", "()"), ("ix", "[]"), ("nw", " new"), ("na", " new[]"), ("dl", " delete"),
    ("da", " delete[]"), ("aw", " co_await"), ("li", "\"\" %s"),
];

#[rustfmt::skip]
const PATTERNS: &[(&str, &str)] = &[
    ("ps", "+%o"), ("ng", "-%o"), ("de", "*%o"), ("co", "~%o"), ("nt", "!%o"), ("pp_", "++%o"),
    ("mm_", "--%o"), ("pp", "%o++"), ("mm", "%o--"), ("ix", "%o[%e]"), ("qu", "%o?%o : %o"),
    ("gt", "(%o>%o)"), ("gs", "::%e"), ("dl", "delete %o"), ("da", "delete[] %o"),
    ("st", "sizeof (%t)"), ("sz", "sizeof %o"), ("at", "alignof (%t)"), ("az", "alignof %o"),
    ("ti", "typeid (%t)"), ("te", "typeid (%e)"), ("nx", "noexcept(%e)"), ("aw", "co_await %o"),
    ("tw", "throw %o"), ("tr", "throw"), ("di", ".%s=%o"), ("dx", "[%e]=%o"),
    ("dX", "[%e ... %e]=%o"), ("sc", "static_cast<%t>(%e)"), ("dc", "dynamic_cast<%t>(%e)"),
    ("cc", "const_cast<%t>(%e)"), ("rc", "reinterpret_cast<%t>(%e)"), ("dn", "~%t"),
];

const PRIMARY_PATTERNS: &[(&str, &str)] = &[("il", "{%l}"), ("tl", "%t{%l}"), ("fpT", "this")];

#[rustfmt::skip]
const LITERAL_SUFFIXES: &[(&str, &str)] =
    &[("i", ""), ("j", "u"), ("l", "l"), ("m", "ul"), ("x", "ll"), ("y", "ull")];

impl<'a> Parser<'a> {
    pub fn operator_name(&mut self) -> Option<Node<'a>> {
        self.take("on");
        let operator = match self.look_up(OTHER_OPERATORS) {
            Some(pattern) => self.fill(pattern)?,
            None => Text(self.look_up(BINARY)?),
        };
        Some(self.join(&[Text("operator"), operator]))
    }

    pub fn operand(&mut self) -> Option<Node<'a>> {
        self.expression().map(|it| Node::Operand(self.keep(it)))
    }

    /// A list of them, up to an `E`.
    pub fn expressions(&mut self) -> Option<Node<'a>> {
        self.until("E", Self::expression).map(Node::List)
    }

    pub fn expression(&mut self) -> Option<Node<'a>> {
        let read = match self.rest.as_bytes() {
            [b'T', ..] => Self::template_parameter,
            [b'L', ..] => Self::literal,
            [b'0'..=b'9', ..] | [b'o', b'n', ..] | [b's', b'r', ..] => Self::unresolved_name,
            [b'f', b'p', b'_' | b'0'..=b'9' | b'r' | b'V' | b'K', ..]
            | [b'f', b'L', b'0'..=b'9', ..] => Self::function_parameter,
            [b'f', b'l' | b'r' | b'L' | b'R', ..] => Self::fold,
            [b'n', b'w' | b'a', ..] => Self::allocation,
            [b'r', b'q' | b'Q', ..] => Self::requirements,
            [b'c', b'l', ..] | [b'a', b'd', ..] => Self::call_or_address,
            _ => Self::operation,
        };
        self.nested(read)
    }

    fn operation(&mut self) -> Option<Node<'a>> {
        if let Some(pattern) = self.look_up(PATTERNS) {
            self.fill(pattern)
        } else if let Some(pattern) = self.look_up(PRIMARY_PATTERNS) {
            self.fill(pattern).map(|it| Node::Primary(self.keep(it)))
        } else if self.take("sp") {
            self.expression().map(|it| Node::Expansion(self.keep(it)))
        } else if self.take("sZ") {
            self.expression().map(|it| Node::PackLength(self.keep(it)))
        } else if self.take("sP") {
            self.until("E", Self::argument).map(|it| Node::PackLength(self.keep(Node::Pack(it))))
        } else if self.take("cv") {
            let target = self.fill("(%t)")?;
            let value = if self.take("_") { self.fill("(%l)") } else { self.operand() }?;
            Some(self.join(&[target, value]))
        } else if self.take("u") {
            let (name, arguments) = (self.source_name()?, self.until("E", Self::argument)?);
            Some(self.join(&[name, Text("("), Node::List(arguments), Text(")")]))
        } else {
            let (operator, left, right) = (self.look_up(BINARY)?, self.operand()?, self.operand()?);
            Some(self.join(&[left, Text(operator), right]))
        }
    }

    /// Both show a function without its parameters.
    fn call_or_address(&mut self) -> Option<Node<'a>> {
        let is_call = self.look_up(&[("cl", true), ("ad", false)])?;
        let operand = Node::Operand(match self.expression()? {
            Node::Function(name, Signature { qualifiers: [], .. })
                if is_call || matches!(name, Node::Scoped(..)) =>
            {
                name
            }
            Node::Function(&name, signature) if is_call => {
                self.keep(self.join(&[name, Node::Joined(signature.qualifiers)]))
            }
            other => self.keep(other),
        });
        let parts = if is_call { [operand, self.fill("(%l)")?] } else { [Text("&"), operand] };
        Some(self.join(&parts))
    }

    fn allocation(&mut self) -> Option<Node<'a>> {
        self.rest = &self.rest[2..];
        let mut parts = vec![Text("new ")];
        if let placement @ [_, ..] = self.until("_", Self::expression)? {
            parts.extend([Text("("), Node::List(placement), Text(") ")]);
        }
        parts.push(self.type_()?);
        let initializer = self.look_up(&[("E", ""), ("pi", "(%l)"), ("il", "{%l}")])?;
        parts.push(self.fill(initializer)?);
        Some(self.join(&parts))
    }

    fn fold(&mut self) -> Option<Node<'a>> {
        let side = self.look_up(&[("fl", 'l'), ("fr", 'r'), ("fL", 'b'), ("fR", 'b')])?;
        let (operator, first, dots) = (Text(self.look_up(BINARY)?), self.operand()?, Text("..."));
        let parts: &[_] = match side {
            'l' => &[dots, operator, first],
            'r' => &[first, operator, dots],
            _ => &[first, operator, dots, operator, self.operand()?],
        };
        Some(Node::Fold(self.keep(self.join(&[Text("("), self.join(parts), Text(")")]))))
    }

    /// A `requires` expression, which is not shown in full.
    fn requirements(&mut self) -> Option<Node<'a>> {
        if self.look_up(&[("rQ", true), ("rq", false)])? {
            self.until("_", Self::type_)?;
        }
        self.until("E", |it| {
            let pattern = it.look_up(&[("X", "%e"), ("Q", "%e"), ("T", "%t")])?;
            let requirement = it.fill(pattern)?;
            it.take("N");
            if it.take("R") { it.plain_name() } else { Some(requirement) }
        })?;
        Some(Text("requires { ... }"))
    }

    fn function_parameter(&mut self) -> Option<Node<'a>> {
        self.take("fL");
        self.digits();
        self.look_up(&[("fp", ()), ("p", ())])?;
        self.qualifiers()?;
        let parts = [Text("{parm#"), Number(self.index(10)? + 1), Text("}")];
        Some(Node::Primary(self.keep(self.join(&parts))))
    }

    fn unresolved_name(&mut self) -> Option<Node<'a>> {
        let scope = match self.take("sr") {
            false => None,
            true if self.ends_scopes && self.rest.starts_with(|it: char| it.is_ascii_digit()) => {
                Some(self.scopes(false)?)
            }
            true => Some(self.type_()?),
        };
        let name = self.unqualified_name(scope, &[])?;
        self.with_arguments(name)
    }

    fn literal(&mut self) -> Option<Node<'a>> {
        if let Some(text) =
            self.look_up(&[("Lb0E", "false"), ("Lb1E", "true"), ("LDnE", "decltype(nullptr)")])
        {
            return Some(Text(text));
        }
        self.expect("L")?;
        if self.take("_Z") || self.take("Z") {
            let entity = self.encoding()?;
            return self.expect("E").map(|()| entity);
        }
        let (start, end) = match self.look_up(LITERAL_SUFFIXES) {
            Some(suffix) => (Text(""), suffix),
            None if self.rest.starts_with(['f', 'd', 'e', 'g']) => (self.fill("(%t)[")?, "]"),
            None => (self.fill("(%t)")?, ""),
        };
        let sign = if self.take("n") { "-" } else { "" };
        let value = self.take_while(|it| it != 'E');
        self.expect("E").map(|()| self.join(&[start, Text(sign), Text(value), Text(end)]))
    }
}

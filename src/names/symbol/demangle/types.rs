//! Types and template arguments.

use std::mem;

use super::parser::Parser;
use super::tree::Node::{self, Text};
use super::tree::{Modifier, Nodes, Signature};

#[rustfmt::skip]
const BUILTINS: &[(&str, &str)] = &[
    ("i", "int"), ("v", "void"), ("c", "char"), ("b", "bool"), ("l", "long"), ("s", "short"),
    ("m", "unsigned long"), ("j", "unsigned int"), ("h", "unsigned char"), ("a", "signed char"),
    ("t", "unsigned short"), ("x", "long long"), ("y", "unsigned long long"), ("w", "wchar_t"),
    ("n", "__int128"), ("o", "unsigned __int128"), ("f", "float"), ("d", "double"),
    ("e", "long double"), ("g", "__float128"), ("z", "..."), ("Dn", "decltype(nullptr)"),
    ("Du", "char8_t"), ("Ds", "char16_t"), ("Di", "char32_t"), ("Dh", "half"),
    ("Df", "decimal32"), ("Dd", "decimal64"), ("De", "decimal128"), ("Da", "auto"),
    ("Dc", "decltype(auto)"), ("DF16b", "std::bfloat16_t"), ("DF16_", "_Float16"),
    ("DF32_", "_Float32"), ("DF64_", "_Float64"), ("DF128_", "_Float128"),
    ("DF32x", "_Float32x"), ("DF64x", "_Float64x"),
];

/// See [`Parser::fill`].
const PATTERNS: &[(&str, &str)] = &[
    ("DT", "decltype (%e)%E"),
    ("Dt", "decltype (%e)%E"),
    ("DB", "_BitInt(%d)%_"),
    ("DU", "unsigned _BitInt(%d)%_"),
    ("Dk", "%n auto"),
    ("C", "%t _Complex"),
    ("G", "%t _Imaginary"),
];

const QUALIFIERS: &[(&str, &str)] = &[
    ("r", " restrict"),
    ("V", " volatile"),
    ("K", " const"),
    ("Do", " noexcept"),
    ("DO", " noexcept(%e)%E"),
    ("Dx", " transaction_safe"),
];

const INDIRECTIONS: &[(&str, Modifier)] = &[
    ("P", Modifier::Pointer),
    ("R", Modifier::Reference { is_rvalue: false }),
    ("O", Modifier::Reference { is_rvalue: true }),
];

impl<'a> Parser<'a> {
    pub fn type_(&mut self) -> Option<Node<'a>> {
        let read = match self.rest.as_bytes() {
            [b'S' | b'W' | b'0'..=b'9', ..] => return self.nested(|it| it.unscoped_name(true)),
            [b'N' | b'Z', ..] => Self::plain_name,
            [b'T', ..] => Self::parameter_type,
            [b'r' | b'V' | b'K' | b'F', ..] | [b'D', b'o' | b'O' | b'x', ..] => {
                Self::qualified_type
            }
            _ => match self.look_up(BUILTINS) {
                Some(name) => return Some(Node::Builtin(name)),
                None => Self::compound_type,
            },
        };
        self.nested(read).map(|it| self.remember(it))
    }

    fn compound_type(&mut self) -> Option<Node<'a>> {
        let modifier = if let Some(modifier) = self.look_up(INDIRECTIONS) {
            modifier
        } else if self.take("M") {
            let class = self.type_()?;
            Modifier::Member(self.keep(class))
        } else if self.take("U") {
            let name = self.fill(" %s")?;
            let qualifier = self.with_arguments(name)?;
            Modifier::Qualifier(self.keep(qualifier))
        } else if self.take("Dv") {
            let pattern = if self.take("_") { " __vector(%e)%_" } else { " __vector(%d)%_" };
            let qualifier = self.fill(pattern)?;
            Modifier::Qualifier(self.keep(qualifier))
        } else if self.take("A") {
            let is_plain = self.rest.starts_with(|it: char| it == '_' || it.is_ascii_digit());
            let (length, element) =
                (self.fill(if is_plain { "%d%_" } else { "%e%_" })?, self.type_()?);
            return Some(Node::Array(self.keep(element), self.keep(length)));
        } else if self.take("Dp") {
            return self.type_().map(|pattern| Node::Expansion(self.keep(pattern)));
        } else if self.take("u") {
            let name = self.source_name()?;
            return self.with_arguments(name);
        } else {
            let pattern = self.look_up(PATTERNS)?;
            return self.fill(pattern);
        };
        self.type_().map(|inner| Node::Modified(self.keep(inner), modifier))
    }

    fn qualified_type(&mut self) -> Option<Node<'a>> {
        let mut qualifiers = self.qualifiers()?;
        if !self.take("F") {
            let inner = self.type_()?;
            return Some(qualifiers.into_iter().fold(inner, |inner, qualifier| {
                Node::Modified(self.keep(inner), Modifier::Qualifier(self.keep(qualifier)))
            }));
        }
        // `extern "C"` is not shown.
        self.take("Y");
        let (result, parameters) = (Some(self.type_()?), self.parameters()?);
        qualifiers.push(Text(self.look_up(&[("E", ""), ("RE", " &"), ("OE", " &&")])?));
        let qualifiers = self.keep_all(&qualifiers);
        Some(Node::Signature(self.keep(Signature { result, parameters, qualifiers })))
    }

    /// In the order in which they are shown.
    pub fn qualifiers(&mut self) -> Option<Vec<Node<'a>>> {
        let mut qualifiers = Vec::new();
        while let Some(text) = self.look_up(QUALIFIERS) {
            qualifiers.push(if text.contains('%') { self.fill(text)? } else { Text(text) });
        }
        qualifiers.reverse();
        Some(qualifiers)
    }

    pub fn parameters(&mut self) -> Option<Nodes<'a>> {
        let mut parameters = vec![self.type_()?];
        while !matches!(
            self.rest.as_bytes(),
            [] | [b'E' | b'.' | b'Q', ..] | [b'R' | b'O', b'E', ..]
        ) {
            parameters.push(self.type_()?);
        }
        Some(if let [Node::Builtin("void")] = parameters[..] {
            &[]
        } else {
            self.keep_all(&parameters)
        })
    }

    fn parameter_type(&mut self) -> Option<Node<'a>> {
        let parameter = self.template_parameter()?;
        if self.is_in_conversion || !self.rest.starts_with('I') {
            return Some(parameter);
        }
        self.remember(parameter);
        self.with_arguments(parameter)
    }

    pub fn template_parameter(&mut self) -> Option<Node<'a>> {
        self.expect("T")?;
        // A constraint also says which of the enclosing templates has the parameter.
        if self.take("L") {
            self.index(10)?;
        }
        Some(Node::Parameter { index: self.index(10)?, place: self.rest.len() })
    }

    /// The kind of a template parameter, if one is declared next, and the start of a name for it.
    pub fn parameter_declaration(&mut self) -> Option<(Node<'a>, &'static str)> {
        if self.take("Tp") {
            let (kind, prefix) = self.nested(Self::parameter_declaration)?;
            return Some((self.join(&[kind, Text("...")]), prefix));
        }
        if self.take("Tt") {
            let inner = Node::List(self.until("E", |it| Some(it.parameter_declaration()?.0))?);
            return Some((self.join(&[Text("template<"), inner, Text("> class")]), "$TT"));
        }
        let kinds = [("Ty", ("typename", "$T")), ("Tk", ("%n", "$T")), ("Tn", ("%t", "$N"))];
        let (pattern, prefix) = self.look_up(&kinds)?;
        Some((self.fill(pattern)?, prefix))
    }

    /// The name with the template arguments that follow, if any do.
    pub fn with_arguments(&mut self, name: Node<'a>) -> Option<Node<'a>> {
        if !self.take("I") {
            return Some(name);
        }
        let outer = (self.class, mem::take(&mut self.is_in_conversion));
        let mut arguments = Vec::new();
        while !self.take("E") {
            match self.take("Q") {
                // The template's constraint is not shown.
                true => _ = self.expression()?,
                false => arguments.push(self.nested(Self::argument)?),
            }
        }
        (self.class, self.is_in_conversion) = outer;
        Some(Node::Template(self.keep(name), self.keep_all(&arguments)))
    }

    pub fn argument(&mut self) -> Option<Node<'a>> {
        self.parameter_declaration();
        if self.take("J") || self.take("I") {
            self.until("E", Self::argument).map(Node::Pack)
        } else if self.take("X") {
            let expression = self.expression()?;
            self.expect("E").map(|()| expression)
        } else if self.rest.starts_with('L') {
            self.expression()
        } else {
            self.type_()
        }
    }
}

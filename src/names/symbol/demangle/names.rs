//! The names of functions, variables and types.

use std::mem;

use super::parser::Parser;
use super::tree::Node::{self, Number, Text};
use super::tree::{Nodes, Signature};

/// What a compiler makes for something else. See [`Parser::fill`].
const SPECIAL_NAMES: &[(&str, &str)] = &[
    ("TV", "vtable for %t"),
    ("TT", "VTT for %t"),
    ("TI", "typeinfo for %t"),
    ("TS", "typeinfo name for %t"),
    ("TH", "TLS init function for %n"),
    ("TW", "TLS wrapper function for %n"),
    ("TA", "template parameter object for %a"),
    ("GV", "guard variable for %n"),
    ("GA", "hidden alias for %f"),
    ("GTt", "transaction clone for %f"),
    ("GTn", "non-transaction clone for %f"),
];

/// Each with the number of offsets that come before its function.
const THUNKS: &[(&str, (usize, &str))] = &[
    ("Th", (1, "non-virtual thunk to %f")),
    ("Tv", (2, "virtual thunk to %f")),
    ("Tc", (0, "covariant return thunk to %f")),
];

const ABBREVIATIONS: &[(&str, &str)] = &[
    ("Sa", "std::allocator"),
    ("Sb", "std::basic_string"),
    ("Ss", "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"),
    ("Si", "std::basic_istream<char, std::char_traits<char> >"),
    ("So", "std::basic_ostream<char, std::char_traits<char> >"),
    ("Sd", "std::basic_iostream<char, std::char_traits<char> >"),
];

impl<'a> Parser<'a> {
    /// A function with its signature, a variable, or a special name.
    pub fn encoding(&mut self) -> Option<Node<'a>> {
        if self.rest.starts_with(['T', 'G']) {
            return self.special_name();
        }
        let takes_this = self.rest.starts_with("NH");
        let (name, qualifiers) = self.name()?;
        if self.rest.is_empty() || self.rest.starts_with(['E', '.']) {
            return Some(if qualifiers.is_empty() {
                name
            } else {
                self.join(&[name, Node::Joined(qualifiers)])
            });
        }
        let has_result = name.arguments().is_some()
            && !matches!(name.last_name(), Node::Structor(_) | Node::Conversion(_));
        let result = if has_result { Some(self.type_()?) } else { None };
        let mut parameters = self.parameters()?;
        if takes_this && let [first, others @ ..] = parameters {
            parameters = self.keep_all(&[&[self.join(&[Text("this "), *first])], others].concat());
        }
        let mut qualifiers = qualifiers.to_vec();
        if self.take("Q") {
            let constraint = self.fill(" requires %e")?;
            // Its parameters are then the class's, and the symbol does not say whose they are.
            let unbound = Node::Lambda { declared: &[], parameters: self.keep_all(&[constraint]) };
            qualifiers.push(if name.arguments().is_some() { constraint } else { unbound });
        }
        let signature = Signature { result, parameters, qualifiers: self.keep_all(&qualifiers) };
        Some(Node::Function(self.keep(name), self.keep(signature)))
    }

    fn special_name(&mut self) -> Option<Node<'a>> {
        let parts = if let Some((offsets, pattern)) = self.look_up(THUNKS) {
            self.skip_offsets(offsets)?;
            while let Some(offsets) = self.look_up(&[("h", 1), ("v", 2)]) {
                self.skip_offsets(offsets)?;
            }
            return self.fill(pattern);
        } else if self.take("TC") {
            let whole = self.type_()?;
            self.skip_offsets(1)?;
            [Text("construction vtable for "), self.type_()?, Text("-in-"), whole]
        } else if self.take("GR") {
            let name = self.plain_name()?;
            [
                Text("reference temporary #"),
                Number(self.index(36).unwrap_or(0)),
                Text(" for "),
                name,
            ]
        } else if self.take("GI") {
            let module = self.module(&[])?;
            return Some(self.join(&[Text("initializer for module "), Node::Joined(module)]));
        } else {
            let pattern = self.look_up(SPECIAL_NAMES)?;
            return self.fill(pattern);
        };
        Some(self.join(&parts))
    }

    fn skip_offsets(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| {
            self.take("n");
            self.digits();
            self.expect("_")
        })
    }

    pub fn plain_name(&mut self) -> Option<Node<'a>> {
        self.name().map(|(name, _)| name)
    }

    /// A name, and the qualifiers that it has if it is that of a member function.
    fn name(&mut self) -> Option<(Node<'a>, Nodes<'a>)> {
        if self.take("Z") {
            return self.nested(Self::local_name);
        }
        if !self.take("N") {
            return self.unscoped_name(false).map(|name| (name, &[][..]));
        }
        self.take("H");
        let mut qualifiers = self.qualifiers()?;
        qualifiers.extend(self.look_up(&[("R", Text(" &")), ("O", Text(" &&"))]));
        Some((self.scopes(true)?, self.keep_all(&qualifiers)))
    }

    /// A name with no scope but `std`, or a substitution, and any template arguments.
    pub fn unscoped_name(&mut self, is_type: bool) -> Option<Node<'a>> {
        let scope = self.take("St").then_some(Text("std"));
        let known = if self.rest.starts_with('S') { Some(self.substitution()?) } else { None };
        let name = match known {
            Some(Node::Module(module)) => self.unqualified_name(scope, module)?,
            Some(known) if !self.rest.starts_with('I') => return Some(known),
            Some(known) => known,
            None => self.unqualified_name(scope, &[])?,
        };
        if self.rest.starts_with('I') && matches!(known, None | Some(Node::Module(_))) {
            self.remember(name);
        }
        let name = self.with_arguments(name)?;
        Some(if is_type { self.remember(name) } else { name })
    }

    /// Names within each other, up to an `E`.
    pub fn scopes(&mut self, are_remembered: bool) -> Option<Node<'a>> {
        let mut whole = None;
        loop {
            let name = match self.rest.as_bytes() {
                [b'I', ..] => self.with_arguments(whole?)?,
                [b'T', ..] => self.template_parameter()?,
                [b'D', b'T' | b't', ..] => self.type_()?,
                // The variable whose initializer holds a lambda.
                [b'M', ..] if self.take("M") => continue,
                [b'S', ..] => match self.substitution()? {
                    Node::Module(module) => self.unqualified_name(whole, module)?,
                    known => {
                        whole = Some(known);
                        continue;
                    }
                },
                _ => self.unqualified_name(whole, &[])?,
            };
            if self.take("E") {
                return Some(name);
            }
            whole = Some(if are_remembered { self.remember(name) } else { name });
        }
    }

    fn local_name(&mut self) -> Option<(Node<'a>, Nodes<'a>)> {
        let mut function = self.encoding()?;
        if let Node::Function(name, &signature) = function {
            function = Node::Function(name, self.keep(Signature { result: None, ..signature }));
        }
        self.expect("E")?;
        if self.take("d") {
            let number = Number(self.index(10)? + 1);
            function = self.join(&[function, Text("::{default arg#"), number, Text("}")]);
        }
        let (name, qualifiers) =
            if self.take("s") { (Text("string literal"), &[][..]) } else { self.name()? };
        self.skip_discriminator();
        Some((Node::Local(self.keep(function), self.keep(name)), qualifiers))
    }

    /// The number that tells apart a function's locals of one name.
    fn skip_discriminator(&mut self) {
        match self.rest.as_bytes() {
            [b'_', b'0'..=b'9', ..] => self.rest = &self.rest[2..],
            [b'_', b'_', b'0'..=b'9', ..] if self.take("__") => _ = self.index(10),
            _ => {}
        }
    }

    pub fn unqualified_name(
        &mut self,
        scope: Option<Node<'a>>,
        module: Nodes<'a>,
    ) -> Option<Node<'a>> {
        let module = self.module(module)?;
        let is_friend = self.take("F");
        let mut name = self.nested(Self::bare_name)?;
        let mut additions = Vec::new();
        if !module.is_empty() {
            additions.extend([Text("@"), Node::Joined(module)]);
        }
        let class = self.class;
        while self.take("B") {
            additions.push(self.fill("[abi:%s]")?);
        }
        self.class = class;
        additions.extend(is_friend.then_some(Text("[friend]")));
        if !additions.is_empty() {
            let whole = self.join(&[name, self.join(&additions)]);
            name =
                if let Node::Structor(_) = name { Node::Structor(self.keep(whole)) } else { whole };
        }
        Some(scope.map_or(name, |scope| Node::Scoped(self.keep(scope), self.keep(name))))
    }

    /// Adds to the name of a module any further parts that follow.
    fn module(&mut self, mut module: Nodes<'a>) -> Option<Nodes<'a>> {
        while let Some(joint) = self.look_up(&[("WP", ":"), ("W", ".")]) {
            let joint = if module.is_empty() { "" } else { joint };
            let parts = [Node::Joined(module), Text(joint), self.source_name()?];
            module = self.keep_all(&parts);
            self.remember(Node::Module(module));
        }
        Some(module)
    }

    fn bare_name(&mut self) -> Option<Node<'a>> {
        Some(match *self.rest.as_bytes() {
            [b'0'..=b'9', ..] => self.source_name()?,
            [b'L', ..] if self.take("L") => {
                let name = self.source_name()?;
                self.skip_discriminator();
                name
            }
            [kind @ (b'C' | b'D'), b'0'..=b'5', ..] => {
                self.rest = &self.rest[2..];
                let tilde = Text(if kind == b'D' { "~" } else { "" });
                Node::Structor(self.keep(self.join(&[tilde, Text(self.class)])))
            }
            // An inherited constructor has the name of its base.
            [b'C', b'I', b'1'..=b'5', ..] => {
                self.rest = &self.rest[3..];
                self.type_()?;
                Node::Structor(self.keep(Text(self.class)))
            }
            _ if self.take("DC") => {
                let bound = Node::List(self.until("E", Self::source_name)?);
                self.join(&[Text("["), bound, Text("]")])
            }
            _ if self.take("Ut") => {
                let number = Number(self.index(10)? + 1);
                self.remember(self.join(&[Text("{unnamed type#"), number, Text("}")]))
            }
            _ if self.take("Ul") => self.lambda()?,
            _ if self.take("cv") => {
                let outer = mem::replace(&mut self.is_in_conversion, true);
                let target = self.type_()?;
                self.is_in_conversion = outer;
                Node::Conversion(self.keep(target))
            }
            _ => self.operator_name()?,
        })
    }

    fn lambda(&mut self) -> Option<Node<'a>> {
        let (mut heads, mut declared) = (Vec::new(), Vec::new());
        while let Some((kind, prefix)) = self.parameter_declaration() {
            let name = self.join(&[Text(prefix), Number(declared.len())]);
            heads.push(self.join(&[kind, Text(" "), name]));
            declared.push(name);
        }
        let (declared, parameters) = (self.keep_all(&declared), self.parameters()?);
        self.expect("E")?;
        let mut name = Text("{lambda");
        if !heads.is_empty() {
            let heads = Node::Lambda { declared, parameters: self.keep_all(&heads) };
            name = self.join(&[name, Text("<"), heads, Text(">")]);
        }
        let (parameters, number) = (Node::Lambda { declared, parameters }, self.index(10)? + 1);
        Some(self.join(&[name, Text("("), parameters, Text(")#"), Number(number), Text("}")]))
    }

    pub fn source_name(&mut self) -> Option<Node<'a>> {
        let length = self.digits().parse().ok().filter(|&length| length > 0)?;
        (self.class, self.rest) = self.rest.split_at_checked(length)?;
        if self.class.starts_with("_GLOBAL__N") {
            self.class = "(anonymous namespace)";
        }
        Some(Node::Name(self.class))
    }

    fn substitution(&mut self) -> Option<Node<'a>> {
        if self.take("St") {
            return Some(Text("std"));
        }
        if let Some(name) = self.look_up(ABBREVIATIONS) {
            self.class = name.strip_prefix("std::")?.split('<').next()?;
            return Some(Text(name));
        }
        self.expect("S")?;
        let index = self.index(36)?;
        self.substitutions.get(index).copied()
    }
}

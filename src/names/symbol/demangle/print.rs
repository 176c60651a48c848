//! Spells a name. A type is written in two halves, since `void (*f)(int)` lies around its name.

use std::mem;

use foldhash::HashMap;

use super::tree::{Modifier, Node, Nodes, Signature};

/// A short symbol can stand for a huge name. One over any of these limits stays mangled.
const MAX_BYTES: usize = 64 << 10;
const MAX_STEPS: usize = 16 * MAX_BYTES;
const MAX_DEPTH: usize = 1000;

/// The arguments that template parameters stand for, as a place in [`Printer::scopes`].
type Scope = Option<usize>;
type Part<'a> = (&'a Node<'a>, Scope);

#[derive(Default)]
struct Printer<'a> {
    text: String,
    /// What was written last, even if it was then taken back.
    last: char,
    steps: usize,
    depth: usize,
    /// Each with the scope around it.
    scopes: Vec<(Nodes<'a>, Scope)>,
    /// The scope in which a reference to each parameter was first met, and in which it stays.
    homes: HashMap<usize, Scope>,
    /// Which argument of a pack is meant. `None` is all of them.
    pack_index: Option<usize>,
    /// The arguments of the template whose name is being written.
    template: Nodes<'a>,
    /// Inside a lambda's parameters, the names that it declares.
    lambda: Option<Nodes<'a>>,
}

pub fn name<'a>(node: &'a Node<'a>) -> Option<String> {
    let mut printer = Printer { pack_index: Some(0), ..Printer::default() };
    printer.whole(node, None)?;
    Some(printer.text)
}

impl<'a> Printer<'a> {
    fn put(&mut self, text: &str) -> Option<()> {
        self.text.push_str(text);
        self.last = text.chars().next_back().unwrap_or(self.last);
        (self.text.len() <= MAX_BYTES).then_some(())
    }

    /// Every circle of calls passes through here.
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.steps += 1;
        (self.steps < MAX_STEPS && self.depth < MAX_DEPTH).then(|| self.depth += 1)?;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn whole(&mut self, node: &'a Node<'a>, scope: Scope) -> Option<()> {
        self.left(node, scope)?;
        self.right(node, scope)
    }

    fn all(&mut self, nodes: Nodes<'a>, scope: Scope) -> Option<()> {
        nodes.iter().try_for_each(|node| self.whole(node, scope))
    }

    /// Empty packs at the end leave no comma.
    fn list(&mut self, nodes: Nodes<'a>, scope: Scope) -> Option<()> {
        let mut end = self.text.len();
        for (index, node) in nodes.iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " })?;
            let start = self.text.len();
            self.whole(node, scope)?;
            if self.text.len() > start {
                end = self.text.len();
            }
        }
        self.text.truncate(end);
        Some(())
    }

    fn enter(&mut self, arguments: Nodes<'a>, outer: Scope) -> Scope {
        self.scopes.push((arguments, outer));
        Some(self.scopes.len() - 1)
    }

    /// The argument that a parameter stands for. Any other node stands for itself.
    fn resolve(&mut self, node: &'a Node<'a>, scope: Scope) -> Option<Part<'a>> {
        let (&Node::Parameter { index, .. }, None) = (node, self.lambda) else {
            return Some((node, scope));
        };
        let (arguments, outer) = self.scopes[scope?];
        let argument = match (arguments.get(index)?, self.pack_index) {
            (Node::Pack(pack), Some(index)) => pack.get(index)?,
            (argument, _) => argument,
        };
        self.nested(|it| it.resolve(argument, outer))
    }

    /// What a modifier applies to. A reference to a reference is one reference.
    fn target(
        &mut self,
        inner: &'a Node<'a>,
        modifier: Modifier<'a>,
        mut scope: Scope,
    ) -> Option<(Part<'a>, Modifier<'a>)> {
        let Modifier::Reference { is_rvalue } = modifier else {
            return Some((self.resolve(inner, scope)?, modifier));
        };
        if let (&Node::Parameter { place, .. }, None) = (inner, self.lambda) {
            scope = *self.homes.entry(place).or_insert(scope);
        }
        Some(match self.resolve(inner, scope)? {
            (&Node::Modified(inner, Modifier::Reference { is_rvalue: both }), scope) => {
                (self.resolve(inner, scope)?, Modifier::Reference { is_rvalue: is_rvalue && both })
            }
            inner => (inner, modifier),
        })
    }

    /// The first type from this one inwards that has no modifier which passes the test.
    fn core(
        &mut self,
        (node, scope): Part<'a>,
        test: &impl Fn(Modifier) -> bool,
    ) -> Option<&'a Node<'a>> {
        match self.resolve(node, scope)? {
            (&Node::Modified(inner, modifier), scope) if test(modifier) => {
                let (inner, _) = self.target(inner, modifier, scope)?;
                self.nested(|it| it.core(inner, test))
            }
            (node, _) => Some(node),
        }
    }

    /// What opens the brackets that a pointer to a function or an array needs.
    fn opening(&mut self, inner: Part<'a>, modifier: Modifier) -> Option<&'static str> {
        let is_qualifier = |it: Modifier| matches!(it, Modifier::Qualifier(_));
        let is_member = matches!(modifier, Modifier::Member(_));
        Some(match self.core(inner, &is_qualifier)? {
            _ if is_qualifier(modifier) => "",
            Node::Signature(_) if self.last == ' ' || !is_member && "(*".contains(self.last) => "(",
            Node::Signature(_) | Node::Array(..) => " (",
            _ => "",
        })
    }

    fn left(&mut self, node: &'a Node<'a>, scope: Scope) -> Option<()> {
        self.nested(|it| match it.resolve(node, scope)? {
            (&Node::Modified(inner, modifier), scope) => it.modified(inner, modifier, scope),
            (Node::Array(element, _), scope) => it.left(element, scope),
            (Node::Signature(signature), scope) => it.result(signature, scope),
            (node, scope) => it.undivided(node, scope),
        })
    }

    fn right(&mut self, node: &'a Node<'a>, scope: Scope) -> Option<()> {
        self.nested(|it| match it.resolve(node, scope)? {
            (&Node::Modified(inner, modifier), scope) => {
                let (inner, modifier) = it.target(inner, modifier, scope)?;
                if !it.opening(inner, modifier)?.is_empty() {
                    it.put(")")?;
                }
                it.right(inner.0, inner.1)
            }
            (Node::Array(element, length), scope) => {
                it.put(if it.last == ']' { "[" } else { " [" })?;
                it.whole(length, scope)?;
                it.put("]")?;
                it.right(element, scope)
            }
            (Node::Signature(signature), scope) => it.parameters(signature, scope),
            _ => Some(()),
        })
    }

    fn modified(
        &mut self,
        inner: &'a Node<'a>,
        modifier: Modifier<'a>,
        scope: Scope,
    ) -> Option<()> {
        let (inner, modifier) = self.target(inner, modifier, scope)?;
        self.left(inner.0, inner.1)?;
        let opening = self.opening(inner, modifier)?;
        self.put(opening)?;
        match modifier {
            Modifier::Pointer => self.put("*"),
            Modifier::Reference { is_rvalue } => self.put(if is_rvalue { "&&" } else { "&" }),
            Modifier::Member(class) => {
                self.put(if opening.is_empty() { " " } else { "" })?;
                self.whole(class, scope)?;
                self.put("::*")
            }
            // The argument for `const T` may itself be constant.
            Modifier::Qualifier(Node::Text(text)) if self.text.ends_with(text) => Some(()),
            Modifier::Qualifier(qualifier) => self.whole(qualifier, scope),
        }
    }

    fn result(&mut self, signature: &'a Signature<'a>, scope: Scope) -> Option<()> {
        let Some(result) = &signature.result else { return Some(()) };
        self.left(result, scope)?;
        match self.core((result, scope), &|_| true)? {
            Node::Signature(_) | Node::Array(..) => Some(()),
            _ => self.put(" "),
        }
    }

    fn parameters(&mut self, signature: &'a Signature<'a>, scope: Scope) -> Option<()> {
        self.put("(")?;
        self.list(signature.parameters, scope)?;
        self.put(")")?;
        self.all(signature.qualifiers, scope)?;
        signature.result.as_ref().map_or(Some(()), |result| self.right(result, scope))
    }

    fn undivided(&mut self, node: &'a Node<'a>, scope: Scope) -> Option<()> {
        match *node {
            Node::Text(text) | Node::Name(text) | Node::Builtin(text) => self.put(text),
            Node::Number(number) => self.put(&number.to_string()),
            Node::Joined(parts) => self.all(parts, scope),
            Node::List(parts) | Node::Pack(parts) => self.list(parts, scope),
            Node::Primary(inner) | Node::Structor(inner) => self.whole(inner, scope),
            Node::Operand(inner) => self.operand(inner, scope),
            Node::Scoped(outer, name) | Node::Local(outer, name) => {
                self.whole(outer, scope)?;
                self.put("::")?;
                self.whole(name, scope)
            }
            Node::Conversion(target) => {
                self.put("operator ")?;
                let scope =
                    if self.template.is_empty() { scope } else { self.enter(self.template, scope) };
                self.whole(target, scope)
            }
            Node::Template(name, arguments) => {
                let outer = mem::replace(&mut self.template, arguments);
                self.whole(name, scope)?;
                self.template = outer;
                self.put(if self.last == '<' { " <" } else { "<" })?;
                self.list(arguments, scope)?;
                self.put(if self.last == '>' { " >" } else { ">" })
            }
            Node::Function(name, signature) => {
                let inner = name.arguments().map_or(scope, |it| self.enter(it, scope));
                self.result(signature, inner)?;
                self.whole(name, scope)?;
                self.parameters(signature, inner)
            }
            Node::Lambda { declared, parameters } => {
                let outer = self.lambda.replace(declared);
                self.list(parameters, scope).map(|()| self.lambda = outer)
            }
            Node::Parameter { index, .. } => match self.lambda?.get(index) {
                Some(name) => self.whole(name, scope),
                None => self.put(&format!("auto:{}", index + 1)),
            },
            Node::Fold(inner) => {
                let outer = self.pack_index.take();
                self.whole(inner, scope).map(|()| self.pack_index = outer)
            }
            Node::Expansion(pattern) => self.expansion(pattern, scope),
            Node::PackLength(pack) => {
                let length = match pack {
                    Node::Pack(parts) => parts
                        .iter()
                        .map(|part| match part {
                            Node::Expansion(pattern) => {
                                self.pack_length(pattern, scope).unwrap_or(0)
                            }
                            _ => 1,
                        })
                        .sum(),
                    _ => self.pack_length(pack, scope).unwrap_or(0),
                };
                self.put(&length.to_string())
            }
            Node::Module(_) | Node::Modified(..) | Node::Array(..) | Node::Signature(_) => None,
        }
    }

    fn operand(&mut self, node: &'a Node<'a>, scope: Scope) -> Option<()> {
        if let Node::Name(_) | Node::Scoped(..) | Node::Primary(_) = node {
            return self.whole(node, scope);
        }
        self.put("(")?;
        self.whole(node, scope)?;
        self.put(")")
    }

    fn expansion(&mut self, pattern: &'a Node<'a>, scope: Scope) -> Option<()> {
        let Some(length) = self.pack_length(pattern, scope) else {
            self.operand(pattern, scope)?;
            return self.put("...");
        };
        let outer = self.pack_index;
        for index in 0..length {
            self.pack_index = Some(index);
            self.put(if index == 0 { "" } else { ", " })?;
            self.whole(pattern, scope)?;
        }
        self.pack_index = outer;
        Some(())
    }

    /// The number of arguments in the first pack that the pattern names.
    fn pack_length(&mut self, pattern: &'a Node<'a>, scope: Scope) -> Option<usize> {
        use std::slice::from_ref as one;
        let parts: [Nodes; 2] = match *pattern {
            Node::Parameter { index, .. } if self.lambda.is_none() => {
                let Node::Pack(pack) = self.scopes[scope?].0.get(index)? else { return None };
                return Some(pack.len());
            }
            Node::Joined(parts) | Node::List(parts) | Node::Pack(parts) => [parts, &[]],
            Node::Modified(inner, Modifier::Member(class)) => [one(class), one(inner)],
            Node::Operand(inner) | Node::Primary(inner) | Node::Modified(inner, _) => {
                [one(inner), &[]]
            }
            Node::Scoped(first, second) | Node::Array(first, second) => [one(first), one(second)],
            Node::Template(name, arguments) => [one(name), arguments],
            Node::Signature(signature) => [signature.result.as_slice(), signature.parameters],
            _ => return None,
        };
        parts.into_iter().flatten().find_map(|part| self.nested(|it| it.pack_length(part, scope)))
    }
}

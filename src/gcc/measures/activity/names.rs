//! Spells a C++ entity as a programmer would, such as `std::vector<int>::push_back()`.
//!
//! GCC's own printer allocates, and can instantiate templates. This one only reads, so a tree
//! that is half built or freed gives a wrong name at worst.

use super::compiler::Compiler;
use super::containers::List;
use super::lines::LineTable;
use super::peek::Peek;
use super::trees::{Kind, Trees};
use crate::gcc::host::offsets::*;

/// A longer name is tried again with fewer levels of template arguments, until it has none.
const MAX_NAME_BYTES: usize = 400;
const ARGUMENT_LEVELS: [u32; 4] = [u32::MAX, 2, 1, 0];
/// Bounds on the work, whatever the trees point to.
const MAX_NESTING: u32 = 48;
const MAX_VISITS: u32 = 1024;

#[derive(Default)]
pub struct Names(List<u8>);

impl Names {
    /// The name of a declaration or a type. A template that has no arguments yet ends in `<...>`.
    pub fn of(&mut self, compiler: &Compiler, peek: &Peek, tree: usize) -> &[u8] {
        let (trees, lines) = (compiler.trees(peek), compiler.lines(peek));
        for levels in ARGUMENT_LEVELS {
            let text = &mut self.0;
            text.truncate(0);
            let room = if levels == 0 { usize::MAX } else { MAX_NAME_BYTES };
            let mut printer =
                Printer { peek, trees, lines, text, levels, room, nesting: 0, visits: 0 };
            if printer.subject(tree).is_some() {
                return &self.0;
            }
        }
        b""
    }
}

/// Each method gives `None` if the name is too long, or a tree lacks what it must have.
struct Printer<'a> {
    peek: &'a Peek,
    trees: Trees<'a>,
    lines: LineTable<'a>,
    text: &'a mut List<u8>,
    /// How many more levels of template arguments are spelled out.
    levels: u32,
    room: usize,
    nesting: u32,
    visits: u32,
}

impl<'a> Printer<'a> {
    fn subject(&mut self, tree: usize) -> Option<()> {
        let tree = match self.trees.kind(tree) {
            Kind::List => self.peek.pointer(tree, LIST_PURPOSE)?,
            _ => tree,
        };
        self.tree(tree)?;
        match self.trees.kind(tree) {
            Kind::Template if self.text.ends_with(b"<") => self.put(" <...>"),
            Kind::Template => self.put("<...>"),
            Kind::Unknown => None,
            _ => Some(()),
        }
    }

    fn tree(&mut self, tree: usize) -> Option<()> {
        self.visit()?;
        self.nesting += 1;
        let peek = self.peek;
        match self.trees.kind(tree) {
            Kind::Identifier => self.write(self.trees.spelling(tree)?),
            Kind::Namespace | Kind::Template | Kind::Variable | Kind::Member => {
                self.declaration(tree)
            }
            Kind::Function => self.declaration(tree).and_then(|()| self.put("()")),
            Kind::Integer => self.integer(tree),
            Kind::Address => {
                self.put("&").and_then(|()| self.tree(peek.pointer(tree, FIRST_OPERAND)?))
            }
            Kind::Conversion => self.tree(peek.pointer(tree, FIRST_OPERAND)?),
            Kind::Pointer | Kind::Reference => self.pointer(tree),
            Kind::Array => self.array(tree),
            Kind::Signature => self.signature(tree, ""),
            Kind::MemberPointer => {
                self.tree(peek.pointer(tree, TYPE)?)?;
                self.put(" ")?;
                self.tree(peek.pointer(tree, TYPE_MAXIMUM)?)?;
                self.put("::*")
            }
            Kind::Null => self.put("std::nullptr_t"),
            Kind::Class
            | Kind::Enumeration
            | Kind::Boolean
            | Kind::Void
            | Kind::Builtin
            | Kind::Parameter => {
                self.qualifiers(tree, ["const ", "volatile "])?;
                self.named_type(peek.pointer(tree, TYPE_MAIN_VARIANT)?)
            }
            _ => self.put("?"),
        }?;
        self.nesting -= 1;
        Some(())
    }

    fn declaration(&mut self, declaration: usize) -> Option<()> {
        let context = self.peek.pointer(declaration, self.trees.layout.declaration_context);
        self.scope(context)?;
        self.own_name(declaration, context)?;
        self.arguments(declaration)
    }

    fn named_type(&mut self, main_variant: usize) -> Option<()> {
        let Some(name) = self.peek.pointer(main_variant, TYPE_NAME) else {
            // A pointer to a member function is a nameless class that holds one.
            let field = self.peek.pointer(main_variant, TYPE_VALUES);
            let held = field.and_then(|field| self.peek.pointer(field, TYPE));
            return match held.filter(|_| self.trees.kind(main_variant) == Kind::Class) {
                Some(pointer) => self.tree(pointer),
                None => self.put("?"),
            };
        };
        match self.trees.kind(main_variant) {
            _ if self.trees.kind(name) == Kind::Identifier => self.tree(name),
            Kind::Class | Kind::Enumeration => {
                self.scope(self.peek.pointer(main_variant, TYPE_CONTEXT))?;
                self.own_name(name, None)?;
                self.arguments(main_variant)
            }
            _ => self.own_name(name, None),
        }
    }

    fn scope(&mut self, context: Option<usize>) -> Option<()> {
        // The global namespace is named `::`, and the unit around it is of no kind that we know.
        let is_shown = |&context: &usize| match self.trees.kind(context) {
            Kind::Namespace => {
                self.name(context).is_none_or(|name| !self.spelling(name).starts_with(b":"))
            }
            kind => kind != Kind::Unknown,
        };
        let Some(context) = context.filter(is_shown) else { return Some(()) };
        self.tree(context)?;
        self.put("::")
    }

    /// A declaration's name without its scope. GCC's names for the nameless differ between units.
    fn own_name(&mut self, declaration: usize, class: Option<usize>) -> Option<()> {
        let name = self.name(declaration);
        let start = name.map_or(&[][..], |name| self.spelling(name));
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| start.starts_with(it.as_bytes()));
        if self.trees.kind(declaration) == Kind::Namespace
            && (name.is_none() || starts(&["_GLOBAL__N"]))
        {
            self.put("(anonymous namespace)")
        } else if name.is_none() || starts(&["._", "$_", "__anon_", "__lambda", "<lambda"]) {
            let is_lambda = name.is_some_and(|name| self.trees.has(name, IS_LAMBDA_NAME));
            let is_lambda = is_lambda || starts(&["__lambda", "<lambda"]);
            self.put(if is_lambda { "{lambda@" } else { "{unnamed@" })?;
            let place =
                self.lines.place(self.lines.location_at(declaration, DECLARATION_LOCATION)?);
            self.put(itoa::Buffer::new().format(place.map_or(0, |(_, line)| line)))?;
            self.put("}")
        } else if starts(&["__conv_op"]) {
            self.put("operator ")?;
            self.tree(self.peek.pointer(name?, TYPE)?)
        } else if starts(&[
            "__ct ",
            "__ct_base ",
            "__ct_comp ",
            "__dt ",
            "__dt_base ",
            "__dt_comp ",
            "__dt_del ",
        ]) {
            if starts(&["__dt"]) {
                self.put("~")?;
            }
            self.own_name(self.peek.pointer(class?, TYPE_NAME)?, None)
        } else {
            self.tree(name?)
        }
    }

    fn arguments(&mut self, entity: usize) -> Option<()> {
        let Some(instance) = self.trees.instance(entity) else { return Some(()) };
        self.put(if self.text.ends_with(b"<") { " <" } else { "<" })?;
        if self.levels == 0 {
            return self.put("...>");
        }
        self.levels -= 1;
        let shown = self.trees.arguments_to_show(entity, instance);
        self.elements(instance.arguments, shown, self.text.len())?;
        self.levels += 1;
        self.put(">")
    }

    /// Lists a vector's first elements, with packs spread out. The list began at `start`.
    fn elements(&mut self, vector: usize, most: u64, start: usize) -> Option<()> {
        for index in 0..self.trees.length(vector).min(most) {
            self.visit()?;
            let element = self.trees.element(vector, index)?;
            let pack = match self.trees.kind(element) {
                Kind::TypePack => TYPE,
                Kind::ValuePack => FIRST_OPERAND,
                _ => {
                    self.separate(start)?;
                    self.tree(element)?;
                    continue;
                }
            };
            self.nesting += 1;
            self.elements(self.peek.pointer(element, pack)?, u64::MAX, start)?;
            self.nesting -= 1;
        }
        Some(())
    }

    fn integer(&mut self, constant: usize) -> Option<()> {
        let value = self.trees.integer(constant)?;
        let its_type = self.peek.pointer(constant, TYPE)?;
        match self.trees.kind(its_type) {
            Kind::Boolean => return self.put(if value == 0 { "false" } else { "true" }),
            Kind::Enumeration => {
                self.put("(")?;
                self.tree(its_type)?;
                self.put(")")?;
            }
            _ => {}
        }
        let value = if self.trees.has(its_type, IS_UNSIGNED) {
            value.into()
        } else {
            i128::from(value as i64)
        };
        self.put(itoa::Buffer::new().format(value))
    }

    fn pointer(&mut self, pointer: usize) -> Option<()> {
        let sign = match self.trees.kind(pointer) {
            Kind::Pointer => "*",
            _ if self.trees.has(pointer, IS_RVALUE_REFERENCE) => "&&",
            _ => "&",
        };
        let target = self.peek.pointer(pointer, TYPE)?;
        match self.trees.kind(target) {
            Kind::Signature => self.signature(target, sign)?,
            _ => self.tree(target).and_then(|()| self.put(sign))?,
        }
        self.qualifiers(pointer, [" const", " volatile"])
    }

    fn array(&mut self, array: usize) -> Option<()> {
        self.tree(self.peek.pointer(array, TYPE)?)?;
        self.put("[")?;
        let range = self.peek.pointer(array, TYPE_VALUES);
        let last = range.and_then(|range| self.peek.pointer(range, TYPE_MAXIMUM));
        if let Some(last) = last.and_then(|last| self.trees.integer(last)) {
            self.put(itoa::Buffer::new().format(last.wrapping_add(1)))?;
        }
        self.put("]")
    }

    /// `int(char)`, or with a sign `int (*)(char)`.
    fn signature(&mut self, function: usize, sign: &str) -> Option<()> {
        self.tree(self.peek.pointer(function, TYPE)?)?;
        if !sign.is_empty() {
            [" (", sign, ")"].into_iter().try_for_each(|part| self.put(part))?;
        }
        self.put("(")?;
        let (start, mut rest) = (self.text.len(), self.peek.pointer(function, TYPE_VALUES));
        while let Some(parameter) = rest.and_then(|list| self.peek.pointer(list, LIST_VALUE))
            && self.trees.kind(parameter) != Kind::Void
        {
            self.separate(start)?;
            self.tree(parameter)?;
            rest = self.peek.pointer(rest?, CHAIN);
        }
        self.put(")")
    }

    fn qualifiers(&mut self, tree: usize, words: [&str; 2]) -> Option<()> {
        for (flag, word) in [IS_CONST, IS_VOLATILE].into_iter().zip(words) {
            if self.trees.has(tree, flag) {
                self.put(word)?;
            }
        }
        Some(())
    }

    fn name(&self, declaration: usize) -> Option<usize> {
        self.peek.pointer(declaration, self.trees.layout.declaration_name)
    }

    fn spelling(&self, identifier: usize) -> &'a [u8] {
        self.trees.spelling(identifier).unwrap_or_default()
    }

    fn separate(&mut self, start: usize) -> Option<()> {
        self.put(if self.text.len() > start { ", " } else { "" })
    }

    fn put(&mut self, text: &str) -> Option<()> {
        self.write(text.as_bytes())
    }

    fn write(&mut self, text: &[u8]) -> Option<()> {
        self.text.append(text).filter(|()| self.text.len() <= self.room)
    }

    fn visit(&mut self) -> Option<()> {
        self.visits += 1;
        (self.visits <= MAX_VISITS && self.nesting <= MAX_NESTING).then_some(())
    }
}

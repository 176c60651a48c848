//! Spells a C++ entity as a programmer would, such as `std::vector<int>::push_back()`.
//!
//! GCC's own printer allocates, and can instantiate templates. This one only reads, so a tree
//! that is half built or freed gives a wrong name at worst.

use super::bounded::List;
use super::compiler::{self, Compiler};
use super::layout::*;
use super::peek::Peek;

/// A longer name is tried again with fewer levels of template arguments.
const MAX_NAME_BYTES: usize = 400;
const ARGUMENT_LEVELS: [u32; 4] = [u32::MAX, 2, 1, 0];
/// Bounds on the work, whatever the trees point to.
const MAX_NESTING: u32 = 48;
const MAX_VISITS: u32 = 1024;
const TREE_CODES: usize = 512;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Identifier,
    List,
    Vector,
    Integer,
    TemplateInfo,
    Namespace,
    Template,
    Function,
    /// A declaration that may be a template's instance.
    Variable,
    /// One that never is.
    Member,
    Class,
    Enumeration,
    Boolean,
    Void,
    Null,
    Builtin,
    Pointer,
    Reference,
    Array,
    Signature,
    MemberPointer,
    TypePack,
    ValuePack,
    Address,
    Conversion,
    Unknown,
}

impl Kind {
    fn named(code: &[u8]) -> Self {
        match code {
            b"identifier_node" => Self::Identifier,
            b"tree_list" => Self::List,
            b"tree_vec" => Self::Vector,
            b"integer_cst" => Self::Integer,
            b"template_info" => Self::TemplateInfo,
            b"namespace_decl" => Self::Namespace,
            b"template_decl" => Self::Template,
            b"function_decl" => Self::Function,
            b"var_decl" | b"type_decl" => Self::Variable,
            b"field_decl" | b"const_decl" | b"parm_decl" | b"concept_decl" => Self::Member,
            b"record_type" | b"union_type" => Self::Class,
            b"enumeral_type" => Self::Enumeration,
            b"boolean_type" => Self::Boolean,
            b"void_type" => Self::Void,
            b"nullptr_type" => Self::Null,
            b"integer_type" | b"real_type" | b"complex_type" | b"vector_type" => Self::Builtin,
            b"template_type_parm" => Self::Builtin,
            b"pointer_type" => Self::Pointer,
            b"reference_type" => Self::Reference,
            b"array_type" => Self::Array,
            b"function_type" | b"method_type" => Self::Signature,
            b"offset_type" => Self::MemberPointer,
            b"type_argument_pack" => Self::TypePack,
            b"nontype_argument_pack" => Self::ValuePack,
            b"addr_expr" => Self::Address,
            b"nop_expr" | b"view_convert_expr" | b"indirect_ref" => Self::Conversion,
            _ => Self::Unknown,
        }
    }
}

pub struct Names {
    /// By tree code, as each release numbers them differently.
    kinds: Vec<Kind>,
    text: List<u8>,
}

impl Names {
    pub fn new(compiler: &Compiler) -> Self {
        let codes = if compiler.is_cplusplus() { TREE_CODES } else { 0 };
        let kinds = compiler::tree_code_names(codes).map(Kind::named).collect();
        Self { kinds, text: List::new(MAX_NAME_BYTES) }
    }

    /// The name of a declaration or a type. A template that has no arguments yet ends in `<...>`.
    pub fn of(&mut self, compiler: &Compiler, peek: &Peek, tree: usize) -> &[u8] {
        for levels in ARGUMENT_LEVELS {
            self.text.truncate(0);
            let Self { kinds, text } = self;
            let mut printer =
                Printer { compiler, peek, kinds, text, levels, nesting: 0, visits: 0 };
            if printer.subject(tree).is_some() {
                return &self.text;
            }
        }
        b""
    }

    /// The function that an expression calls, if it names one.
    pub fn callee(&self, peek: &Peek, call: usize) -> Option<usize> {
        let function = peek.pointer(peek.pointer(call, CALLEE)?, FIRST_OPERAND)?;
        self.is_function(peek, function).then_some(function)
    }

    pub fn is_function(&self, peek: &Peek, tree: usize) -> bool {
        kind(&self.kinds, peek, tree) == Kind::Function
    }
}

fn kind(kinds: &[Kind], peek: &Peek, tree: usize) -> Kind {
    let kind = peek.number(tree, CODE, 2).and_then(|code| kinds.get(code as usize));
    kind.copied().unwrap_or(Kind::Unknown)
}

/// Each method gives `None` if the name is too long, or a tree lacks what it must have.
struct Printer<'a> {
    compiler: &'a Compiler,
    peek: &'a Peek,
    kinds: &'a [Kind],
    text: &'a mut List<u8>,
    /// How many more levels of template arguments are spelled out.
    levels: u32,
    nesting: u32,
    visits: u32,
}

impl Printer<'_> {
    fn subject(&mut self, tree: usize) -> Option<()> {
        let tree = match self.kind(tree) {
            Kind::List => self.peek.pointer(tree, LIST_PURPOSE)?,
            _ => tree,
        };
        self.tree(tree)?;
        match self.kind(tree) {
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
        match self.kind(tree) {
            Kind::Identifier => self.text.extend(self.spelling(tree)?),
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
            Kind::Class | Kind::Enumeration | Kind::Boolean | Kind::Void | Kind::Builtin => {
                self.qualifiers(tree, ["const ", "volatile "])?;
                self.named_type(peek.pointer(tree, TYPE_MAIN_VARIANT)?)
            }
            _ => self.put("?"),
        }?;
        self.nesting -= 1;
        Some(())
    }

    fn declaration(&mut self, declaration: usize) -> Option<()> {
        let layout = &self.compiler.layout;
        let context = self.peek.pointer(declaration, layout.declaration_context);
        self.scope(context)?;
        self.own_name(declaration, context)?;
        match self.kind(declaration) {
            Kind::Function | Kind::Variable => {
                self.arguments(declaration, &layout.declaration_info)
            }
            _ => Some(()),
        }
    }

    fn named_type(&mut self, main_variant: usize) -> Option<()> {
        let Some(name) = self.peek.pointer(main_variant, TYPE_NAME) else {
            // A pointer to a member function is a nameless class that holds one.
            let field = self.peek.pointer(main_variant, TYPE_VALUES);
            let held = field.and_then(|field| self.peek.pointer(field, TYPE));
            return match held.filter(|_| self.kind(main_variant) == Kind::Class) {
                Some(pointer) => self.tree(pointer),
                None => self.put("?"),
            };
        };
        match self.kind(main_variant) {
            _ if self.kind(name) == Kind::Identifier => self.tree(name),
            kind @ (Kind::Class | Kind::Enumeration) => {
                self.scope(self.peek.pointer(main_variant, TYPE_CONTEXT))?;
                self.own_name(name, None)?;
                match kind {
                    Kind::Class => self.arguments(main_variant, self.compiler.layout.class_info),
                    _ => Some(()),
                }
            }
            _ => self.own_name(name, None),
        }
    }

    fn scope(&mut self, context: Option<usize>) -> Option<()> {
        // The global namespace is named `::`, and the unit around it is of no kind that we know.
        let is_shown = |&context: &usize| match self.kind(context) {
            Kind::Namespace => !self.name(context).is_some_and(|name| self.starts(name, "::")),
            kind => kind != Kind::Unknown,
        };
        let Some(context) = context.filter(is_shown) else { return Some(()) };
        self.tree(context)?;
        self.put("::")
    }

    /// A declaration's name without its scope. GCC's names for the nameless differ between units.
    fn own_name(&mut self, declaration: usize, class: Option<usize>) -> Option<()> {
        let name = self.name(declaration);
        let starts = |prefixes: &[&str]| {
            name.is_some_and(|name| prefixes.iter().any(|prefix| self.starts(name, prefix)))
        };
        if self.kind(declaration) == Kind::Namespace && (name.is_none() || starts(&["_GLOBAL__N"]))
        {
            self.put("(anonymous namespace)")
        } else if name.is_none() || starts(&["._", "$_", "__anon_", "__lambda", "<lambda"]) {
            let is_lambda = name.is_some_and(|name| self.has(name, IS_LAMBDA_NAME));
            let is_lambda = is_lambda || starts(&["__lambda", "<lambda"]);
            self.put(if is_lambda { "{lambda@" } else { "{unnamed@" })?;
            let lines = self.compiler.lines(self.peek);
            let place = lines.place(lines.location_at(declaration, DECLARATION_LOCATION)?);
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
        ]) {
            if starts(&["__dt"]) {
                self.put("~")?;
            }
            self.own_name(self.peek.pointer(class?, TYPE_NAME)?, None)
        } else {
            self.tree(name?)
        }
    }

    /// The entity's own template arguments, without those that were left to their defaults.
    fn arguments(&mut self, entity: usize, path_to_info: &[usize]) -> Option<()> {
        let Some(arguments) = self.own_arguments(entity, path_to_info) else { return Some(()) };
        self.put(if self.text.ends_with(b"<") { " <" } else { "<" })?;
        if self.levels == 0 {
            return self.put("...>");
        }
        let given =
            self.peek.pointer(arguments, CHAIN).filter(|&it| self.kind(it) == Kind::Integer);
        let given = given.and_then(|count| self.peek.number(count, INTEGER_VALUE, 8));
        self.levels -= 1;
        self.elements(arguments, given.unwrap_or(u64::MAX), self.text.len())?;
        self.levels += 1;
        self.put(">")
    }

    /// Nothing for a plain member of a template, which has only the arguments of its class.
    fn own_arguments(&self, entity: usize, path_to_info: &[usize]) -> Option<usize> {
        let peek = self.peek;
        let follow =
            |start, path: &[usize]| path.iter().try_fold(start, |at, &to| peek.pointer(at, to));
        let info =
            follow(entity, path_to_info).filter(|&it| self.kind(it) == Kind::TemplateInfo)?;
        let template = peek.pointer(info, INFO_TEMPLATE)?;
        let owner = follow(template, &[self.compiler.layout.template_parameters, LIST_VALUE, TYPE]);
        let all = peek.pointer(info, INFO_ARGUMENTS).filter(|_| owner == Some(template))?;
        // With several levels of arguments, each is a vector and the last is its own.
        let last = peek.number(all, VECTOR_LENGTH, 4)?.checked_sub(1);
        let last = last.and_then(|last| self.element(all, last));
        Some(last.filter(|&last| self.kind(last) == Kind::Vector).unwrap_or(all))
    }

    /// Lists a vector's first elements, with packs spread out. The list began at `start`.
    fn elements(&mut self, vector: usize, most: u64, start: usize) -> Option<()> {
        for index in 0..self.peek.number(vector, VECTOR_LENGTH, 4)?.min(most) {
            self.visit()?;
            let element = self.element(vector, index)?;
            let pack = match self.kind(element) {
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
        let value = self.peek.number(constant, INTEGER_VALUE, 8)?;
        let its_type = self.peek.pointer(constant, TYPE)?;
        match self.kind(its_type) {
            Kind::Boolean => return self.put(if value == 0 { "false" } else { "true" }),
            Kind::Enumeration => {
                self.put("(")?;
                self.tree(its_type)?;
                self.put(")")?;
            }
            _ => {}
        }
        let value =
            if self.has(its_type, IS_UNSIGNED) { value.into() } else { i128::from(value as i64) };
        self.put(itoa::Buffer::new().format(value))
    }

    fn pointer(&mut self, pointer: usize) -> Option<()> {
        let sign = match self.kind(pointer) {
            Kind::Pointer => "*",
            _ if self.has(pointer, IS_RVALUE_REFERENCE) => "&&",
            _ => "&",
        };
        let target = self.peek.pointer(pointer, TYPE)?;
        match self.kind(target) {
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
        if let Some(last) = last.filter(|&last| self.kind(last) == Kind::Integer) {
            let length = self.peek.number(last, INTEGER_VALUE, 8)?.wrapping_add(1);
            self.put(itoa::Buffer::new().format(length))?;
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
            && self.kind(parameter) != Kind::Void
        {
            self.separate(start)?;
            self.tree(parameter)?;
            rest = self.peek.pointer(rest?, CHAIN);
        }
        self.put(")")
    }

    fn qualifiers(&mut self, tree: usize, words: [&str; 2]) -> Option<()> {
        for (flag, word) in [IS_CONST, IS_VOLATILE].into_iter().zip(words) {
            if self.has(tree, flag) {
                self.put(word)?;
            }
        }
        Some(())
    }

    fn separate(&mut self, start: usize) -> Option<()> {
        self.put(if self.text.len() > start { ", " } else { "" })
    }

    fn put(&mut self, text: &str) -> Option<()> {
        self.text.extend(text.bytes())
    }

    fn visit(&mut self) -> Option<()> {
        self.visits += 1;
        (self.visits <= MAX_VISITS && self.nesting <= MAX_NESTING).then_some(())
    }
}

impl<'a> Printer<'a> {
    fn kind(&self, tree: usize) -> Kind {
        kind(self.kinds, self.peek, tree)
    }

    fn has(&self, tree: usize, flag: u64) -> bool {
        self.peek.number(tree, FLAGS, 8).is_some_and(|flags| flags & flag != 0)
    }

    fn name(&self, declaration: usize) -> Option<usize> {
        self.peek.pointer(declaration, self.compiler.layout.declaration_name)
    }

    fn element(&self, vector: usize, index: u64) -> Option<usize> {
        self.peek.pointer(vector, VECTOR_ELEMENTS + 8 * index as usize)
    }

    fn spelling(&self, identifier: usize) -> Option<impl Iterator<Item = u8> + use<'a>> {
        Some(self.peek.text(self.peek.pointer(identifier, IDENTIFIER_TEXT)?))
    }

    fn starts(&self, identifier: usize, prefix: &str) -> bool {
        self.spelling(identifier).is_some_and(|text| text.take(prefix.len()).eq(prefix.bytes()))
    }
}

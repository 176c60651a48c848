//! Reads the trees in which the C++ front end keeps declarations and types.

use super::peek::Peek;
use crate::gcc::host::offsets::*;

/// How deep a default template argument is compared, and how many arguments at each level.
const MAX_DEFAULT_DEPTH: u32 = 3;
const MAX_DEFAULTS: u64 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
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
    Parameter,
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
    pub fn named(code: &[u8]) -> Self {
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
            b"template_type_parm" => Self::Parameter,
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

#[derive(Clone, Copy)]
pub struct Trees<'a> {
    pub peek: &'a Peek,
    pub layout: &'a Layout,
    /// By tree code, as each release numbers them differently.
    pub kinds: &'a [Kind],
}

/// A template, and the vector of arguments that it was given.
#[derive(Clone, Copy)]
pub struct Instance {
    template: usize,
    pub arguments: usize,
}

impl<'a> Trees<'a> {
    pub fn kind(self, tree: usize) -> Kind {
        let kind = self.peek.number(tree, CODE, 2).and_then(|code| self.kinds.get(code as usize));
        kind.copied().unwrap_or(Kind::Unknown)
    }

    /// The tree at the end of a path of pointers, if it is of that kind.
    pub fn follow(self, start: usize, path: &[usize], kind: Kind) -> Option<usize> {
        let end = path.iter().try_fold(start, |tree, &field| self.peek.pointer(tree, field));
        end.filter(|&end| self.kind(end) == kind)
    }

    pub fn has(self, tree: usize, flag: u64) -> bool {
        self.peek.number(tree, FLAGS, 8).is_some_and(|flags| flags & flag != 0)
    }

    pub fn length(self, vector: usize) -> u64 {
        self.peek.number(vector, VECTOR_LENGTH, 4).unwrap_or(0)
    }

    pub fn element(self, vector: usize, index: u64) -> Option<usize> {
        self.peek.pointer(vector, VECTOR_ELEMENTS + 8 * index as usize)
    }

    pub fn integer(self, tree: usize) -> Option<u64> {
        self.peek.number(self.follow(tree, &[], Kind::Integer)?, INTEGER_VALUE, 8)
    }

    pub fn spelling(self, identifier: usize) -> Option<&'a [u8]> {
        Some(self.peek.text(self.peek.pointer(identifier, IDENTIFIER_TEXT)?))
    }

    /// The function that an expression calls, if it names one.
    pub fn callee(self, call: usize) -> Option<usize> {
        self.follow(call, &[CALLEE, FIRST_OPERAND], Kind::Function)
    }

    /// Whether it is a function that is not `inline`, and so one that `extern template` spares.
    pub fn is_out_of_line(self, tree: usize) -> bool {
        let (byte, mask) = self.layout.declared_inline;
        self.kind(tree) == Kind::Function
            && self.peek.number(tree, byte, 1).is_some_and(|flags| flags & mask == 0)
    }

    fn info(self, entity: usize) -> Option<usize> {
        let path = match self.kind(entity) {
            Kind::Function | Kind::Variable => &self.layout.declaration_info[..],
            Kind::Class => self.layout.class_info,
            _ => return None,
        };
        self.follow(entity, path, Kind::TemplateInfo)
    }

    pub fn template_of(self, entity: usize) -> Option<usize> {
        self.peek.pointer(self.info(entity)?, INFO_TEMPLATE)
    }

    /// Nothing for a plain member of a template, which has only the arguments of its class.
    pub fn instance(self, entity: usize) -> Option<Instance> {
        let info = self.info(entity)?;
        let template = self.peek.pointer(info, INFO_TEMPLATE)?;
        let owner = self.peek.pointer(self.parameters(template)?, TYPE)?;
        let all = self.peek.pointer(info, INFO_ARGUMENTS).filter(|_| owner == template)?;
        // With several levels of arguments, each is a vector and the last is its own.
        let last = self.length(all).checked_sub(1).and_then(|last| self.element(all, last));
        let arguments = last.filter(|&last| self.kind(last) == Kind::Vector).unwrap_or(all);
        Some(Instance { template, arguments })
    }

    /// How many arguments come before those that are the template's defaults.
    pub fn arguments_to_show(self, entity: usize, instance: Instance) -> u64 {
        let Instance { template, arguments } = instance;
        let all = self.length(arguments);
        if self.kind(entity) != Kind::Class {
            let given = self.peek.pointer(arguments, CHAIN).and_then(|count| self.integer(count));
            return given.unwrap_or(all);
        }
        // GCC's count for a class is that of its first mention, which differs between units.
        let is_default = |index| {
            let parameter = self.element(self.parameters(template)?, index)?;
            let default = self.peek.pointer(parameter, LIST_PURPOSE)?;
            self.matches(default, self.element(arguments, index)?, arguments, MAX_DEFAULT_DEPTH)
        };
        let defaults = (0..all).rev().take(MAX_DEFAULTS as usize);
        all - defaults.take_while(|&index| is_default(index) == Some(true)).count() as u64
    }

    /// Whether a default such as `allocator<T>` becomes `actual`, given the template's arguments.
    fn matches(self, default: usize, actual: usize, arguments: usize, depth: u32) -> Option<bool> {
        let plain = |tree| self.peek.pointer(tree, TYPE_MAIN_VARIANT);
        let is_const = |tree| self.has(tree, IS_CONST);
        Some(match self.kind(default) {
            _ if default == actual => true,
            Kind::Integer => self.integer(default) == self.integer(actual),
            Kind::Parameter => {
                let position = self.peek.pointer(default, TYPE_VALUES)?;
                let index = self.peek.number(position, PARAMETER_INDEX, 4)?;
                let meant = self.element(arguments, index)?;
                plain(meant)? == plain(actual)?
                    && is_const(actual) == (is_const(default) || is_const(meant))
            }
            Kind::Class if plain(default)? != plain(actual)? => {
                let (wanted, found) =
                    (self.instance(plain(default)?)?, self.instance(plain(actual)?)?);
                let count = self.length(wanted.arguments);
                let agrees = |index| {
                    let [default, actual] =
                        [wanted, found].map(|it| self.element(it.arguments, index));
                    self.matches(default?, actual?, arguments, depth.checked_sub(1)?)
                };
                wanted.template == found.template
                    && count <= MAX_DEFAULTS
                    && (0..count).all(|index| agrees(index) == Some(true))
            }
            Kind::Class | Kind::Enumeration | Kind::Boolean | Kind::Void | Kind::Builtin => {
                plain(default)? == plain(actual)? && is_const(default) == is_const(actual)
            }
            _ => false,
        })
    }

    fn parameters(self, template: usize) -> Option<usize> {
        self.follow(template, &[self.layout.template_parameters, LIST_VALUE], Kind::Vector)
    }
}

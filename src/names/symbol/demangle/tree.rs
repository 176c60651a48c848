//! What a symbol says. A part that it repeats is shared, so the name may be far larger than this.

pub type Nodes<'a> = &'a [Node<'a>];

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Text(&'a str),
    Number(usize),
    Name(&'a str),
    Builtin(&'a str),
    /// Parts with nothing between them.
    Joined(Nodes<'a>),
    /// Parts with commas between them.
    List(Nodes<'a>),
    /// A part of an expression, which is in brackets unless it is a name or [`Node::Primary`].
    Operand(&'a Self),
    Primary(&'a Self),
    Module(Nodes<'a>),
    /// A scope, and a name in it.
    Scoped(&'a Self, &'a Self),
    /// A function, and a name in it.
    Local(&'a Self, &'a Self),
    /// The name of a constructor or destructor.
    Structor(&'a Self),
    /// The operator that converts to this type.
    Conversion(&'a Self),
    /// A lambda's parameters, among which a template parameter stands for no argument.
    Lambda {
        declared: Nodes<'a>,
        parameters: Nodes<'a>,
    },
    Template(&'a Self, Nodes<'a>),
    /// A template parameter. `place` tells apart those that are written apart in the symbol.
    Parameter {
        index: usize,
        place: usize,
    },
    /// The arguments of one variadic parameter.
    Pack(Nodes<'a>),
    /// A pattern that is repeated for each argument of the pack in it.
    Expansion(&'a Self),
    /// An expression in which a pack stands for all its arguments.
    Fold(&'a Self),
    /// `sizeof...`
    PackLength(&'a Self),
    Modified(&'a Self, Modifier<'a>),
    /// The type of the elements, and their number.
    Array(&'a Self, &'a Self),
    Signature(&'a Signature<'a>),
    /// A function's name and its signature.
    Function(&'a Self, &'a Signature<'a>),
}

#[derive(Clone, Copy)]
pub enum Modifier<'a> {
    Pointer,
    Reference {
        is_rvalue: bool,
    },
    /// A pointer to a member of this class.
    Member(&'a Node<'a>),
    /// Such as ` const`.
    Qualifier(&'a Node<'a>),
}

#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub result: Option<Node<'a>>,
    pub parameters: Nodes<'a>,
    /// What follows the parameters.
    pub qualifiers: Nodes<'a>,
}

impl<'a> Node<'a> {
    /// The template arguments that a function's name ends with.
    pub fn arguments(&self) -> Option<Nodes<'a>> {
        let mut last = self;
        while let Self::Local(_, name) = last {
            last = name;
        }
        if let Self::Template(_, arguments) = last { Some(arguments) } else { None }
    }

    /// A name without its scopes and template arguments.
    pub fn last_name(&self) -> &Self {
        let mut last = self;
        while let Self::Template(name, _) | Self::Scoped(_, name) | Self::Local(_, name) = last {
            last = name;
        }
        last
    }
}

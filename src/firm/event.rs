//! The four backend calls, as plain data.

#[derive(Clone, Copy)]
pub enum Event {
    Ready(BlockKey, i32),
    Pressure(ClassKey, i32),
    Perm(PermKey, Description),
    Part(PermKey, Part),
}

impl Event {
    #[inline(always)]
    pub fn block(self) -> BlockKey {
        match self {
            Self::Ready(block, _) => block,
            Self::Pressure(class, _) => class.block,
            Self::Perm(perm, _) | Self::Part(perm, _) => perm.within.block,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct BlockKey {
    pub graph: usize,
    pub number: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ClassKey {
    pub block: BlockKey,
    pub class: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct PermKey {
    pub within: ClassKey,
    pub perm: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Description {
    pub size: i32,
    /// How many of the values change register.
    pub real_size: i32,
    /// How many registers the class has.
    pub registers: i32,
}

/// One chain or cycle of a permutation.
#[derive(Clone, Copy)]
pub struct Part {
    pub shape: Shape,
    pub length: i32,
    /// The copies of a chain, or the exchanges of a cycle.
    pub operations: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Cycle,
    Chain,
}

/// Gives the names behind an event's addresses, which may be gone once the call returns.
pub trait Names: Copy {
    fn function(&self) -> Option<&[u8]>;
    fn class(&self) -> &[u8];
}

//! The types and constants of `dropstat/inlining.h`.

use std::ffi::{c_char, c_void};
use std::mem::offset_of;

use super::{Error, Node};

/// The root's index. Other nodes get 0, 1, 2... as they are added.
pub const DROPSTAT_IDT_ROOT: i32 = -1;
/// No node: the root's parent, a leaf's first child, a last child's next sibling.
pub const DROPSTAT_IDT_NONE: i32 = -2;

/// The limit on nodes x budget for packing a tree that does not fit whole.
pub const DROPSTAT_IDT_MAX_PACKING_CELLS: u64 = 2147483648;
/// The limit on the budget for packing a tree that does not fit whole.
pub const DROPSTAT_IDT_MAX_PACKING_BUDGET: u32 = 4194304;

/// Hotness: warm or below.
pub const DROPSTAT_IDT_WARM: u32 = 0;
/// Hotness: hot, or very hot without profiling.
pub const DROPSTAT_IDT_HOT: u32 = 1;
/// Hotness: scorching, or very hot with profiling.
pub const DROPSTAT_IDT_SCORCHING: u32 = 2;

/// Log style: each line starts with `#BenefitInliner: `.
pub const DROPSTAT_IDT_LOG_VERBOSE: u32 = 0;
/// Log style: no prefix, and an empty line after a proposal.
pub const DROPSTAT_IDT_LOG_TRACE: u32 = 1;

/// What a call came to. After an error, the tree and every output are as they were.
#[repr(C)]
#[allow(non_camel_case_types)]
pub enum Status {
    /// Success.
    DROPSTAT_IDT_OK = 0,
    /// A required pointer is NULL, or a hotness or log style is unknown.
    DROPSTAT_IDT_BAD_ARGUMENT = 1,
    /// No node has this index, or the queue has no such position.
    DROPSTAT_IDT_BAD_INDEX = 2,
    /// No node has the index given as the parent.
    DROPSTAT_IDT_BAD_PARENT = 3,
    /// A call ratio is NaN, negative or infinite, or takes the root call ratio past 1e288.
    DROPSTAT_IDT_BAD_RATIO = 4,
    /// The tree is full, or past one of the packing limits.
    DROPSTAT_IDT_TOO_LARGE = 5,
    /// The packing table could not be allocated.
    DROPSTAT_IDT_OUT_OF_MEMORY = 6,
    /// The writer returned false. The lines before that one were written.
    DROPSTAT_IDT_WRITE_FAILED = 7,
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::BadIndex => Self::DROPSTAT_IDT_BAD_INDEX,
            Error::BadParent => Self::DROPSTAT_IDT_BAD_PARENT,
            Error::BadRatio => Self::DROPSTAT_IDT_BAD_RATIO,
            Error::TooLarge => Self::DROPSTAT_IDT_TOO_LARGE,
            Error::OutOfMemory => Self::DROPSTAT_IDT_OUT_OF_MEMORY,
        }
    }
}

/// Takes one line of a log: `length` bytes that end in a newline, with no NUL after them.
/// Returns false to stop. It must not change the tree, throw or `longjmp`.
pub type LineWriter =
    Option<unsafe extern "C" fn(context: *mut c_void, line: *const c_char, length: usize) -> bool>;

/// A copy of one node.
#[repr(C)]
pub struct NodeInfo {
    /// The method's name, owned by the tree and valid until it is freed.
    pub name: *const c_char,
    /// Root call ratio x (1 + static benefit) x 10.
    pub benefit: f64,
    /// How many times the call runs for each entry to the root.
    pub root_call_ratio: f64,
    /// How many times the call runs for each entry to its caller.
    pub call_ratio: f32,
    /// The node's own index.
    pub index: i32,
    /// The caller, or `DROPSTAT_IDT_NONE` for the root.
    pub parent: i32,
    /// The child that was added first, or `DROPSTAT_IDT_NONE`.
    pub first_child: i32,
    /// The parent's next child, or `DROPSTAT_IDT_NONE`.
    pub next_sibling: i32,
    /// How many children it has.
    pub child_count: u32,
    /// Where the call is in its caller; `UINT32_MAX` for the root.
    pub bytecode_index: u32,
    /// The callee's bytecode size; 0 for the root.
    pub cost: u32,
    /// The parent's budget less this node's cost. As in OMR, it wraps below zero.
    pub budget: u32,
    /// What `dropstat_idt_set_static_benefit` last set; 0 at first.
    pub static_benefit: u32,
    /// Zeroes, kept for later fields.
    pub reserved: [u64; 4],
}

impl From<&Node> for NodeInfo {
    fn from(node: &Node) -> Self {
        Self {
            name: node.name_with_nul().as_ptr().cast(),
            benefit: node.benefit(),
            root_call_ratio: node.root_call_ratio(),
            call_ratio: node.call().ratio,
            index: node.index(),
            parent: node.parent().unwrap_or(DROPSTAT_IDT_NONE),
            first_child: node.first_child.unwrap_or(DROPSTAT_IDT_NONE),
            next_sibling: node.next_sibling.unwrap_or(DROPSTAT_IDT_NONE),
            child_count: node.child_count(),
            bytecode_index: node.call().bytecode_index,
            cost: node.cost(),
            budget: node.budget(),
            static_benefit: node.static_benefit(),
            reserved: [0; 4],
        }
    }
}

const _: () = {
    assert!(size_of::<NodeInfo>() == 96 && offset_of!(NodeInfo, reserved) == 64);
    // cbindgen needs the numbers spelled out.
    assert!(DROPSTAT_IDT_ROOT == super::ROOT);
    assert!(DROPSTAT_IDT_MAX_PACKING_CELLS == super::MAX_PACKING_CELLS);
    assert!(DROPSTAT_IDT_MAX_PACKING_BUDGET == super::MAX_PACKING_BUDGET);
};

//! The leading fields of GCC's structures, and their constants, as they are from GCC 7 to 16 on
//! 64-bit hosts. [`offsets`](super::offsets) has the fields that lie deeper, or have moved.

use std::ffi::{c_char, c_int, c_void};
use std::mem::offset_of;

/// The address of one of GCC's objects.
pub type Address = usize;

/// Bits of `dump_flags` and of a dump's own flags.
pub const TDF_DETAILS: u32 = 0x8;
pub const TDF_STATS: u32 = 0x10;
/// Its value in the releases whose statistics honour it, 13 and later.
pub const TDF_ASMNAME: u32 = 0x2000;

/// What `dump_register` is told of a tree dump: a flag in GCC 7, an enumerator later.
pub const TREE_DUMP_FLAG: c_int = 0x200;
pub const TREE_DUMP_KIND: c_int = 2;

/// The words of a `function` among which its `decl` lies, and those of a declaration among which
/// its assembler name lies. Both move between releases, so they are found at run time.
pub const DECL_WORDS: std::ops::RangeInclusive<usize> = 6..=12;
pub const ASSEMBLER_NAME_WORDS: std::ops::RangeInclusive<usize> = 15..=17;

/// Which word of a `function` points to the figures of its frame.
pub const FRAME_FIGURES_WORD: usize = 6;

pub const BB_RTL: c_int = 0x200;
/// Which word of a `gimple` is its block: the third, or from GCC 15 the fourth.
pub const STATEMENT_BLOCK_WORDS: [usize; 2] = [2, 3];
/// `GIMPLE_DEBUG` and `GIMPLE_LABEL`, in a statement's first byte.
pub const NO_STATEMENT_CODES: [u8; 2] = [2, 4];
/// Which byte of an `rtx` is its code: the first, or from GCC 14 the third.
pub const RTX_CODE_BYTES: [usize; 2] = [0, 2];
/// `INSN`, `JUMP_INSN` and `CALL_INSN`.
pub const INSTRUCTION_CODES: std::ops::RangeInclusive<u8> = 9..=11;
/// `CODE_LABEL` and `NOTE`.
pub const BLOCK_HEAD_CODES: [u8; 2] = [14, 15];

/// `gcc::context`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Context {
    _have_offload: bool,
    pub passes: *const c_void,
    pub dumps: *mut c_void,
}

/// `opt_pass`
#[repr(C)]
pub struct OptPass {
    _vtable: usize,
    pub kind: c_int,
    pub name: *const c_char,
    _properties_and_links: [usize; 6],
    pub static_pass_number: c_int,
}

/// `dump_file_info`
#[repr(C)]
pub struct DumpFileInfo {
    _suffix: *const c_char,
    pub swtch: *const c_char,
}

/// `function`
#[repr(C)]
pub struct Function {
    _eh: *const c_void,
    pub cfg: *const ControlFlowGraph,
}

/// `control_flow_graph`
#[repr(C)]
pub struct ControlFlowGraph {
    pub entry: *const BasicBlock,
    pub exit: *const BasicBlock,
    _by_index: usize,
    pub n_basic_blocks: c_int,
    pub n_edges: c_int,
}

/// `basic_block_def`
#[repr(C)]
pub struct BasicBlock {
    _edges_and_scratch: [usize; 3],
    pub innermost_loop: Address,
    _dominators: [usize; 2],
    pub previous: *const Self,
    pub next: *const Self,
    /// Its first statement or, with [`BB_RTL`], the label or note that heads it.
    pub first: *const c_void,
    _phis_or_end: usize,
    pub flags: c_int,
    pub index: c_int,
}

/// `rtx_insn`
#[repr(C)]
pub struct Instruction {
    pub header: [u8; 8],
    pub previous: *const Self,
    pub next: *const Self,
}

/// `tree_identifier`
#[repr(C)]
pub struct Identifier {
    _common: [usize; 3],
    pub text: *const c_char,
}

/// `expanded_location`
#[repr(C)]
pub struct Expanded {
    pub file: *const c_char,
    pub line: c_int,
    pub column: c_int,
    pub block: Address,
    pub is_system: bool,
}

/// `dump_user_location_t`
#[repr(C)]
pub struct UserLocation {
    _count: u64,
    pub location: u64,
}

const _: () = {
    assert!(offset_of!(Context, passes) == 8 && offset_of!(Context, dumps) == 16);
    assert!(offset_of!(OptPass, name) == 16 && offset_of!(OptPass, static_pass_number) == 72);
    assert!(offset_of!(DumpFileInfo, swtch) == 8);
    assert!(offset_of!(Function, cfg) == 8);
    assert!(offset_of!(ControlFlowGraph, n_basic_blocks) == 24);
    assert!(offset_of!(ControlFlowGraph, n_edges) == 28);
    assert!(offset_of!(BasicBlock, next) == 56 && offset_of!(BasicBlock, flags) == 80);
    assert!(offset_of!(Identifier, text) == 24);
};

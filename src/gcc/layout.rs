//! The leading fields of GCC's structures, as they are from GCC 7 to 16 on 64-bit hosts.

use std::ffi::{c_char, c_int, c_void};
use std::mem::offset_of;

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

/// `gcc::context`
#[repr(C)]
pub struct Context {
    _have_offload: bool,
    pub passes: *const c_void,
    pub dumps: *mut c_void,
}

/// `opt_pass`
#[repr(C)]
pub struct OptPass {
    _vtable_and_type: [usize; 2],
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
    _blocks: [usize; 3],
    pub n_basic_blocks: c_int,
    pub n_edges: c_int,
}

/// `tree_identifier`
#[repr(C)]
pub struct Identifier {
    _common: [usize; 3],
    pub text: *const c_char,
}

const _: () = {
    assert!(offset_of!(Context, passes) == 8 && offset_of!(Context, dumps) == 16);
    assert!(offset_of!(OptPass, name) == 16 && offset_of!(OptPass, static_pass_number) == 72);
    assert!(offset_of!(DumpFileInfo, swtch) == 8);
    assert!(offset_of!(Function, cfg) == 8);
    assert!(offset_of!(ControlFlowGraph, n_basic_blocks) == 24);
    assert!(offset_of!(ControlFlowGraph, n_edges) == 28);
    assert!(offset_of!(Identifier, text) == 24);
};

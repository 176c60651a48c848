//! Where GCC 7 to 16 keep what the sampler and the remarks read, in bytes from the start of each
//! structure. The offsets are those of each release's plugin headers on a 64-bit, little-endian host.

use super::Version;

/// Every tree: its code, its flags, the length of a vector, and two links.
pub const CODE: usize = 0;
pub const FLAGS: usize = 0;
pub const VECTOR_LENGTH: usize = 4;
pub const TYPE: usize = 8;
pub const CHAIN: usize = 16;

pub const IS_VOLATILE: u64 = 1 << 19;
pub const IS_CONST: u64 = 1 << 20;
pub const IS_RVALUE_REFERENCE: u64 = 1 << 28;
pub const IS_LAMBDA_NAME: u64 = 1 << 29;
pub const IS_UNSIGNED: u64 = 1 << 40;

pub const IDENTIFIER_TEXT: usize = 24;
pub const INTEGER_VALUE: usize = 16;
pub const VECTOR_ELEMENTS: usize = 24;
pub const LIST_PURPOSE: usize = 24;
pub const LIST_VALUE: usize = 32;
pub const EXPRESSION_LOCATION: usize = 16;
pub const FIRST_OPERAND: usize = 24;
pub const CALLEE: usize = 32;
pub const DECLARATION_LOCATION: usize = 24;
pub const PARAMETER_INDEX: usize = 24;

pub const TYPE_MAIN_VARIANT: usize = 104;
pub const TYPE_CONTEXT: usize = 112;
pub const TYPE_NAME: usize = 120;
/// A class's fields, a function's parameters, an array's range or a template parameter's place.
pub const TYPE_VALUES: usize = 136;
/// A range's end, or the class of a member.
pub const TYPE_MAXIMUM: usize = 152;

/// `template_info`
pub const INFO_TEMPLATE: usize = 8;
pub const INFO_ARGUMENTS: usize = 16;

/// `tinst_level`, one step of the instantiation stack.
pub const LEVEL_OUTER: usize = 0;
pub const LEVEL_SUBJECT: usize = 8;

/// `opt_pass`
pub const PASS_KIND: usize = 8;
pub const PASS_NAME: usize = 16;
pub const RTL_PASS: u64 = 1;

/// A `vec` on the heap.
pub const VEC_LENGTH: usize = 4;
pub const VEC_ELEMENTS: usize = 8;

/// `cpp_reader` and `_cpp_file`
pub const READER_BUFFER: usize = 0;
/// Its line table lies within so many bytes.
pub const READER_START: usize = 64;
pub const FILE_PATH: usize = 8;

/// How many functions `gcc_debug_hooks` starts with, at least.
pub const DEBUG_HOOKS: usize = 32;

/// The tree code of a scope.
pub const BLOCK: u16 = 4;

/// `cgraph_edge`
pub const EDGE_CALLER: usize = 8;
pub const EDGE_CALLEE: usize = 16;
pub const EDGE_NEXT_CALLEE: usize = 48;
pub const EDGE_STATEMENT: usize = 56;
pub const EDGE_INLINE_FAILED: usize = 80;
/// One of these is a `cgraph_node`'s declaration. It moved during the work on GCC 16.
pub const NODE_DECL: [usize; 2] = [16, 40];

pub const FUNCTION_LOOPS: usize = 32;
pub const LOOPS_ARRAY: usize = 8;
pub const LOOP_BLOCK_COUNT: usize = 36;
pub const LOOP_OUTER_LOOPS: usize = 40;

/// The size of `dump_context`, and where it has the destination of GCC's self-tests. The filter
/// for that destination stays empty, so GCC only ever compares the pointer with null.
pub const CONTEXT_BYTES: usize = 40;
pub const CONTEXT_TEST_DESTINATION: usize = 24;
pub const USER_LOCATION_LOCATION: usize = 8;
pub const PROBLEM_ITEMS: usize = 56;

/// What has moved between releases.
#[derive(Clone, Copy)]
pub struct Layout {
    pub major_version: u32,
    pub declaration_name: usize,
    pub declaration_context: usize,
    /// The function that a clone was made from.
    pub abstract_origin: usize,
    pub assembler_name: usize,
    pub declaration_attributes: usize,
    /// In `rtl_data`: the bytes of arguments that a function pushes itself.
    pub pushed_arguments: usize,
    /// The number of the register that x86's variables are placed from.
    pub x86_frame_pointer: i32,
    /// The byte of a function that says so, and the bit.
    pub declared_inline: (usize, u64),
    pub template_parameters: usize,
    /// The pointers that lead to a `template_info`.
    pub declaration_info: [usize; 2],
    pub class_info: &'static [usize],
    pub level_location: usize,
    pub lines: Lines,
    /// The rest hold from GCC 9.
    pub declaration_node: usize,
    pub statement_location: usize,
    pub statement_block: usize,
    pub block_call_site: usize,
    pub block_parent: usize,
    pub block_origin: usize,
    pub node_calls: usize,
    pub node_indirect_calls: usize,
    pub item_text: usize,
}

/// `line_maps`, which gives locations their meaning.
#[derive(Clone, Copy)]
pub struct Lines {
    /// The size of a location, and of the table's counts.
    pub location_bytes: usize,
    /// Any greater location is an index into `ad_hoc`.
    pub last_location: u64,
    pub highest_location: usize,
    pub ordinary: Maps,
    pub macros: Maps,
    pub ad_hoc: usize,
    pub ad_hoc_bytes: usize,
    /// Two counts of the ranges that it has been given.
    pub ranges: usize,
    /// Fields of an ordinary map.
    pub reason: usize,
    pub column_bits: usize,
    pub file: usize,
    pub line: usize,
    pub included_from: usize,
    /// Whether `included_from` is the index of a map, and not a location.
    pub includer_is_index: bool,
    /// A field of a macro's map.
    pub expansion: usize,
}

/// Where the table has an array of maps and their count, and the size of each.
#[derive(Clone, Copy)]
pub struct Maps {
    pub array: usize,
    pub used: usize,
    pub bytes: usize,
}

impl Layout {
    pub fn current() -> Option<Self> {
        let major_version = Version::current()?.major;
        let since = |version, new, old| if major_version >= version { new } else { old };
        // Locations grew to 64 bits in GCC 15, and a declaration starts with one.
        let wider = since(15, 8, 0);
        (7..=16).contains(&major_version).then(|| Self {
            major_version,
            declaration_node: 128 + wider,
            statement_location: 8 + wider,
            statement_block: 16 + wider,
            block_call_site: since(15, 24, 20),
            block_parent: 56 + wider,
            block_origin: 64 + wider,
            node_calls: 120 + wider,
            node_indirect_calls: 136 + wider,
            item_text: 8 + wider,
            declaration_name: 32 + wider,
            declaration_context: 40 + wider,
            abstract_origin: 96 + wider,
            assembler_name: 120 + wider,
            declaration_attributes: 88 + wider,
            pushed_arguments: since(8, 136, 120),
            x86_frame_pointer: since(9, 19, 20) as i32,
            declared_inline: if major_version >= 10 { (213 + wider, 0x02) } else { (210, 0x40) },
            template_parameters: 112 + wider,
            declaration_info: [104 + wider, 8],
            class_info: if major_version >= 8 { &[160] } else { &[128, 112] },
            level_location: since(11, 40, since(8, 24, 16)),
            lines: Lines {
                location_bytes: since(15, 8, 4),
                last_location: (1 << since(15, 62, 31)) - 1,
                highest_location: since(15, 72, 56),
                ordinary: Maps {
                    array: 0,
                    used: since(15, 16, 12),
                    bytes: since(15, 32, since(9, 24, 32)),
                },
                macros: Maps {
                    array: since(15, 32, 24),
                    used: since(15, 48, 36),
                    bytes: since(15, 40, since(9, 32, 40)),
                },
                ad_hoc: since(15, 136, 104),
                ad_hoc_bytes: since(15, 40, since(13, 32, 24)),
                ranges: since(16, 168, since(15, 160, since(12, 120, 124))),
                reason: since(15, 8, 4),
                column_bits: since(15, 10, since(9, 6, 25)),
                file: since(15, 24, 8),
                line: since(15, 12, 16),
                included_from: since(15, 16, 20),
                includer_is_index: major_version < 9,
                expansion: since(15, 32, since(9, 24, 32)),
            },
        })
    }
}

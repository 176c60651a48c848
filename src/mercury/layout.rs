//! The runtime's types, as every release from 11.07 lays them out on a 64-bit machine.

#![allow(non_camel_case_types, non_snake_case, clippy::upper_case_acronyms)]

use std::ffi::{c_char, c_int, c_void};
use std::mem::offset_of;

/// How many calls a chunk of `MR_clp_metrics` or `MR_clp_sizes` holds.
pub const MR_COMPLEXITY_SLOTS_PER_CHUNK: usize = 1024;

/// An argument whose size is recorded.
pub const MR_COMPLEXITY_INPUT_VAR_SIZE: c_int = 0;
/// An input whose size is not recorded.
pub const MR_COMPLEXITY_INPUT_FIX_SIZE: c_int = 1;
/// An output argument.
pub const MR_COMPLEXITY_OUTPUT: c_int = 2;

/// No call of the procedure is being measured.
pub const MR_COMPLEXITY_IS_INACTIVE: c_int = 0;
/// A call is being measured, so a further one is recursive and is part of it.
pub const MR_COMPLEXITY_IS_ACTIVE: c_int = 1;

/// Types of this constructor hold their own arity, before their arguments.
pub const MR_TYPE_CTOR_FLAG_VARIABLE_ARITY: u16 = 2;
/// From version 18: entry N of the constructor's `MR_DuPtagLayout` table is for primary tag N.
pub const MR_TYPE_CTOR_FLAG_LAYOUT_INDEXABLE: u16 = 8;

/// A pseudo-type-info up to this number is a type variable, counted from 1.
pub const MR_PSEUDOTYPEINFO_MAX_VAR: usize = 1024;

/// A machine word: a term, or a size.
pub type MR_Word = usize;

/// A type: the address of its constructor and then its arguments, one word each. A constructor
/// without arguments also serves as its own type.
pub type MR_TypeInfo = *const c_void;

/// A type constructor.
#[repr(C)]
pub struct MR_TypeCtorInfo_Struct {
    pub MR_type_ctor_arity: isize,
    /// 14 to 18.
    pub MR_type_ctor_version: u8,
    /// The highest primary tag plus one, or -1.
    pub MR_type_ctor_num_ptags: i8,
    pub MR_type_ctor_rep_CAST_ME: i16,
    pub MR_type_ctor_unify_pred: *const c_void,
    pub MR_type_ctor_compare_pred: *const c_void,
    pub MR_type_ctor_module_name: *const c_char,
    pub MR_type_ctor_name: *const c_char,
    pub MR_type_ctor_functors: *const c_void,
    /// An `MR_DuPtagLayout` table, an `MR_NotagFunctorDesc`, or the body of an equivalence.
    pub MR_type_ctor_layout: *const c_void,
    pub MR_type_ctor_num_functors: i32,
    pub MR_type_ctor_flags: u16,
    pub MR_type_ctor_functor_number_map: *const c_void,
}

/// The functors that share a primary tag. Before version 17, an entry ends after 16 bytes.
#[repr(C)]
pub struct MR_DuPtagLayout {
    pub MR_sectag_sharers: u32,
    pub MR_sectag_locn: c_int,
    pub MR_sectag_alternatives: *const c_void,
    pub MR_sectag_numbits: i8,
    /// From version 18.
    pub MR_du_ptag: u8,
    /// From version 18.
    pub MR_du_ptag_flags: u8,
}

#[repr(C)]
pub struct MR_DuPtagLayoutBefore17 {
    pub MR_sectag_sharers: u32,
    pub MR_sectag_locn: c_int,
    pub MR_sectag_alternatives: *const c_void,
}

/// The only functor of a no-tag type. Version 16 adds a field at the end, which is never read.
#[repr(C)]
pub struct MR_NotagFunctorDesc {
    pub MR_notag_functor_name: *const c_char,
    pub MR_notag_functor_arg_type: *const c_void,
    pub MR_notag_functor_arg_name: *const c_char,
}

/// One argument of a measured procedure.
#[repr(C)]
pub struct MR_ComplexityArgInfo {
    /// May be NULL.
    pub MR_clpai_maybe_name: *const c_char,
    pub MR_clpai_kind: c_int,
}

/// What a call cost, modulo 2^32. Meaningless while the call runs.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MR_ComplexityMetrics {
    pub MR_clpm_num_words: c_int,
    pub MR_clpm_num_cells: c_int,
    pub MR_clpm_num_ticks: c_int,
}

/// A full chunk, in a list that starts with the newest.
#[repr(C)]
pub struct MR_ComplexityPastSlots {
    pub MR_clpps_metrics: *mut MR_ComplexityMetrics,
    pub MR_clpps_sizes: *mut c_int,
    pub MR_clpps_previous: *mut MR_ComplexityPastSlots,
}

/// An entry of the runtime's table. It starts with a name, -1 for both counts, and zeroes.
/// The library owns the chunks and never frees them; the runtime may read them.
#[repr(C)]
pub struct MR_ComplexityProc {
    pub MR_clp_full_proc_name: *const c_char,
    pub MR_clp_num_profiled_args: c_int,
    pub MR_clp_num_args: c_int,
    pub MR_clp_arg_infos: *const MR_ComplexityArgInfo,
    pub MR_clp_is_active: c_int,
    pub MR_clp_past_slots: *mut MR_ComplexityPastSlots,
    /// How many slots of the current chunk are taken.
    pub MR_clp_next_slot_num: c_int,
    pub MR_clp_metrics: *mut MR_ComplexityMetrics,
    /// `MR_clp_num_profiled_args` sizes for each slot.
    pub MR_clp_sizes: *mut c_int,
}

macro_rules! assert_layout {
    ($type:ty, size $size:literal, align $align:literal, $($field:ident $offset:literal),*) => {
        const _: () = {
            assert!(size_of::<$type>() == $size && align_of::<$type>() == $align);
            $(assert!(offset_of!($type, $field) == $offset);)*
        };
    };
}

assert_layout!(MR_TypeCtorInfo_Struct, size 80, align 8,
    MR_type_ctor_arity 0, MR_type_ctor_version 8, MR_type_ctor_num_ptags 9,
    MR_type_ctor_rep_CAST_ME 10, MR_type_ctor_unify_pred 16, MR_type_ctor_compare_pred 24,
    MR_type_ctor_module_name 32, MR_type_ctor_name 40, MR_type_ctor_functors 48,
    MR_type_ctor_layout 56, MR_type_ctor_num_functors 64, MR_type_ctor_flags 68,
    MR_type_ctor_functor_number_map 72);
assert_layout!(MR_DuPtagLayout, size 24, align 8,
    MR_sectag_sharers 0, MR_sectag_locn 4, MR_sectag_alternatives 8, MR_sectag_numbits 16,
    MR_du_ptag 17, MR_du_ptag_flags 18);
assert_layout!(MR_DuPtagLayoutBefore17, size 16, align 8,
    MR_sectag_sharers 0, MR_sectag_locn 4, MR_sectag_alternatives 8);
assert_layout!(MR_NotagFunctorDesc, size 24, align 8,
    MR_notag_functor_name 0, MR_notag_functor_arg_type 8, MR_notag_functor_arg_name 16);
assert_layout!(MR_ComplexityArgInfo, size 16, align 8, MR_clpai_maybe_name 0, MR_clpai_kind 8);
assert_layout!(MR_ComplexityMetrics, size 12, align 4,
    MR_clpm_num_words 0, MR_clpm_num_cells 4, MR_clpm_num_ticks 8);
assert_layout!(MR_ComplexityPastSlots, size 24, align 8,
    MR_clpps_metrics 0, MR_clpps_sizes 8, MR_clpps_previous 16);
assert_layout!(MR_ComplexityProc, size 64, align 8,
    MR_clp_full_proc_name 0, MR_clp_num_profiled_args 8, MR_clp_num_args 12, MR_clp_arg_infos 16,
    MR_clp_is_active 24, MR_clp_past_slots 32, MR_clp_next_slot_num 40, MR_clp_metrics 48,
    MR_clp_sizes 56);

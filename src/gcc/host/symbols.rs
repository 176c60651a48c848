//! The symbols of GCC that we use.
//!
//! The archive has weak references to them. In the shared library each reference would cost every
//! process a lookup, and could clash with a thread-local namesake. So the build leaves those in
//! `looked-up.txt` null there, and they are looked up once a process is known to be GCC.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::gcc::layout::{self, Context, DumpFileInfo, Identifier, OptPass};
use crate::sys::image::Image;
use crate::sys::weak::weak_symbols;

/// Declares a function for each symbol, which looks it up the first time.
macro_rules! looked_up {
    ($($name:ident, $linked:ident: $type:ty = $symbol:literal;)*) => {$(
        weak_symbols! { static $linked: Option<$type> = $symbol; }

        #[inline]
        pub fn $name() -> Option<$type> {
            static FOUND: AtomicUsize = AtomicUsize::new(UNKNOWN);
            let found = || address(&FOUND, concat!($symbol, "\0"));
            // SAFETY: the address is null or that of the symbol, which has this type.
            $linked.or_else(|| unsafe { mem::transmute::<*const c_void, Option<$type>>(found()) })
        }
    )*};
}

const UNKNOWN: usize = usize::MAX;

fn address(found: &AtomicUsize, name: &str) -> *const c_void {
    if found.load(Relaxed) == UNKNOWN {
        let name = CStr::from_bytes_with_nul(name.as_bytes()).unwrap_or_default();
        found.store(Image::program().symbol(name).map_or(0, |symbol| symbol.start), Relaxed);
    }
    ptr::with_exposed_provenance(found.load(Relaxed))
}

pub type Tree = *const c_void;
pub type Text = *const c_char;
type DumpRegister = unsafe extern "C" fn(*mut c_void, Text, Text, Text, c_int, c_int, bool) -> u32;
/// GCC 8 stores 8 bytes of flags and the others 4. Those before 9 ignore the last argument.
type DumpBegin = unsafe extern "C" fn(c_int, *mut u64, c_int) -> *mut libc::FILE;
type FunctionName = unsafe extern "C" fn(*const layout::Function) -> Text;

weak_symbols! {
    // Read these through `variable`.
    pub static CURRENT_PASS: *const *const OptPass = "current_pass";
    pub static CFUN: *const *const layout::Function = "cfun";
    pub static CURRENT_FUNCTION_DECL: *const Tree = "current_function_decl";
    pub static CONTEXT: *const *const Context = "g";
    pub static DUMP_FILE: *const *mut libc::FILE = "dump_file";
    pub static DUMP_FLAGS: *const u32 = "dump_flags";
    /// GCC has no version symbol; this constant arrived in the same release as `-asmname`.
    pub static SINCE_GCC_13: *const c_void = "dconstinf";

    /// The one reference that the shared library has too.
    pub static PASS_FOR_ID: Option<unsafe extern "C" fn(*const c_void, c_int) -> *const OptPass> = "_ZNK3gcc12pass_manager15get_pass_for_idEi";
}

looked_up! {
    dump_register_7, DUMP_REGISTER_7: DumpRegister = "_ZN3gcc12dump_manager13dump_registerEPKcS2_S2_iib";
    dump_register_8, DUMP_REGISTER_8: DumpRegister = "_ZN3gcc12dump_manager13dump_registerEPKcS2_S2_9dump_kindib";
    dump_register_9, DUMP_REGISTER_9: DumpRegister = "_ZN3gcc12dump_manager13dump_registerEPKcS2_S2_9dump_kind13optgroup_flagb";
    dump_begin_7, DUMP_BEGIN_7: DumpBegin = "_Z10dump_beginiPi";
    dump_begin_8, DUMP_BEGIN_8: DumpBegin = "_Z10dump_beginiPm";
    dump_begin_9, DUMP_BEGIN_9: DumpBegin = "_Z10dump_beginiP9dump_flagi";
    function_name_7, FUNCTION_NAME_7: FunctionName = "_Z13function_nameP8function";
    function_name_14, FUNCTION_NAME_14: FunctionName = "_Z13function_namePK8function";
    dump_end, DUMP_END: unsafe extern "C" fn(c_int, *mut libc::FILE) = "_Z8dump_endiP8_IO_FILE";
    dump_info, DUMP_INFO: unsafe extern "C" fn(*const c_void, c_int) -> *const DumpFileInfo = "_ZNK3gcc12dump_manager18get_dump_file_infoEi";
    assembler_name, ASSEMBLER_NAME: unsafe extern "C" fn(Tree) -> *const Identifier = "_Z19decl_assembler_nameP9tree_node";
    fancy_abort, FANCY_ABORT: unsafe extern "C" fn(Text, c_int, Text) = "_Z11fancy_abortPKciS0_";
    allocated_bytes, ALLOCATED_BYTES: NonNull<usize> = "timevar_ggc_mem_total";
}

pub fn variable<T>(linked: *const T, name: &CStr) -> Option<NonNull<T>> {
    NonNull::new(linked.cast_mut()).or_else(|| {
        NonNull::new(ptr::with_exposed_provenance_mut(Image::program().symbol(name)?.start))
    })
}

pub fn dump_register() -> Option<(DumpRegister, c_int)> {
    let later = dump_register_9().or(dump_register_8()).map(|f| (f, layout::TREE_DUMP_KIND));
    later.or(dump_register_7().map(|f| (f, layout::TREE_DUMP_FLAG)))
}

pub fn dump_begin() -> Option<DumpBegin> {
    dump_begin_9().or(dump_begin_8()).or(dump_begin_7())
}

pub fn function_name() -> Option<FunctionName> {
    function_name_14().or(function_name_7())
}

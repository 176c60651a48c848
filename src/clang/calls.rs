//! Listens to the calls from clang's program to its libraries.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::mem::transmute;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::slice;
use std::sync::OnceLock;

use super::{compile, frames_option, llvm};
use crate::job::{NOTE, identity, inputs};
use crate::store;
use crate::sys::image::{self, Image};
use crate::sys::log::verbose;
use crate::sys::{guard, patch, restart};
use crate::toolchain::names::CLANG_COMPILE;

const READ_ARGUMENTS: &[u8] =
    b"_ZN5clang18CompilerInvocation14CreateFromArgsERS0_N4llvm8ArrayRefIPKcEERNS_17DiagnosticsEngineES5_";

type Opaque = *mut c_void;
type ReadArguments =
    unsafe extern "C" fn(Opaque, *const *const c_char, usize, Opaque, Opaque) -> bool;
type Compile = unsafe extern "C" fn(Opaque) -> bool;

/// The addresses of the two. Before clang 11 the first has another name, and is 0.
static ORIGINALS: OnceLock<[usize; 2]> = OnceLock::new();

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

/// Every process of a build may run this, so it must leave at once unless it is in clang.
extern "C" fn on_load() {
    if identity::is_clang() {
        guard::shielded(attach);
    }
}

#[cold]
fn attach() {
    inputs::watch();
    if store::folder().is_none() || !Image::is_first_with_note(NOTE) || restart::has_happened() {
        return;
    }
    let Some(original) = image::address_of(CLANG_COMPILE) else { return };
    ORIGINALS.get_or_init(|| [image::address_of(READ_ARGUMENTS).unwrap_or(0), original]);
    let ours = [
        (READ_ARGUMENTS, read_arguments as *const ()),
        (CLANG_COMPILE, run_compiler as _),
        (llvm::CLEAN_UP, clean_up_profiler as _),
    ];
    // SAFETY: each has the signature of its original, and the program has not started.
    unsafe { patch::redirect_imports_of(&Image::program(), &ours) };
    verbose!("clang: route call: listening to its calls of libclang-cpp");
}

fn original(which: usize) -> usize {
    ORIGINALS.get().map_or(0, |originals| originals[which])
}

/// Our own arguments join the compiler's here, past all that copies the driver's into an output.
unsafe extern "C" fn read_arguments(
    result: Opaque,
    first: *const *const c_char,
    count: usize,
    messages: Opaque,
    program: Opaque,
) -> bool {
    // SAFETY: it is an `ArrayRef` of C strings.
    let given = unsafe { slice::from_raw_parts(first, count) };
    let extended = guard::shielded(|| {
        // SAFETY: as above. A response file leaves a null at the end of a line.
        let words =
            given.iter().filter(|it| !it.is_null()).map(|&it| unsafe { CStr::from_ptr(it) });
        let added =
            compile::begin(words.map(|word| OsStr::from_bytes(word.to_bytes()).into()).collect());
        let added = added.into_iter().flat_map(|word| CString::new(word.into_vec()));
        // clang may keep the pointers.
        &*Vec::leak(
            given.iter().copied().chain(added.map(|it| it.into_raw().cast_const())).collect(),
        )
    });
    // SAFETY: it is the program's own call, but for the invocation and the list.
    let read = |invocation, list: &[*const c_char]| unsafe {
        let original = transmute::<usize, ReadArguments>(original(0));
        original(invocation, list.as_ptr(), list.len(), messages, program)
    };
    let are_valid = read(result, extended.unwrap_or(given));
    if are_valid {
        // SAFETY: `result` is the invocation.
        let set =
            |file: &_| unsafe { frames_option::set(result, file, |it, all| _ = read(it, all)) };
        guard::shielded(|| compile::ask_for_frames(set));
    }
    are_valid
}

/// After a crash clang leaves this frame by `longjmp`, so it holds nothing.
unsafe extern "C" fn run_compiler(compiler: Opaque) -> bool {
    guard::shielded(if original(0) == 0 { compile::miss_unknown } else { compile::start });
    // SAFETY: it is the program's own call.
    let has_succeeded = unsafe { transmute::<usize, Compile>(original(1))(compiler) };
    guard::shielded(|| compile::end(has_succeeded));
    has_succeeded
}

/// The user's own trace has been written, and is still in memory.
extern "C" fn clean_up_profiler() {
    guard::shielded(compile::finish);
    llvm::clean_up_profiler();
}

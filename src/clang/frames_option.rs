//! Sets what `-stack-usage-file` sets, without giving clang that option.
//!
//! The option also makes clang keep track of lines. That takes time, moves some warnings, and
//! changes the objects of OpenMP and AddressSanitizer. So a spare invocation is given it, which
//! shows where this clang keeps the path.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{ptr, slice};

use crate::sys::image::address_of;

const OPTION: &CStr = c"-stack-usage-file";
/// Short enough to lie inside its `std::string`.
const MARK: &CStr = c"dropstat";

/// From clang 18 an invocation is a list of pointers to groups of options.
const MAKE_INVOCATION: &[u8] = b"_ZN5clang22CompilerInvocationBaseC2Ev";
/// Before that it holds the groups itself, and only a whole compiler can be made.
const MAKE_COMPILER: &[u8] = b"_ZN5clang16CompilerInstanceC1ESt10shared_ptrINS_22PCHContainerOperationsEEPNS_19InMemoryModuleCacheE";
const INVOCATION_IN_COMPILER: usize = 2;
const ASSIGN: &[u8] = b"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6assignEPKcm";
/// Several times what either takes.
const SPARE_WORDS: usize = 512;
/// `std::make_shared` puts its counts this far before the object.
const COUNTS_BYTES: usize = 16;
/// Their second word, while there is one owner.
const ONE_OWNER: usize = 1 << 32 | 1;

type Words = *mut usize;

/// # Safety
/// `invocation` is a `CompilerInvocation`, and `read` has another read the arguments.
pub unsafe fn set(
    invocation: *mut c_void,
    file: &Path,
    read: impl Fn(*mut c_void, &[*const c_char]),
) -> Option<()> {
    let (assign, spare) = (address_of(ASSIGN)?, Vec::leak(vec![0; SPARE_WORDS]).as_mut_ptr());
    let mark = |spare: Words| read(spare.cast(), &[OPTION.as_ptr(), MARK.as_ptr()]);
    // SAFETY: a C++ name spells its signature. Two invocations have one layout, and the string is
    // only used if it is where the spare one's is, and is an empty string.
    unsafe {
        let string = if let Some(make) = address_of(MAKE_INVOCATION) {
            transmute::<usize, unsafe extern "C" fn(Words)>(make)(spare);
            mark(spare);
            let words = slice::from_raw_parts(spare.cast::<Words>(), SPARE_WORDS);
            // The halves of two neighbours may lie that far apart by chance.
            let is_shared_pointer = |pair: &[Words]| {
                pair[0].addr() == pair[1].addr() + COUNTS_BYTES
                    && pair[1].add(1).read() == ONE_OWNER
            };
            let mut groups = words.windows(2).enumerate().filter(|it| is_shared_pointer(it.1));
            let (group, offset) = groups.find_map(|it| Some((it.0, find_mark(it.1[1])?)))?;
            invocation.cast::<Words>().add(group).read().byte_add(offset - COUNTS_BYTES)
        } else {
            type Make = unsafe extern "C" fn(Words, &mut [usize; 2], usize);
            transmute::<usize, Make>(address_of(MAKE_COMPILER)?)(spare, &mut [0; 2], 0);
            let spare = spare.cast::<Words>().add(INVOCATION_IN_COMPILER).read();
            mark(spare);
            invocation.cast::<usize>().byte_add(find_mark(spare)?)
        };
        short_text(slice::from_raw_parts(string, 4)).filter(|text| text.is_empty())?;
        let path = file.as_os_str().as_bytes();
        type Assign = unsafe extern "C" fn(Words, *const u8, usize);
        transmute::<usize, Assign>(assign)(string, path.as_ptr(), path.len());
    }
    Some(())
}

/// # Safety
/// `block` is from `operator new`.
unsafe fn find_mark(block: Words) -> Option<usize> {
    // SAFETY: that takes its memory from `malloc`.
    let words = unsafe {
        slice::from_raw_parts(block, libc::malloc_usable_size(block.cast()) / size_of::<usize>())
    };
    let is_mark = |string| short_text(string).is_some_and(|text| text == MARK.to_bytes());
    Some(words.windows(4).position(is_mark)? * size_of::<usize>())
}

/// The text of one of libstdc++'s strings, if these four words are one that holds it inside.
fn short_text(string: &[usize]) -> Option<Vec<u8>> {
    let [start, length, inside @ ..] = string else { return None };
    let bytes = inside.iter().flat_map(|word| word.to_ne_bytes());
    (*start == ptr::from_ref(inside).addr() && *length < 16).then(|| bytes.take(*length).collect())
}

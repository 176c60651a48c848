//! The program and libraries that the dynamic linker has loaded.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ops::{ControlFlow, Range};
use std::{ptr, slice};

/// One loaded file.
pub struct Object {
    /// Empty for the program.
    pub file: CString,
    pub addresses: Range<usize>,
}

/// The objects in the order they were loaded, the program first.
pub fn objects() -> Vec<Object> {
    let mut objects = Vec::new();
    visit(&mut |object| {
        // SAFETY: the loader's record holds a C string and an array of that length.
        let (file, headers) = unsafe {
            let headers = slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            (CStr::from_ptr(object.dlpi_name), headers)
        };
        let mut segments = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
        if let Some(first) = segments.next() {
            let last = segments.next_back().unwrap_or(first);
            let at = |offset| object.dlpi_addr.wrapping_add(offset) as usize;
            let addresses = at(first.p_vaddr)..at(last.p_vaddr + last.p_memsz);
            objects.push(Object { file: file.to_owned(), addresses });
        }
        ControlFlow::Continue(())
    });
    objects
}

/// The object that holds an address.
pub fn object_at(address: usize) -> Option<Object> {
    objects().into_iter().find(|object| object.addresses.contains(&address))
}

/// Whether an address is known to be in an object that came with the program, and so is never
/// unloaded. All that `dlopen` brings is listed after the dynamic linker.
#[cfg(target_arch = "x86_64")]
pub fn is_permanent(address: usize) -> bool {
    // SAFETY: no preconditions.
    let linker = unsafe { libc::getauxval(libc::AT_BASE) } as usize;
    let objects = objects();
    let place = |address| objects.iter().position(|object| object.addresses.contains(&address));
    place(address).zip(place(linker)).is_some_and(|(object, linker)| object < linker)
}

/// A number that changes whenever an object is loaded or unloaded.
#[cfg(target_arch = "x86_64")]
pub fn generation() -> u64 {
    let mut generation = 0;
    visit(&mut |object| {
        generation = object.dlpi_adds.wrapping_add(object.dlpi_subs);
        ControlFlow::Break(())
    });
    generation
}

type Visitor<'a> = &'a mut dyn FnMut(&libc::dl_phdr_info) -> ControlFlow<()>;

pub(super) fn visit(mut visitor: Visitor) {
    unsafe extern "C" fn call(
        object: *mut libc::dl_phdr_info,
        _: usize,
        visitor: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, and the visitor from below.
        unsafe { (*visitor.cast::<Visitor>())(&*object) }.is_break().into()
    }
    // SAFETY: the visitor outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call), ptr::from_mut(&mut visitor).cast()) };
}

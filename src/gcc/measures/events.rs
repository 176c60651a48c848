//! Listens to the events that GCC offers its plugins, without being a plugin.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::sys::image::Image;
use crate::sys::patch;

/// Is given what the event passes, such as the pass or the included file's name, or null.
pub type Listener = fn(*mut c_void);

type Callback = extern "C" fn(*mut c_void, *mut c_void);
type Register = unsafe extern "C" fn(*const c_char, c_int, Callback, *mut c_void);
type Unregister = unsafe extern "C" fn(*const c_char, c_int) -> c_int;
type EventNumber = unsafe extern "C" fn(*const c_char, c_int) -> c_int;

const NAME: &CStr = c"dropstat";
const PAGE_BYTES: usize = 4096;

static EVENTS: OnceLock<Result<Events, &str>> = OnceLock::new();
/// The number of each event that has a listener of ours, once for each listener.
static HEARD: Mutex<Vec<c_int>> = Mutex::new(Vec::new());

/// Calls `listener` at each event of that name, such as `PLUGIN_START_UNIT`, or gives the reason
/// for `Writer::absent`. The listeners of one event are called newest first.
pub fn listen(event: &CStr, listener: Listener) -> Result<(), &'static str> {
    extern "C" fn call(data: *mut c_void, listener: *mut c_void) {
        // SAFETY: the argument is the function pointer passed below.
        let listener = unsafe { std::mem::transmute::<*mut c_void, Listener>(listener) };
        listener(data);
    }
    let events = EVENTS.get_or_init(Events::open).as_ref().map_err(|why| *why)?;
    // SAFETY: the name is a C string, and 0 asks GCC not to add an event that it lacks.
    let number = unsafe { (events.number)(event.as_ptr(), 0) };
    if number < 0 {
        return Err("this version of GCC lacks a plugin event that it needs");
    }
    HEARD.lock().unwrap_or_else(PoisonError::into_inner).push(number);
    // SAFETY: GCC knows the event, and the library is never unloaded.
    unsafe { (events.register)(NAME.as_ptr(), number, call, listener as *mut c_void) };
    Ok(())
}

/// A variable that the compiler exports.
pub fn variable<T>(name: &CStr) -> Option<NonNull<T>> {
    NonNull::new(ptr::with_exposed_provenance_mut(Image::program().symbol(name)?.start))
}

/// A function that the compiler exports.
///
/// # Safety
/// `F` is a pointer to a function with its signature.
pub unsafe fn function<F: Copy>(name: &CStr) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: the caller's promise.
    variable::<c_void>(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
}

struct Events {
    number: EventNumber,
    register: Register,
    unregister: Unregister,
    /// The function that blames plugins for an internal error, and its code before our jump.
    blame: unsafe extern "C" fn(),
    blame_code: [u8; patch::JUMP_BYTES],
}

impl Events {
    fn open() -> Result<Self, &'static str> {
        let (events, are_on) = Self::find().ok_or("the compiler was built without plugins")?;
        let jump = (events.blame as usize, blame_only_real_plugins as *const () as usize);
        // SAFETY: `find` checked the length, and only an internal error runs the function.
        if !cfg!(target_arch = "x86_64") || unsafe { patch::redirect(&[jump]) }.is_err() {
            return Err("the compiler's code cannot be patched on this machine");
        }
        // SAFETY: this is GCC's own `bool`, and GCC has one thread.
        unsafe { are_on.write(true) };
        Ok(events)
    }

    fn find() -> Option<(Self, NonNull<bool>)> {
        const BLAME: &CStr = c"_Z15warn_if_pluginsv";
        Image::program().symbol(BLAME).filter(|code| code.len() >= patch::JUMP_BYTES)?;
        // SAFETY: plugins rely on these signatures, and the code is as long as what is read of it.
        let events = unsafe {
            Self {
                number: function(c"get_named_event_id")?,
                register: function(c"register_callback")?,
                unregister: function(c"unregister_callback")?,
                blame: function(BLAME)?,
                blame_code: variable(BLAME)?.read(),
            }
        };
        Some((events, variable(c"flag_plugin_added")?))
    }
}

/// Leaves before GCC lists its listeners, so that an internal error reads as it does without us.
extern "C" fn blame_only_real_plugins() {
    let (Some(Ok(events)), Ok(heard)) = (EVENTS.get(), HEARD.try_lock()) else { return };
    let code = events.blame as *mut [u8; patch::JUMP_BYTES];
    let page = code.map_addr(|address| address - address % PAGE_BYTES);
    let length = code.addr() + patch::JUMP_BYTES - page.addr();
    let anything = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    // SAFETY: the bytes go back where they came from, and nothing is running them.
    unsafe {
        for &number in heard.iter() {
            (events.unregister)(NAME.as_ptr(), number);
        }
        if libc::mprotect(page.cast(), length, anything) == 0 {
            code.write(events.blame_code);
            (events.blame)();
        }
    }
}

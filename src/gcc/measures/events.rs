//! Listens to the events that GCC offers its plugins, without being a plugin.
//!
//! The user's own plugins work as before, and an internal compiler error blames only them.
//! `-ftime-report` gains no line.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::{Mutex, OnceLock};

use crate::gcc::host::symbols::{self, PluginCallback, Text};
use crate::sys::image::Constants;
use crate::sys::{guard, lock, patch};
use crate::toolchain::invocation::Invocation;

/// Is given what the event passes, such as the pass or the included file's name, or null.
pub type Listener = fn(*mut c_void);

const NAME: &CStr = c"dropstat";

static EVENTS: OnceLock<Result<Events, &str>> = OnceLock::new();
/// The number of each event that has a listener of ours, once for each listener.
static HEARD: Mutex<Vec<c_int>> = Mutex::new(Vec::new());

/// Calls `listener` at each event of that name, such as `PLUGIN_START_UNIT`, or gives the reason
/// for `Writer::absent`. The listeners of one event are called newest first.
pub fn listen(event: &CStr, listener: Listener) -> Result<(), &'static str> {
    EVENTS.get_or_init(Events::open).as_ref().map_err(|why| *why)?.add(event, listener)
}

struct Events {
    number: unsafe extern "C" fn(Text, c_int) -> c_int,
    register: unsafe extern "C" fn(Text, c_int, PluginCallback, *mut c_void),
    unregister: unsafe extern "C" fn(Text, c_int) -> c_int,
    /// The function that blames plugins for an internal error, and its code before our jump.
    blame: unsafe extern "C" fn(),
    blame_code: [u8; patch::JUMP_BYTES],
}

impl Events {
    fn open() -> Result<Self, &'static str> {
        let (events, are_on) = Self::find().ok_or("the compiler was built without plugins")?;
        let jump = (events.blame as usize, blame_only_real_plugins as *const () as usize);
        // SAFETY: `find` checked the length, and only an internal error runs the function.
        if unsafe { patch::redirect(&[jump]) }.is_err() {
            return Err("the compiler's code cannot be patched on this machine");
        }
        // SAFETY: this is GCC's own `bool`, and GCC has one thread.
        unsafe { are_on.write(true) };
        events.add(c"PLUGIN_FINISH", leave_time_report)?;
        Ok(events)
    }

    fn add(&self, event: &CStr, listener: Listener) -> Result<(), &'static str> {
        extern "C" fn call(data: *mut c_void, listener: *mut c_void) {
            // SAFETY: the argument is the function pointer passed below.
            let listener = unsafe { std::mem::transmute::<*mut c_void, Listener>(listener) };
            guard::catching(|| listener(data));
        }
        // SAFETY: the name is a C string, and 0 asks GCC not to add an event that it lacks.
        let number = unsafe { (self.number)(event.as_ptr(), 0) };
        if number < 0 {
            return Err("this version of GCC lacks a plugin event that it needs");
        }
        lock(&HEARD).push(number);
        // SAFETY: GCC knows the event, and the library is never unloaded.
        unsafe { (self.register)(NAME.as_ptr(), number, call, listener as *mut c_void) };
        Ok(())
    }

    fn find() -> Option<(Self, NonNull<bool>)> {
        let blame = symbols::blame_plugins().filter(|code| code.len() >= patch::JUMP_BYTES)?;
        let blame = ptr::with_exposed_provenance::<[u8; patch::JUMP_BYTES]>(blame.start);
        let events = Self {
            number: symbols::event_number()?,
            register: symbols::register_callback()?,
            unregister: symbols::unregister_callback()?,
            // SAFETY: the function takes nothing and returns nothing.
            blame: unsafe {
                std::mem::transmute::<*const (), unsafe extern "C" fn()>(blame.cast())
            },
            // SAFETY: the code is as long as what is read of it.
            blame_code: unsafe { blame.read() },
        };
        Some((events, symbols::has_plugins()?))
    }
}

/// Leaves before GCC lists its listeners, so that an internal error reads as it does without us.
extern "C" fn blame_only_real_plugins() {
    let (Some(Ok(events)), Ok(heard)) = (EVENTS.get(), HEARD.try_lock()) else { return };
    // SAFETY: the bytes go back where they came from, and nothing is running them.
    unsafe {
        for &number in heard.iter() {
            (events.unregister)(NAME.as_ptr(), number);
        }
        if patch::replace(events.blame as usize, events.blame_code).is_ok() {
            (events.blame)();
        }
    }
}

/// Marks GCC's timer for plugins as unused, so that `-ftime-report` gains no line.
fn leave_time_report(_: *mut c_void) {
    // SAFETY: the variable is null unless times were asked for.
    let timers = symbols::timers().and_then(|it| NonNull::new(unsafe { it.read() }));
    let Some(timers) = timers.filter(|_| !Invocation::current().has_prefix("-fplugin=")) else {
        return;
    };
    let constants = Constants::loaded();
    // SAFETY: the timers are one allocation, in which each has its name and then its flags. The
    // only constants that it points to are those names.
    unsafe {
        let words = libc::malloc_usable_size(timers.as_ptr().cast()) / size_of::<usize>();
        let words = slice::from_raw_parts_mut(timers.as_ptr(), words);
        let is_ours = |&name: &usize| {
            constants.contain(name)
                && CStr::from_ptr(ptr::with_exposed_provenance(name)) == c"plugin execution"
        };
        if let Some(flags) = words.iter().position(is_ours).and_then(|at| words.get_mut(at + 1)) {
            *flags = 0;
        }
    }
}

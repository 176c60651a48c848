//! The host process: its name, its exit and its forks.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;
use std::time::SystemTime;

use once_cell::race::OnceBox;

/// A handler that the C library calls.
pub type Handler = extern "C" fn();

/// Something to do at a normal exit, in forked children too.
pub trait AtExit: Sync + Sized + 'static {
    fn at_exit(&'static self, status: c_int);

    /// Schedules it, with the process's exit status.
    fn hook_exit(&'static self) {
        unsafe extern "C" {
            fn on_exit(call: extern "C" fn(c_int, *const c_void), subject: *const c_void) -> c_int;
        }
        // SAFETY: only programs and the shared library ask for this, and neither is ever unloaded.
        unsafe { on_exit(call::<Self>, ptr::from_ref(self).cast()) };
    }

    /// Schedules it, with a status of 0, also for when a plugin that holds this code is unloaded.
    fn hook_exit_or_unload(&'static self) {
        type Call = extern "C" fn(*const c_void);
        unsafe extern "C" {
            static __dso_handle: c_void;
            fn __cxa_atexit(call: Call, subject: *const c_void, owner: *const c_void) -> c_int;
        }
        extern "C" fn with_0<T: AtExit>(subject: *const c_void) {
            call::<T>(0, subject);
        }
        // SAFETY: this is what `atexit` does, with an argument for the function.
        unsafe {
            __cxa_atexit(with_0::<Self>, ptr::from_ref(self).cast(), &raw const __dso_handle)
        };
    }
}

extern "C" fn call<T: AtExit>(status: c_int, subject: *const c_void) {
    // SAFETY: the C library hands back the `&'static T` that it was given.
    unsafe { &*subject.cast::<T>() }.at_exit(status);
}

/// Runs handlers before each fork, and after it in the parent and in the child.
pub fn at_fork(before: Option<Handler>, parent: Option<Handler>, child: Option<Handler>) {
    let [before, parent, child] =
        [before, parent, child].map(|handler| handler.map(|f| f as unsafe extern "C" fn()));
    // SAFETY: the library is never unloaded, so the handlers stay valid.
    unsafe { libc::pthread_atfork(before, parent, child) };
}

/// The last component of the name that the program was started under.
pub fn program_name() -> &'static [u8] {
    unsafe extern "C" {
        static program_invocation_short_name: *const c_char;
    }
    // SAFETY: the C library points it at a string that lasts as long as the process.
    unsafe { CStr::from_ptr(program_invocation_short_name) }.to_bytes()
}

/// The path that the program was started from, which unlike its first argument cannot lie.
pub fn program_path() -> &'static Path {
    // SAFETY: the kernel gives every process this string, and it lasts as long as the process.
    let path = unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const c_char) };
    Path::new(OsStr::from_bytes(path.to_bytes()))
}

/// Whether the program has privileges that its caller, who chose its environment, lacks.
pub fn is_privileged() -> bool {
    // SAFETY: no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

pub fn has_limit(resource: libc::__rlimit_resource_t) -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a live rlimit.
    unsafe { libc::getrlimit(resource, &mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
}

/// A number that no other process, container or machine will draw.
pub fn random() -> u128 {
    let mut bytes = [0; 16];
    // SAFETY: the pointer and length come from one array.
    unsafe {
        libc::syscall(libc::SYS_getrandom, bytes.as_mut_ptr(), bytes.len(), libc::GRND_NONBLOCK)
    };
    // Should the kernel refuse, the moment and the process still tell files apart.
    let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    u128::from_ne_bytes(bytes) ^ moment ^ u128::from(std::process::id()) << 96
}

/// The folder that the process was in when it first asked, or when the library was loaded if
/// `DROPSTAT_DIR` was relative then.
pub fn starting_folder() -> Option<&'static Path> {
    static FOLDER: OnceBox<Option<PathBuf>> = OnceBox::new();
    FOLDER.get_or_init(|| std::env::current_dir().ok().into()).as_deref()
}

// The sealed archive keeps the constructors that have a priority.
#[used]
#[unsafe(link_section = ".init_array.00200")]
static ON_LOAD: extern "C" fn(c_int, *const c_void, *const *const c_char) = {
    extern "C" fn note_starting_folder(
        _: c_int,
        _: *const c_void,
        mut settings: *const *const c_char,
    ) {
        const NAME: &[u8] = b"DROPSTAT_DIR=";
        // SAFETY: the C library passes the environment: C strings, and then null. No string is
        // read past a byte that differs from the name's. `getenv` would cost a symbol lookup.
        unsafe {
            while let Some(setting) = settings.as_ref().filter(|it| !it.is_null()) {
                let byte = |at| *setting.add(at) as u8;
                if (0..NAME.len()).all(|at| byte(at) == NAME[at]) && byte(NAME.len()) != b'/' {
                    preserving_errno(starting_folder);
                }
                settings = settings.add(1);
            }
        }
    }
    note_starting_folder
};

/// Runs `work` and leaves `errno` as the host had it.
pub fn preserving_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the C library gives each thread a valid errno.
    let saved = unsafe { *libc::__errno_location() };
    let result = work();
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = saved };
    result
}

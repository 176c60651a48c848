//! The exec functions, wrapped. A program starts with our variables even if its environment was
//! cleared, and `run` hears of each compiler as it starts.

use core::ffi::{c_char, c_int, c_void};
use core::mem::transmute;
use core::ptr;

use crate::c::{self, Buffer, List, ShortBuffer, Text};
use crate::environment::{self, FOLDER, Lack};
use crate::images::Next;
use crate::tell::{self, Obstacle};
use crate::{library, names, program};

type Strings = *const *const c_char;
type Exec = unsafe extern "C" fn(*const c_char, List, List) -> c_int;
type Spawn = unsafe extern "C" fn(
    *mut u32,
    *const c_char,
    *const c_void,
    *const c_void,
    List,
    List,
) -> c_int;

const E2BIG: c_int = 7;

static EXECVE: Next = Next::new();
static EXECVPE: Next = Next::new();
static FEXECVE: Next = Next::new();
static SPAWN: Next = Next::new();
static SPAWNP: Next = Next::new();

macro_rules! next {
    (execve) => {
        next!(EXECVE, b"execve")
    };
    (execvpe) => {
        next!(EXECVPE, b"execvpe")
    };
    (fexecve) => {
        next!(FEXECVE, b"fexecve")
    };
    (posix_spawn) => {
        next!(SPAWN, b"posix_spawn")
    };
    (posix_spawnp) => {
        next!(SPAWNP, b"posix_spawnp")
    };
    ($slot:ident, $name:literal) => {
        $slot.get($name, const { crate::elf::gnu_hash($name) })
    };
}

/// A lookup takes a lock, which a forked child may find held for ever.
pub fn look_up_originals() {
    let _ =
        [next!(execve), next!(execvpe), next!(fexecve), next!(posix_spawn), next!(posix_spawnp)];
}

/// A program that is about to start.
struct Start {
    file: Text,
    searches_path: bool,
    arguments: List,
    environment: List,
}

impl Start {
    /// `start` returns an error number. `child` is where it leaves the new process's id, or null
    /// if this process becomes the program.
    fn go(&self, child: *const u32, start: &dyn Fn(List) -> c_int) -> c_int {
        if !environment::is_recording() || self.file.pointer().is_null() {
            return start(self.environment);
        }
        let name = names::file_name(self.file.bytes());
        let is_tool =
            names::is_compiler_proper(name) || names::is_driver(name) || names::is_launcher(name);
        match Lack::of(self.environment) {
            None if !is_tool => start(self.environment),
            lack => self.go_with_care(lack, is_tool, child, start),
        }
    }

    #[inline(never)]
    fn go_with_care(
        &self,
        lack: Option<Lack>,
        is_tool: bool,
        child: *const u32,
        start: &dyn Fn(List) -> c_int,
    ) -> c_int {
        let errno = c::errno();
        let Some(path) = self.path() else { return start(self.environment) };
        let takes_preloads = takes_preloads(path.text(), 0);
        // Any other program would see what no loader hides. A compiler has a use for it all the same.
        let can_mend =
            || (takes_preloads || is_tool) && library::is_within_reach() && tell::is_run_alive();
        let is_off = self.environment.iter().any(|entry| entry.is(FOLDER));
        let mending = lack.as_ref().filter(|_| !is_off && can_mend());
        let obstacle = match () {
            _ if is_off || lack.is_some() && mending.is_none() => Some(Obstacle::Cleared),
            _ => (!takes_preloads).then_some(Obstacle::Foreign),
        };
        let tell = |process| {
            obstacle
                .filter(|_| is_tool)
                .map(|it| tell::unreached_start(it, process, path.bytes(), self.arguments))
        };
        if is_tool {
            tell::starting(path.bytes());
        }
        if child.is_null() {
            tell(c::getpid());
        }
        c::set_errno(errno);
        let mended = mending.and_then(|lack| lack.mended(start)).filter(|&error| error != E2BIG);
        let error = mended.unwrap_or_else(|| start(self.environment));
        // SAFETY: a spawn that succeeds has left the id there.
        if let Some(&child) = unsafe { child.as_ref() }.filter(|_| error == 0) {
            c::keeping_errno(|| tell(child));
        }
        error
    }

    /// `None` if there is no such program.
    fn path(&self) -> Option<ShortBuffer> {
        let can_run = |path: &ShortBuffer| c::can_run(path.text());
        let file = self.file.bytes();
        if !self.searches_path || file.contains(&b'/') {
            return Buffer::of(&[file]).filter(can_run);
        }
        let folders = crate::settings::get(c"PATH").unwrap_or(b"/bin:/usr/bin");
        folders.split(|&byte| byte == b':').find_map(|folder| {
            Buffer::of(&[if folder.is_empty() { b"." } else { folder }, b"/", file]).filter(can_run)
        })
    }
}

fn takes_preloads(path: Text, depth: u8) -> bool {
    let mut bytes = [0; program::START_BYTES];
    let start = c::read_start(path, &mut bytes);
    match program::interpreter(start).filter(|_| depth == 0) {
        Some(interpreter) => {
            ShortBuffer::of(&[interpreter]).is_some_and(|it| takes_preloads(it.text(), 1))
        }
        None => program::takes_preloads(start) && !c::changes_user(path),
    }
}

/// # Safety
/// As for `execve`. `original` has its signature.
unsafe fn exec(
    original: usize,
    searches_path: bool,
    file: *const c_char,
    arguments: Strings,
    environment: Strings,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let (arguments, environment) = (List::new(arguments), List::new(environment));
        let start = Start { file: Text::new(file), searches_path, arguments, environment };
        c::set_errno(start.go(ptr::null(), &|environment| {
            transmute::<usize, Exec>(original)(file, arguments, environment);
            c::errno()
        }));
    }
    -1
}

/// Defines an export whose body is unsafe only as its namesake is.
macro_rules! exports {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            // SAFETY: the arguments are those of the C library's function of this name.
            unsafe { $body }
        }
    )*};
}

exports! {
    fn execve(file: *const c_char, arguments: Strings, environment: Strings) {
        exec(next!(execve), false, file, arguments, environment)
    }
    fn execvpe(file: *const c_char, arguments: Strings, environment: Strings) {
        exec(next!(execvpe), true, file, arguments, environment)
    }
    fn execv(file: *const c_char, arguments: Strings) {
        exec(next!(execve), false, file, arguments, c::environ)
    }
    fn execvp(file: *const c_char, arguments: Strings) {
        exec(next!(execvpe), true, file, arguments, c::environ)
    }
    fn fexecve(descriptor: c_int, arguments: Strings, environment: Strings) {
        let original = transmute::<usize, unsafe extern "C" fn(c_int, List, List) -> c_int>(next!(fexecve));
        let digits = [1000, 100, 10, 1].map(|place| b'0' + (descriptor / place % 10) as u8);
        let zeroes = digits.iter().take(3).take_while(|&&digit| digit == b'0').count();
        let path = Buffer::<32>::of(&[b"/proc/self/fd/", digits.get(zeroes..).unwrap_or_default()]);
        let file = Text::new(path.as_ref().map_or(ptr::null(), Buffer::pointer));
        let (arguments, environment) = (List::new(arguments), List::new(environment));
        let start = Start { file, searches_path: false, arguments, environment };
        c::set_errno(start.go(ptr::null(), &|environment| {
            original(descriptor, arguments, environment);
            c::errno()
        }));
        -1
    }
}

macro_rules! spawners {
    ($($name:ident: $searches_path:literal),*) => {exports! {$(
        fn $name(child: *mut u32, file: *const c_char, actions: *const c_void, attributes: *const c_void, arguments: Strings, environment: Strings) {
            let (original, mut unwanted) = (transmute::<usize, Spawn>(next!($name)), 0);
            let child = if child.is_null() { &raw mut unwanted } else { child };
            let (arguments, environment) = (List::new(arguments), List::new(environment));
            let start = Start { file: Text::new(file), searches_path: $searches_path, arguments, environment };
            start.go(child, &|environment| original(child, file, actions, attributes, arguments, environment))
        }
    )*}};
}

spawners!(posix_spawn: false, posix_spawnp: true);

macro_rules! variadic {
    ($($name:ident($file:ident, $list:ident) $body:block)*) => {$(
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() -> c_int {
            unsafe extern "C" fn listed($file: *const c_char, $list: Strings) -> c_int {
                // SAFETY: the list ends with null, as the C library's function of this name demands.
                unsafe { $body }
            }
            with_argument_list!(listed)
        }
    )*};
}

variadic! {
    execl(file, list) { exec(next!(execve), false, file, list, c::environ) }
    execlp(file, list) { exec(next!(execvpe), true, file, list, c::environ) }
    execle(file, list) {
        let environment = list.add(List::new(list).iter().count() + 1).read().cast();
        exec(next!(execve), false, file, list, environment)
    }
}

//! The loader: the library that `run` and `cc` preload into every process of a build.
//!
//! It loads `libdropstat.so` into a host and leaves any other process alone. It is a crate of its
//! own, compiled by `src/build/loader.rs`, because it must start on glibc 2.17 and so cannot use std.

#![no_std]
#![deny(clippy::undocumented_unsafe_blocks)]

/// Whether a file exports a name. Every process asks, so the hash is worked out while compiling.
macro_rules! defines {
    ($image:expr, $name:expr) => {
        $image.definition($name, const { $crate::elf::gnu_hash($name) }).is_some()
    };
}

#[macro_use]
#[path = "../sys/arch/stubs.rs"]
mod stubs;

mod binding;
mod c;
#[path = "../sys/c_text.rs"]
mod c_text;
mod cache;
// The library uses the rest of this one, and of `relocation`.
#[allow(dead_code)]
#[path = "../sys/elf.rs"]
mod elf;
mod environment;
mod exec;
mod images;
mod library;
mod names;
mod program;
#[allow(dead_code)]
#[path = "../sys/arch/relocation.rs"]
mod relocation;
#[path = "../sys/settings.rs"]
mod settings;
mod tell;

use core::ffi::{c_char, c_int};

use c::{Buffer, List};
use library::Scope;
use tell::Obstacle;

/// A compiler that exports this is GCC, whatever its name.
const GCC_SYMBOL: &[u8] = b"_Z21statistics_early_initv";

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn(c_int, *const *const c_char, *mut *const c_char) = on_load;

extern "C" fn on_load(_: c_int, arguments: *const *const c_char, environment: *mut *const c_char) {
    exec::look_up_originals();
    if !c::is_glibc() {
        return;
    }
    // SAFETY: glibc gives a constructor the program's arguments and environment.
    let arguments = unsafe {
        environment::take_over(environment);
        List::new(arguments)
    };
    library::note_path();
    binding::bind_new_objects();
    let Some(program) = arguments.iter().next() else { return };
    let name = names::file_name(program.bytes());
    let is_compiler = |program: &elf::Image| {
        let is_clang = program.needs(names::CLANG_LIBRARY)
            && program.imports(|it| it.is(names::CLANG_COMPILE));
        Some((defines!(program, GCC_SYMBOL), is_clang))
    };
    let (is_gcc, is_clang) = images::find(is_compiler).unwrap_or_default();
    let is_proper = is_gcc || names::is_compiler_proper(name);
    // A program that clang's driver started has been told of by that.
    let is_job = || arguments.iter().nth(1).is_some_and(|first| first.starts_with(b"-cc1"));
    if names::is_driver(name) && environment::variable(c"DROPSTAT_COMMANDS").is_some() {
        c::keeping_errno(|| tell::command(arguments));
    }
    if is_proper || is_clang {
        c::keeping_errno(|| {
            if !has_given_way() && library::load(Scope::Private).is_none() && !is_job() {
                tell::unreached(is_proper, Obstacle::Unloadable, arguments);
            }
        });
    } else if names::binary_tool(name).is_some() {
        if measures_need_binutils() && !has_given_way() {
            c::keeping_errno(|| library::load(Scope::Private));
        }
    } else if names::is_driver(name) && c::keeping_errno(|| is_other_clang(name)) {
        if !is_job() {
            c::keeping_errno(|| tell::unreached(false, Obstacle::Monolith, arguments));
        }
    } else if name.starts_with(b"bazel") {
        c::keeping_errno(|| tell::any_bazel(name, arguments));
    } else if arguments.iter().any(|argument| argument.is(b"-c")) {
        c::keeping_errno(|| tell::any_launch(arguments).and_then(|()| cache::ask(arguments)));
    }
}

/// Whether a driver of this name is really a clang, which `cc` may be and a link to ccache is not.
fn is_other_clang(name: &[u8]) -> bool {
    let is_clang = |program: Buffer| names::is_clang(names::file_name(program.bytes()));
    !name.ends_with(b"gcc") && Buffer::link(c"/proc/self/exe").is_some_and(is_clang)
}

/// The start-up code of every library calls it, if it exists, before that
/// library's constructors. That is how a host that comes in through `dlopen` is noticed. Only a
/// program built for gprof defines this name, and its own definition comes first.
#[unsafe(no_mangle)]
extern "C" fn __gmon_start__() {
    if c::is_glibc() {
        binding::bind_new_objects();
    }
}

/// Whether the library has started this process afresh, to give it back its memory.
fn has_given_way() -> bool {
    settings::get(c"DROPSTAT_GAVE_WAY").is_some_and(|id| c::decimal(id) == c::getpid())
}

fn measures_need_binutils() -> bool {
    let measures = environment::variable(c"DROPSTAT_MEASURES").unwrap_or_default();
    measures.split(|&byte| byte == b',').any(|name| matches!(name, b"size" | b"cpu" | b"image"))
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    c::abort()
}

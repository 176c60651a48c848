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

mod binding;
mod c;
#[path = "../sys/c_text.rs"]
mod c_text;
// The library uses the rest of this one, and of `relocation`.
#[allow(dead_code)]
#[path = "../sys/elf.rs"]
mod elf;
mod images;
mod library;
mod names;
#[allow(dead_code)]
#[path = "../sys/arch/relocation.rs"]
mod relocation;
mod tell;

use core::ffi::{c_char, c_int};

use c::{Arguments, Text};
use library::Scope;

/// A compiler that exports this is GCC, whatever its name.
const GCC_SYMBOL: &[u8] = b"_Z21statistics_early_initv";

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn(c_int, *const *const c_char) = on_load;

extern "C" fn on_load(count: c_int, arguments: *const *const c_char) {
    if !c::is_glibc() {
        return;
    }
    binding::bind_new_objects();
    // SAFETY: glibc gives a constructor the program's arguments.
    let arguments = unsafe { Arguments::new(count, arguments) };
    let Some(program) = arguments.iter().next() else { return };
    let name = names::file_name(program.bytes());
    let is_gcc = images::find(|program| Some(defines!(program, GCC_SYMBOL))) == Some(true);
    if is_gcc || names::is_compiler_proper(name) {
        if has_given_way() {
            return;
        }
        c::keeping_errno(|| {
            if library::load(Scope::Private).is_none() {
                tell::compiler_is_out_of_reach(arguments);
            }
        });
    } else if names::binary_tool(name).is_some() {
        if measures_need_binutils() && !has_given_way() {
            c::keeping_errno(|| library::load(Scope::Private));
        }
    } else if arguments.iter().any(|argument| argument.is(b"-c")) {
        c::keeping_errno(|| tell::any_launch(arguments));
    }
}

/// The only export. The start-up code of every library calls it, if it exists, before that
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
    let add = |id: u32, digit: &u8| id.wrapping_mul(10).wrapping_add((digit & 15).into());
    c::variable(c"DROPSTAT_GAVE_WAY")
        .is_some_and(|id| id.bytes().iter().fold(0, add) == c::getpid())
}

fn measures_need_binutils() -> bool {
    let measures = c::variable(c"DROPSTAT_MEASURES").map_or(&[][..], Text::bytes);
    measures.split(|&byte| byte == b',').any(|name| matches!(name, b"size" | b"cpu"))
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    c::abort()
}

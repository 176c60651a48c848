//! The shared library's link options.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Weak imports of std and the C start files, each with a fallback that serves us as well.
const UNWANTED_IMPORTS: [&str; 10] = [
    "_ITM_deregisterTMCloneTable",
    "_ITM_registerTMCloneTable",
    "__cxa_thread_atexit_impl",
    "__gmon_start__",
    "gettid",
    "pidfd_getpid",
    "pidfd_spawnp",
    "posix_spawn_file_actions_addchdir",
    "posix_spawn_file_actions_addchdir_np",
    "statx",
];

/// Only a program that links the archive can have these.
const WRAPPED_ORIGINALS: [&str; 2] = ["__real_stat_is_active", "__real_stat_dump_snapshot"];

/// The symbols of GCC that only the archive refers to. The shared library looks them up instead.
fn linked_symbols() -> Vec<&'static str> {
    let (_, table) = include_str!("../gcc/host/symbols.rs").split_once("\nlinked! {").unwrap();
    table
        .split_once("\n}")
        .unwrap()
        .0
        .split('"')
        .skip(1)
        .step_by(2)
        .filter(|&it| it != "C")
        .collect()
}

pub fn set_options(out: &Path) {
    // std asks for libgcc_s. This linker script is found first and answers with the static
    // unwinder, so that no process loads a second library on our account.
    let unwinder = out.join("static-unwinder");
    fs::create_dir_all(&unwinder).expect("OUT_DIR is writable");
    fs::write(unwinder.join("libgcc_s.so"), "INPUT(-lgcc_eh -lgcc)\n")
        .expect("OUT_DIR is writable");
    println!("cargo::rustc-link-arg-cdylib=-L{}", unwinder.display());
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libdropstat.so.0");
    // Exit handlers and patched jumps point into the library, so it must outlive dlclose.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");

    let mut stubs = String::from(".section .note.GNU-stack, \"\", %progbits\n");
    stubs += &(leave_null(&linked_symbols()) + &leave_null(&WRAPPED_ORIGINALS));
    stubs += &(bind_lazily() + &leave_null(&UNWANTED_IMPORTS));
    stubs += &without_backtraces().unwrap_or_default();
    let file = out.join("imports.s");
    fs::write(&file, stubs).expect("OUT_DIR is writable");
    println!("cargo::rustc-link-arg-cdylib={}", file.display());
}

/// On x86-64 Rust calls the C library through the GOT, so the dynamic linker looks up each function at load,
/// in every process. This sends the listed ones through the PLT, which waits for the first call.
/// A function missing from the list only costs its lookup. One that Rust declares weak must not be
/// listed, because its stub would make it seem present.
fn bind_lazily() -> String {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    if !env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64") {
        return String::new();
    }
    let stub = |name| {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap={name}");
        format!(
            ".section .text.__wrap_{name}, \"ax\"
            .globl __wrap_{name}; .hidden __wrap_{name}; .type __wrap_{name}, @function
            __wrap_{name}: jmp __real_{name}@PLT\n"
        )
    };
    include_str!("../sys/lazy-imports.txt").lines().map(stub).collect()
}

/// Nothing of ours prints a backtrace, and the code that reads DWARF for one has hundreds of pointers
/// for each process to relocate. A function that returns 0, for success, takes its place.
fn without_backtraces() -> Option<String> {
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    let folder = rustc
        .args(["--print=target-libdir", "--target"])
        .arg(env::var_os("TARGET")?)
        .output()
        .ok()?;
    let files = fs::read_dir(str::from_utf8(&folder.stdout).ok()?.trim()).ok()?.flatten();
    let is_std = |name: &str| name.starts_with("libstd-") && name.ends_with(".rlib");
    let std = files.into_iter().find(|file| file.file_name().to_str().is_some_and(is_std))?;
    // The archive starts with the names of its symbols.
    let archive = fs::read(std.path()).ok()?;
    let mut names = archive.split(|&byte| byte == 0).flat_map(str::from_utf8);
    let printer = names.find(|it| {
        it.starts_with("_R") && it.contains("DisplayBacktrace") && it.ends_with("3fmt")
    })?;
    println!("cargo::rustc-link-arg-cdylib=-Wl,--defsym={printer}=dropstat_succeed");
    let is_x86 = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64");
    let body = if is_x86 { "xor %eax, %eax; ret" } else { "hint 34; mov w0, #0; ret" };
    Some(format!(
        ".text\n.balign 4\n.globl dropstat_succeed\n.hidden dropstat_succeed\ndropstat_succeed: {body}\n"
    ))
}

/// Takes weak symbols out of the imports.
fn leave_null(names: &[&str]) -> String {
    let stub = |name| {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap={name}");
        // Hidden and never defined, so the linker settles on null. Unused, it would be left out.
        format!(
            ".section .data.__wrap_{name}, \"aw\"
            .weak __wrap_{name}; .hidden __wrap_{name}; .quad __wrap_{name}\n"
        )
    };
    names.iter().map(stub).collect()
}

//! For fitting the weights: lists each stretch's terms beside its true instructions, which the
//! Valgrind tool in `scripts/work` tells. No release has this.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::terms::Terms;
use crate::sys::lock;

static FILE: Mutex<Option<File>> = Mutex::new(None);
/// The instructions that are in lines or went into writing them, and those for the next line.
static TAKEN: AtomicU64 = AtomicU64::new(0);
static LATEST: AtomicU64 = AtomicU64::new(0);

pub fn untaken() -> u64 {
    instructions() - TAKEN.load(Relaxed)
}

pub fn take(instructions: u64) {
    TAKEN.fetch_add(instructions, Relaxed);
    LATEST.fetch_add(instructions, Relaxed);
}

pub fn name_of_pass(name: &[u8], is_rtl: bool) -> Vec<u8> {
    if name.is_empty() { b"*".into() } else { [name, if is_rtl { b"/r" } else { b"/t" }].concat() }
}

pub fn write(name: &[u8], terms: Terms) {
    let (start, file) = (instructions(), &mut *lock(&FILE));
    let open =
        || File::options().create(true).append(true).open(std::env::var_os("DROPSTAT_TERMS")?).ok();
    *file = file.take().or_else(open);
    let numbers =
        [LATEST.swap(0, Relaxed)].into_iter().chain(terms.list()).map(|it| format!("\t{it}"));
    let line = format!("{}{}\n", name.escape_ascii(), String::from_iter(numbers));
    file.as_mut().map(|file| file.write_all(line.as_bytes()));
    TAKEN.fetch_add(instructions() - start, Relaxed);
}

fn instructions() -> u64 {
    let (request, mut answer) = ([u64::from_be_bytes(*b"\0\0\0\0IC\0\0"), 0, 0, 0, 0, 0], 0);
    // SAFETY: on a real CPU the rotations cancel out. Valgrind takes them for a request to its tool.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
            inout("rdx") answer,
            in("rax") request.as_ptr(),
        );
    }
    answer
}

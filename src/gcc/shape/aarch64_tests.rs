//! The assembler encodes these guards. They are read, and never run.

#![allow(unsafe_code)]

use std::sync::atomic::AtomicUsize;

use super::*;
use crate::sys::image::Image;

static FLAGS: AtomicUsize = AtomicUsize::new(0);
static FILE: AtomicUsize = AtomicUsize::new(0);
/// The dynamic linker fills this in, like an entry of the global offset table.
static FLAGS_ADDRESS: &AtomicUsize = &FLAGS;

const BODY_OFFSET: usize = 128;

/// The shape of a function of that size and code. The label `9` is a body that lies past it.
macro_rules! shape {
    ($bytes:literal, $($line:literal),*) => {{
        #[unsafe(naked)]
        extern "C" fn function() {
            std::arch::naked_asm!(
                "8: /* {flags} {file} {link} */",
                $($line,)*
                ".org 8b + {body}",
                "9: .fill 32, 4, 0",
                flags = sym FLAGS,
                file = sym FILE,
                link = sym FLAGS_ADDRESS,
                body = const BODY_OFFSET,
            )
        }
        shape_at(function as *const () as usize, $bytes)
    }};
}

/// With the body as an offset from the function.
fn shape_at(function: usize, length: usize) -> Option<Shape> {
    let (start, bytes) = Image::program().code_around(function).unwrap();
    match Shape::of(&Code { start, bytes }, function..function + length, FLAGS.as_ptr().addr())? {
        Shape::Guard { body, dump_file } => Some(Shape::Guard { body: body - function, dump_file }),
        whole => Some(whole),
    }
}

fn guard() -> Option<Shape> {
    Some(Shape::Guard { body: BODY_OFFSET, dump_file: FILE.as_ptr().addr() })
}

#[test]
fn a_guard_may_have_a_landing_pad_and_find_its_flags_through_a_table() {
    let shape = shape!(
        48,
        "bti c; adrp x3, {link}; ldr x3, [x3, :lo12:{link}]; ldr w3, [x3]; tbnz w3, #4, 2f",
        "adrp x4, {file}; add x4, x4, :lo12:{file}; ldr x4, [x4]; cbnz x4, 2f; ret; 2: b 9f"
    );
    assert_eq!(shape, guard());
}

#[test]
fn a_guard_may_be_inverted_and_have_a_load_out_of_line() {
    let shape = shape!(
        32,
        "adrp x3, {flags}; adrp x4, {file}; b 5f; 4: tbz w3, #4, 3f; 2: b 9f",
        "3: ldr x4, [x4, :lo12:{file}]; cbz x4, 6f; b 2b; 6: ret",
        "5: ldrb w3, [x3, :lo12:{flags}]; b 4b"
    );
    assert_eq!(shape, guard());
}

#[test]
fn a_whole_function_may_sign_its_return_address_and_save_registers() {
    let shape = shape!(
        120,
        "paciasp; stp x29, x30, [sp, #-32]!; adrp x3, {flags}; mov x29, sp",
        "ldr w3, [x3, :lo12:{flags}]; mov x19, x0; tbnz w3, #4, 2f",
        "adrp x0, {file}; ldr x0, [x0, :lo12:{file}]; cbz x0, 2f; 2: ret"
    );
    assert_eq!(shape, Some(Shape::Whole));
}

#[test]
fn anything_else_is_unknown() {
    macro_rules! with {
        ($first:literal, $test:literal, $last:literal) => {
            shape!(
                48,
                $first,
                "adrp x3, {flags}; ldr w3, [x3, :lo12:{flags}]",
                $test,
                "adrp x4, {file}; ldr x4, [x4, :lo12:{file}]; cbnz x4, 3f; ret; 2: b 9f; 3:",
                $last
            )
        };
    }
    assert_eq!(with!("nop", "tbnz w3, #4, 2f", "b 9f"), guard());
    assert_eq!(with!("mov x0, x1", "tbnz w3, #4, 2f", "b 9f"), None, "other arguments");
    assert_eq!(with!("adrp x1, {file}", "tbnz w3, #4, 2f", "b 9f"), None, "other arguments");
    assert_eq!(with!("sub sp, sp, #16", "tbnz w3, #4, 2f", "b 9f"), None, "a frame");
    assert_eq!(with!("nop", "tbnz w3, #3, 2f", "b 9f"), None, "another flag");
    assert_eq!(with!("nop", "tbnz w3, #4, 2f", "b 9f + 4"), None, "two bodies");
    assert_eq!(with!("nop", "tbnz w3, #4, 2f", "b 3b"), None, "a loop");
}

//! On x86-64, a function that calls nothing may keep variables below the stack pointer. clang leaves
//! those out of its figure.

use std::fs::File;
use std::path::Path;

use foldhash::HashMap;
use object::{ReadCache, ReadRef};

use crate::job::object_file::ObjectFile;
use crate::measure::size::Contents;
use crate::measure::stack::Frame;

const RED_ZONE: i64 = 128;
/// `push %rbp; mov %rsp, %rbp`
const SETS_FRAME_POINTER: &[u8] = b"\x55\x48\x89\xe5";

/// Marks the frames that are short of it as lower bounds.
pub fn mark(frames: &mut [Frame], object: &Path) -> Option<()> {
    let file = File::open(object.is_file().then_some(object)?).ok()?;
    let file = &ReadCache::new(ObjectFile(&file));
    let mut frames = HashMap::from_iter(frames.iter_mut().map(|it| (it.function, it)));
    for section in Contents::read(file).ok()?.sections.iter().filter(|it| it.is_code) {
        let code = file.read_bytes_at(section.offset?, section.bytes).ok()?;
        for symbol in &section.symbols {
            let own =
                code.get(symbol.address as usize..).and_then(|it| it.get(..symbol.bytes as usize));
            if let Some((frame, own)) = frames.get_mut(symbol.name).zip(own) {
                frame.is_lower_bound |= reaches_below(own, frame.bytes);
            }
        }
    }
    Some(())
}

/// Looks at every byte, and so may take other bytes for an instruction that stores there.
fn reaches_below(code: &[u8], frame: i64) -> bool {
    let has_frame_pointer =
        memchr::memmem::find(&code[..code.len().min(8)], SETS_FRAME_POINTER).is_some();
    let is_below = |operand: &[u8]| {
        let (&place, rest) = operand.split_first()?;
        let (&base, rest) = if place & 7 == 4 { rest.split_first()? } else { (&place, rest) };
        let offset = match place >> 6 {
            1 => i64::from(*rest.first()? as i8),
            2 => i32::from_le_bytes(*rest.first_chunk()?).into(),
            _ => return None,
        };
        let top = match base & 7 {
            4 => 0,
            5 if has_frame_pointer => 8 - frame,
            _ => return None,
        };
        Some((top - RED_ZONE..top).contains(&offset))
    };
    // Moves to memory, of registers, constants and vectors, and `lea`.
    let stores = (0..code.len())
        .filter(|&at| matches!(code[at], 0x88 | 0x89 | 0xc6 | 0xc7 | 0x11 | 0x29 | 0x7f | 0x8d));
    stores.into_iter().any(|at| is_below(&code[at + 1..]) == Some(true))
}

//! Units, spans, sizes, frames and remarks: all that a compiler can tell besides its counts.

mod ffi;
mod guards;
mod spans;
mod units;

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;

pub use self::guards::*;
pub use self::spans::Kind;
use self::spans::Spans;
use super::naming::is_file;
use super::rows::Kind as Row;
use super::shard::{Shard, UNNAMED_PASS};
use super::shared::{COMPILER, dropstat_may_be_on};
use super::thread::{with_process, with_shard};
use crate::measure::remarks;
use crate::record::Cell;

#[inline(always)]
fn may_be_on() -> bool {
    dropstat_may_be_on.load(Relaxed) != 0
}

fn is_really_on() -> bool {
    may_be_on() && with_process(|_| may_be_on())
}

#[inline(always)]
fn spans_of(shard: &mut Shard) -> &mut Spans {
    let spans: &mut dyn Any =
        &mut **shard.context.spans.get_or_insert_with(|| Box::new(Spans::new()));
    spans.downcast_mut().expect("there is one kind of spans")
}

#[inline(never)]
fn begin_span(kind: Kind, name: &[u8]) -> u64 {
    with_shard(|shard| {
        if !may_be_on() {
            return 0;
        }
        if shard.is_counting() && matches!(kind, Kind::Function | Kind::Pass) {
            shard.end_stretch();
        }
        shard.announce();
        spans_of(shard).begin(kind, name)
    })
}

#[inline(never)]
fn end_span(handle: u64) {
    with_shard(|shard| {
        let is_counting = shard.is_counting();
        let mut spans = spans_of(shard);
        let Some(depth) = spans.depth_of(handle) else { return };
        if is_counting && spans.names_counts_from(depth) {
            shard.end_stretch();
            spans = spans_of(shard);
        }
        spans.end_from(depth);
    });
}

/// Runs `work` on the calling thread's shard, if anything listens.
#[inline(always)]
fn if_on(work: impl FnOnce(&mut Shard)) {
    if may_be_on() {
        with_shard(work);
    }
}

fn add_size(symbol: &[u8], section: &[u8], bytes: u64) {
    let bytes = bytes.try_into().unwrap_or(i64::MAX);
    // `.text.hot` and `text` are one kind of section.
    let section = section.strip_prefix(b".").unwrap_or(section);
    let is_kind_of = |kind: &&[u8]| {
        section.strip_prefix(*kind).is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
    };
    let known = [&b"text"[..], b"rodata", b"data", b"bss"].into_iter().find(is_kind_of);
    let section = known.unwrap_or(if section.is_empty() { b"text" } else { section });
    if_on(|shard| {
        shard.record(Row::Size, |_, rows| {
            rows.add(Row::Size, &[symbol, section, b""].map(Cell::Text), bytes)
        });
        shard
            .record(Row::CodeSize, |_, rows| rows.add(Row::CodeSize, &[Cell::Text(symbol)], bytes));
    });
}

fn add_frame(symbol: &[u8], bytes: u64) {
    let (cells, bytes) =
        ([Cell::Text(symbol), Cell::Flag(false)], bytes.try_into().unwrap_or(i64::MAX));
    if_on(|shard| shard.record(Row::Stack, |_, rows| rows.add(Row::Stack, &cells, bytes)));
}

fn set_input_size(size: u64) {
    let size = size.try_into().unwrap_or(i64::MAX);
    if_on(|shard| {
        shard.record(Row::InputSize, |context, rows| {
            rows.add(Row::InputSize, &[Cell::Text(context.function())], size)
        });
    });
}

fn raise_maximum(id: &[u8], value: i64) {
    if_on(|shard| {
        shard.record(Row::Maximum, |context, rows| {
            let names = [context.function(), context.pass().unwrap_or(UNNAMED_PASS), id];
            rows.add(Row::Maximum, &names.map(Cell::Text), value);
        });
    });
}

/// `file` and `reason` are empty where the compiler gives none.
fn add_remark(kind: &[u8], is_done: bool, file: &[u8], line: u32, callee: &[u8], reason: &[u8]) {
    if_on(|shard| {
        if !shard.shared.takes(Row::Remark) {
            return;
        }
        let (function, gathering) = (shard.context.function().to_vec(), shard.gathering.clone());
        let sources = &mut spans_of(shard).sources;
        let typed = if file.is_empty() { &gathering.source[..] } else { file };
        let anchor = if line == 0 {
            String::new()
        } else {
            sources.anchor(&function, typed, line, kind, None)
        };
        let file = if is_file(typed) { sources.name(typed) } else { typed }.to_vec();
        shard.record(Row::Remark, |context, rows| {
            let pass = context.pass().unwrap_or_default();
            let remark = remarks::Remark {
                function: &function,
                file: &file,
                line,
                pass,
                kind,
                callee,
                is_done,
                reason,
                anchor: &anchor,
                ..Default::default()
            };
            rows.add(Row::Remark, &remark.cells(), 1);
        });
    });
}

fn name_compiler(name: &[u8], version: &[u8]) {
    with_process(|_| {
        if COMPILER.get().is_none_or(|known| *known != [name, version]) && !name.is_empty() {
            COMPILER.set(Some(Box::leak(Box::new([name.into(), version.into()]))));
        }
    });
}

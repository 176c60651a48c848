//! The same for a compiler that is written in Rust. With the feature `off` all of it compiles to nothing.

use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Kind, may_be_on, units};
use crate::counters::IS_BUILT_IN;

/// It must end on the thread that began it.
type Local = PhantomData<*const ()>;

/// Whether anything is being recorded or dumped. Ask before you work out a name that is dear.
#[inline]
pub fn is_on() -> bool {
    IS_BUILT_IN && may_be_on() && super::is_really_on()
}

/// A span, which ends when this is dropped.
#[must_use = "a span ends when it is dropped"]
#[derive(Debug)]
pub struct Span(u64, Local);

impl Span {
    /// Begins a span inside those that the calling thread has open.
    #[inline]
    pub fn begin(kind: Kind, name: impl AsRef<[u8]>) -> Self {
        let is_on = IS_BUILT_IN && may_be_on();
        Self(if is_on { super::begin_span(kind, name.as_ref()) } else { 0 }, PhantomData)
    }
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        if IS_BUILT_IN && self.0 != 0 {
            super::end_span(self.0);
        }
    }
}

/// A compile of one source. If it is dropped without [`finish`](Self::finish), as by `?` or a
/// panic, it has failed and is not recorded.
#[must_use = "a unit fails if it is dropped"]
#[derive(Debug)]
pub struct Unit(Local);

impl Unit {
    /// `output` is the file that it makes, if any.
    #[inline]
    pub fn begin(source: impl AsRef<Path>, output: Option<&Path>) -> Self {
        if IS_BUILT_IN && may_be_on() {
            units::begin(
                source.as_ref().as_os_str().as_bytes(),
                output.map_or(b"", |it| it.as_os_str().as_bytes()),
            );
        }
        Self(PhantomData)
    }

    /// Has the calling thread work for the open unit of this source. That is needed only while
    /// several threads have units open.
    #[inline]
    pub fn join(source: impl AsRef<Path>) {
        if IS_BUILT_IN && may_be_on() {
            units::join(source.as_ref().as_os_str().as_bytes());
        }
    }

    /// Records it.
    #[inline]
    pub fn finish(self) {
        std::mem::forget(self);
        Self::end(true);
    }

    #[inline]
    fn end(has_succeeded: bool) {
        if IS_BUILT_IN && may_be_on() {
            units::end(has_succeeded);
        }
    }
}

impl Drop for Unit {
    #[inline]
    fn drop(&mut self) {
        Self::end(false);
    }
}

/// A decision on one loop or call, in the current function and pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Remark<'a> {
    /// `inline` and `vectorize` have rules of their own. Any other word will do too.
    pub kind: &'a str,
    /// Whether the optimisation was done.
    pub is_done: bool,
    /// Empty for the unit's source.
    pub file: &'a str,
    /// 0 if it is not known.
    pub line: u32,
    /// The symbol of the function that is called, if any.
    pub callee: &'a str,
    /// Why it was not done, or how it was.
    pub reason: &'a str,
}

impl Remark<'_> {
    /// Records it.
    #[inline]
    pub fn record(self) {
        if IS_BUILT_IN {
            let [kind, file, callee, reason] =
                [self.kind, self.file, self.callee, self.reason].map(str::as_bytes);
            super::add_remark(kind, self.is_done, file, self.line, callee, reason);
        }
    }
}

/// Adds to the bytes of a function or variable. `section` is `text`, `rodata`, `data` or `bss`.
#[inline]
pub fn size(symbol: impl AsRef<[u8]>, section: &str, bytes: u64) {
    if IS_BUILT_IN {
        super::add_size(symbol.as_ref(), section.as_bytes(), bytes);
    }
}

/// Gives the bytes of a function's stack frame. Of several, the largest counts.
#[inline]
pub fn stack(symbol: impl AsRef<[u8]>, bytes: u64) {
    if IS_BUILT_IN {
        super::add_frame(symbol.as_ref(), bytes);
    }
}

/// Says how large the current function is, for `dropstat fit`.
#[inline]
pub fn input_size(size: u64) {
    if IS_BUILT_IN {
        super::set_input_size(size);
    }
}

/// Raises the counter `id` to `value`. Reports show its largest value, not a sum.
#[inline]
pub fn maximum(id: &str, value: i64) {
    if IS_BUILT_IN {
        super::raise_maximum(id.as_bytes(), value);
    }
}

/// Names the compiler, so that a comparison can say that it changed.
#[inline]
pub fn set_compiler(name: &str, version: &str) {
    if IS_BUILT_IN {
        super::name_compiler(name.as_bytes(), version.as_bytes());
    }
}

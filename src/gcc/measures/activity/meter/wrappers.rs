//! Wraps three functions of the C++ front end, for which GCC has no events: the two that
//! instantiate, and the one that does the arithmetic of `constexpr`.

#![allow(unsafe_code)]

use std::mem::transmute;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::gauge::{self, Reading};
use super::source::{LONG_EVALUATION, Source};
use super::terms::Stretch;
use super::{LEAST_NAMED, with_source};
use crate::gcc::host::symbols;
use crate::sys::detour::Detour;
use crate::sys::guard;

/// An instantiation that allocates less is left to the declaration that it is part of.
const LEAST_BYTES: u64 = 2048;

const DECLARATION: usize = 0;
const CLASS: usize = 1;
const FOLD: usize = 2;

// GCC has one thread, so loads and stores will do.
static ORIGINALS: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; _];
static DEPTH: AtomicU64 = AtomicU64::new(0);
/// The operations since the last declaration or instantiation began or ended.
static IN_A_ROW: AtomicU64 = AtomicU64::new(0);

pub struct Wrappers {
    detours: Vec<Detour>,
    /// Whether any of the functions could not be wrapped.
    pub are_short: bool,
}

impl Wrappers {
    pub fn install(is_cplusplus: bool) -> Self {
        let all = [
            (symbols::instantiate_declaration(), instantiate::<DECLARATION> as *const ()),
            (symbols::instantiate_class(), instantiate::<CLASS> as _),
            (symbols::fold_binary(), fold as _),
        ];
        let wanted = if is_cplusplus { &all[..] } else { &[] };
        let wrap = |(&(function, wrapper), original): (&(Option<usize>, _), &AtomicUsize)| {
            // SAFETY: a mangled name spells its signature, and the front end has not begun.
            let detour = unsafe { Detour::new(function?, wrapper) }?;
            original.store(detour.original, Relaxed);
            Some(detour)
        };
        let detours = Vec::from_iter(wanted.iter().zip(&ORIGINALS).filter_map(wrap));
        Self { are_short: detours.len() < wanted.len(), detours }
    }

    /// The weights of the passes allow for their own arithmetic.
    pub fn remove(&mut self) {
        // SAFETY: GCC's one thread is here.
        self.detours.drain(..).for_each(|detour| unsafe { detour.remove() });
    }
}

/// Notes the end of a declaration, and returns whether it was outside any instantiation.
#[inline]
pub fn end_declaration() -> bool {
    IN_A_ROW.store(0, Relaxed);
    DEPTH.load(Relaxed) == 0
}

/// # Safety
/// They are the arguments of GCC's own call. Each fills a register, and any that are spare are ignored.
#[inline(always)]
unsafe fn original(which: usize, [a, b, c, d, e]: [usize; 5]) -> usize {
    type Original = unsafe extern "C" fn(usize, usize, usize, usize, usize) -> usize;
    // SAFETY: the caller's promise.
    unsafe { transmute::<usize, Original>(ORIGINALS[which].load(Relaxed))(a, b, c, d, e) }
}

unsafe extern "C" fn instantiate<const WHICH: usize>(
    subject: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
) -> usize {
    #[inline(never)]
    fn charge(own: Reading, subject: usize) {
        guard::catching(|| with_source(|it, context| it.end_instantiation(context, own, subject)));
    }
    let (start, depth) = (gauge::read(), DEPTH.load(Relaxed));
    DEPTH.store(depth + 1, Relaxed);
    IN_A_ROW.store(0, Relaxed);
    // SAFETY: it is GCC's own call.
    let result = unsafe { original(WHICH, [subject, b, c, d, e]) };
    DEPTH.store(depth, Relaxed);
    IN_A_ROW.store(0, Relaxed);
    // Most calls find nothing to do. What a short one did is left to the one around it.
    let own = gauge::since(start);
    if own.bytes >= LEAST_BYTES
        && (depth == 0 || Stretch::Instantiation.estimate(own.terms()) >= LEAST_NAMED)
    {
        charge(own, subject);
    }
    result
}

/// A `constexpr` loop over small numbers allocates nothing, but does its arithmetic here.
unsafe extern "C" fn fold(a: usize, b: usize, c: usize, d: usize, e: usize) -> usize {
    #[cold]
    #[inline(never)]
    unsafe extern "C" fn after_many(a: usize, b: usize, c: usize, d: usize, e: usize) -> usize {
        IN_A_ROW.store(0, Relaxed);
        guard::catching(|| with_source(Source::evaluate));
        // SAFETY: it is GCC's own call.
        unsafe { original(FOLD, [a, b, c, d, e]) }
    }
    gauge::count_operation();
    let in_a_row = IN_A_ROW.load(Relaxed) + 1;
    IN_A_ROW.store(in_a_row, Relaxed);
    // SAFETY: as above.
    unsafe {
        match in_a_row == LONG_EVALUATION && !cfg!(feature = "work-terms") {
            true => after_many(a, b, c, d, e),
            false => original(FOLD, [a, b, c, d, e]),
        }
    }
}

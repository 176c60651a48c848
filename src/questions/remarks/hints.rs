//! What would change the outcome, for the commonest reasons. Each has a test that follows it.

use super::Remark;

/// A hint, after the words of the reasons that it answers.
const HINTS: &[(&[&str], &str)] = &[
    (
        &["runtime alias check", "versioning for alias", "possible alias involving"],
        "GCC cannot rule out that the arrays overlap. If they never do, declare the pointers `restrict`",
    ),
    (
        &["possible dependence between", "compilation time alias"],
        "an iteration may read what an earlier one wrote. Write to a separate array, if the result allows",
    ),
    (
        &["unsupported use in stmt", "relevant phi not supported", "reduction"],
        "if the loop adds, multiplies or compares floating-point values into one, -ffast-math lets GCC reorder that",
    ),
    (
        &["control flow in loop"],
        "the body branches or leaves early. Where the branch is floating-point arithmetic or a call such as sqrt, -fno-trapping-math and -fno-math-errno remove it",
    ),
    (
        &["statement clobbers memory"],
        "the loop calls a function that may write to memory. Make its body available for inlining, or move the call out",
    ),
    (
        &["number of iterations cannot be computed"],
        "the end of the loop is not known when it starts. If a store could change the bound, copy the bound to a local variable",
    ),
    (
        &["relevant stmt not supported", "not suitable for gather load"],
        "the target may have no vector instruction for this. A newer -march may have one",
    ),
    (
        &["worthwhile", "not profitable"],
        "GCC expects no gain, and at -O2 it accepts no leftover iterations. -O3 or -fvect-cost-model=dynamic asks for less",
    ),
    (&["the vectorizer is off"], "-O3 turns it on, and so does -ftree-vectorize with -O1 or -O2"),
    (
        &["cold or optimized for size"],
        "GCC vectorizes only what it optimizes for speed. Remove the `cold` attribute, or use -O3 for -Os",
    ),
    (
        &["max-inline-insns-auto"],
        "declare the callee `inline`, or raise --param max-inline-insns-auto",
    ),
    (&["max-inline-insns-single"], "raise --param max-inline-insns-single"),
    (&["inline-unit-growth"], "raise --param inline-unit-growth"),
    (&["large-function-growth"], "raise --param large-function-growth"),
    (
        &["large-stack-frame-growth"],
        "raise --param large-stack-frame above the size of the callee's frame",
    ),
    (
        &["code size would grow"],
        "GCC keeps this call small. The callee's `always_inline` attribute overrides that",
    ),
    (
        &["function body not available"],
        "if the callee is yours, define it in a header or build with -flto",
    ),
    (
        &["overwritten at link time"],
        "another library could replace the callee. Make it `static`, or use -fno-semantic-interposition",
    ),
    (
        &["function not inlinable"],
        "remove any `noinline` attribute or -fno-inline. A callee with setjmp, alloca or va_start stays out of line",
    ),
    (&["target specific option mismatch"], "give the caller the callee's `target` attribute"),
];

pub fn hint(remark: &Remark) -> Option<&'static str> {
    let reason = remark.reason.as_str();
    let answers = |(words, _): &&(&[&str], _)| words.iter().any(|words| reason.contains(words));
    let is_open = !remark.is_done && [super::VECTORIZE, super::INLINE].contains(&remark.topic());
    HINTS.iter().find(answers).filter(|_| is_open).map(|&(_, hint)| hint)
}

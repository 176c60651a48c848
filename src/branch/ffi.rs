//! The functions of `dropstat/branch.h`.

#![allow(unsafe_code)]

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::ptr::{self, NonNull};

use super::layout::AdviceCode::{self, *};
use super::recording::{self, Past};
use super::{Advice, Mode, Profile, text};
use crate::sys::process::preserving_errno;

static UNCACHED: Profile = Profile::uncached();

fn or_uncached(profile: Option<&Profile>) -> &Profile {
    profile.unwrap_or(&UNCACHED)
}

/// The counters change behind a shared reference, which C must see as a pointer that is not const.
///
/// # Safety
/// `profile` is null or outlives the result.
unsafe fn changing<'a>(profile: *mut Profile) -> &'a Profile {
    // SAFETY: the caller's promise.
    or_uncached(unsafe { profile.as_ref() })
}

/// A profile in the host's memory, from its naming to its release.
struct InHost(NonNull<Profile>);

// SAFETY: a profile is atomic counters, which any thread may read.
unsafe impl Send for InHost {}
// SAFETY: as above.
unsafe impl Sync for InHost {}

impl Deref for InHost {
    type Target = Profile;

    fn deref(&self) -> &Profile {
        // SAFETY: the host keeps a named profile in place until its release, which drops this.
        unsafe { self.0.as_ref() }
    }
}

/// Starts a profile as zero bytes or, if `profiling` is switched off, as the uncached form.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_branch_init(profile: *mut Profile, profiling: bool) {
    if !profile.is_null() && !ptr::eq(profile, &UNCACHED) {
        let counts = Profile::with_profiling(profiling).read();
        // SAFETY: the host passes a live profile, whose counters are read only if it has a name.
        preserving_errno(|| unsafe { changing(profile) }.overwrite(counts));
    }
}

/// The shared uncached profile. It never counts or deoptimises, and has seen both outcomes.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_uncached() -> *mut Profile {
    ptr::from_ref(&UNCACHED).cast_mut()
}

/// All that Truffle does with one outcome. An outcome that is new is counted and gives
/// `DROPSTAT_BRANCH_DEOPTIMIZE`, in either mode. Any other is counted by interpreted code, while
/// `compiled` code gets `DROPSTAT_BRANCH_HINT` and the `probability`, which may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_branch_observe(
    profile: *mut Profile,
    value: bool,
    compiled: bool,
    probability: Option<&mut MaybeUninit<f64>>,
) -> AdviceCode {
    let mode = if compiled { Mode::Compiled } else { Mode::Interpreted };
    // SAFETY: the host passes null or a live profile.
    match unsafe { changing(profile) }.observe(value, mode) {
        Advice::Continue => DROPSTAT_BRANCH_CONTINUE,
        Advice::Deoptimize => DROPSTAT_BRANCH_DEOPTIMIZE,
        Advice::Hint(hint) => {
            if let Some(probability) = probability {
                probability.write(hint);
            }
            DROPSTAT_BRANCH_HINT
        }
    }
}

/// How often the condition was true.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_true_count(profile: Option<&Profile>) -> u32 {
    or_uncached(profile).true_count()
}

/// How often the condition was false.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_false_count(profile: Option<&Profile>) -> u32 {
    or_uncached(profile).false_count()
}

/// The share of true outcomes; NaN if uninitialised or uncached.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_probability(profile: Option<&Profile>) -> f64 {
    or_uncached(profile).probability().unwrap_or(f64::NAN)
}

/// Whether the condition was ever true.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_was_true(profile: Option<&Profile>) -> bool {
    or_uncached(profile).was_true()
}

/// Whether the condition was ever false.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_was_false(profile: Option<&Profile>) -> bool {
    or_uncached(profile).was_false()
}

/// Whether both outcomes were seen.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_is_generic(profile: Option<&Profile>) -> bool {
    or_uncached(profile).is_generic()
}

/// Whether neither outcome was seen.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_is_uninitialized(profile: Option<&Profile>) -> bool {
    or_uncached(profile).is_uninitialized()
}

/// Whether this is the uncached form.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_is_uncached(profile: Option<&Profile>) -> bool {
    or_uncached(profile).is_uncached()
}

/// Raises each zero counter to 1, so that the profile never deoptimises again. It still counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_branch_disable(profile: *mut Profile) {
    // SAFETY: the host passes null or a live profile.
    preserving_errno(|| unsafe { changing(profile) }.disable());
}

/// Forgets every outcome, and undoes `dropstat_branch_disable`. An uncached profile stays so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_branch_reset(profile: *mut Profile) {
    // SAFETY: the host passes null or a live profile.
    preserving_errno(|| unsafe { changing(profile) }.reset());
}

/// Writes Truffle's text as `snprintf` would, and returns its full length, which is under 128.
/// `buffer` may be NULL. A NULL profile gives the text of one that is asked without its node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_branch_format(
    profile: Option<&Profile>,
    buffer: *mut c_char,
    size: usize,
) -> usize {
    let text = profile.map_or_else(|| text::WITHOUT_NODE.into(), Profile::to_string);
    if !buffer.is_null() && size > 0 {
        let length = text.len().min(size - 1);
        // SAFETY: the host's buffer holds `size` bytes, which is more than `length`.
        unsafe {
            buffer.copy_from_nonoverlapping(text.as_ptr().cast(), length);
            buffer.add(length).write(0);
        }
    }
    text.len()
}

/// Names a profile, so that its counts go into the recording when `DROPSTAT_DIR` is set. Copies the
/// names; NULL is an empty one. What the profile has counted so far is included. Profiles with
/// equal names add up.
///
/// The library reads the profile at exit and at each fork. Before it is freed, moved or goes out of
/// scope, you must call `dropstat_branch_release`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_branch_name(
    profile: Option<&Profile>,
    unit: *const c_char,
    function: *const c_char,
    name: *const c_char,
) {
    // SAFETY: the host passes null or C strings.
    unsafe { give_name(profile, [unit, function, name], Past::Unrecorded) }
}

/// As `dropstat_branch_name`, but leaves out what the profile has counted so far. It is for one that
/// was released and then moved, and for a copy of a named one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_branch_name_again(
    profile: Option<&Profile>,
    unit: *const c_char,
    function: *const c_char,
    name: *const c_char,
) {
    // SAFETY: the host passes null or C strings.
    unsafe { give_name(profile, [unit, function, name], Past::Recorded) }
}

/// # Safety
/// Each name is null or a C string.
unsafe fn give_name(profile: Option<&Profile>, names: [*const c_char; 3], past: Past) {
    let Some(profile) = profile else { return };
    let names = names.map(|text| {
        // SAFETY: the caller's promise.
        unsafe { crate::sys::text(text) }.unwrap_or_default()
    });
    preserving_errno(|| recording::name(InHost(profile.into()), names, past));
}

/// Keeps a named profile's counts for the recording, and never reads it again. Does nothing to a
/// profile that has no name.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_release(profile: Option<&Profile>) {
    preserving_errno(|| recording::release(or_uncached(profile)));
}

/// Writes what named profiles have counted since the last flush. A normal exit does this by
/// itself: call it before `_exit` or `exec`. A failure is one line on standard error.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_branch_flush() {
    preserving_errno(recording::flush);
}

//! Naming a profile from safe Rust.

use std::ops::Deref;
use std::sync::Arc;

use super::Profile;
use super::recording::{self, Past};

/// A [`Profile`] whose counts go into the recording, when `DROPSTAT_DIR` is set.
///
/// Its counters are on the heap, so it may be moved, dropped or leaked at any time.
///
/// ```
/// # use dropstat::branch::NamedProfile;
/// let loop_test = NamedProfile::new("primes.lua", "sieve", "line 12");
/// let mut n = 0;
/// while loop_test.profile(n < 10) {
///     n += 1;
/// }
/// assert_eq!((loop_test.true_count(), loop_test.false_count()), (10, 1));
/// ```
#[derive(Debug)]
pub struct NamedProfile(Arc<Profile>);

impl NamedProfile {
    /// A new profile for the branch `name` of a function. Profiles with equal names add up.
    pub fn new(unit: impl AsRef<[u8]>, function: impl AsRef<[u8]>, name: impl AsRef<[u8]>) -> Self {
        let profile = Arc::new(Profile::new());
        let names = [unit.as_ref(), function.as_ref(), name.as_ref()];
        recording::name(Arc::clone(&profile), names, Past::Unrecorded);
        Self(profile)
    }
}

impl Deref for NamedProfile {
    type Target = Profile;

    #[inline]
    fn deref(&self) -> &Profile {
        &self.0
    }
}

impl Drop for NamedProfile {
    fn drop(&mut self) {
        recording::release(self);
    }
}

//! GCC 15's cache of link-time partitions, where a hit would run no compiler.

use core::slice;

use crate::c;

/// The driver quotes each option that it hands to lto-wrapper.
const OPTION: &[u8] = b" '-flto-incremental=";

/// Takes the option that turns the cache on out of lto-wrapper's environment.
pub fn bypass_cache() {
    let options = c::variable(c"DROPSTAT_DIR").and_then(|_| c::variable(c"COLLECT_GCC_OPTIONS"));
    let Some(options) = options else { return };
    let length = options.bytes().len() + 1;
    // SAFETY: the environment's strings are writable, and the program has not started.
    let options = unsafe { slice::from_raw_parts_mut(options.pointer().cast_mut().cast(), length) };
    while let Some(start) = options.windows(OPTION.len()).position(|window| window == OPTION) {
        let option = options.split_at_mut(start).1;
        let is_end = |pair: &[u8]| matches!(pair, [b'\'', b' ' | 0]);
        let Some(quote) = option.windows(2).skip(OPTION.len()).position(is_end) else { return };
        let end = OPTION.len() + quote + 1;
        option.copy_within(end.., 0);
        let kept = option.len() - end;
        option[kept..].fill(0);
    }
}

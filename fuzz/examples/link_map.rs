#![no_main]

use dropstat_fuzz::check;
use dropstat_fuzz::import::{Format, linked};

// A linker's map, and the same bytes as its script.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(Format::LinkMap, bytes);
    linked::script::regions(bytes, &|name| Some(name.into()));
});

#![no_main]

use std::cell::Cell;
use std::path::Path;

use dropstat_fuzz::import::Interest;
use dropstat_fuzz::transcribe;
use dropstat_fuzz::{escape, import};

// A file whose name says nothing of its format, and the same bytes as a name in a saved report.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for interest in [Interest::Nothing, Interest::Values, Interest::Fields].map(Cell::new) {
        transcribe(|visit| {
            import::read(Path::new("/file"), bytes, b"unit", None, &interest, visit)
        });
    }
    assert_eq!(escape::decode(&escape::encode(bytes)), bytes);
});

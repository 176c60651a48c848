#![no_main]

use std::path::Path;

use dropstat_fuzz::{escape, import};
use dropstat_fuzz::transcribe;

// A file whose name says nothing of its format, and the same bytes as a name in a saved report.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    transcribe(|visit| import::read(Path::new("/file"), bytes, b"unit", visit));
    assert_eq!(escape::decode(&escape::encode(bytes)), bytes);
});

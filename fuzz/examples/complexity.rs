#![no_main]

use dropstat_fuzz::import::{Format, complexity};
use dropstat_fuzz::{check_text, transcribe};

// A data file, then optionally a NUL and its arguments file.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.splitn(2, |&byte| byte == 0);
    let data = files.next().unwrap_or_default();
    check_text(Format::ComplexityData, data);
    if let Some(Ok(inputs)) = files.next().map(complexity::profiled_inputs) {
        transcribe(|visit| complexity::read(data, b"procedure", Some(inputs), visit));
    }
});

#![no_main]

use dropstat_fuzz::check_text;
use dropstat_fuzz::import::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_text(Format::Baseline, bytes));

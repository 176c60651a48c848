#![no_main]

use dropstat_fuzz::check;
use dropstat_fuzz::import::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(check(Format::Objects, bytes)));

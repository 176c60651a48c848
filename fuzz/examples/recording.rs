#![no_main]

use dropstat::record::{MAGIC, VERSION};
use dropstat_fuzz::check;
use dropstat_fuzz::import::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(Format::Recording, bytes);
    // No mutation gets past the checksums, so try the bytes as the payload of a sound frame too.
    // A recording among the seeds gives the records of its one frame.
    let framed =
        bytes.strip_prefix(MAGIC).and_then(|rest| rest.get(12..rest.len().checked_sub(8)?));
    let bytes = framed.unwrap_or(bytes);
    let checksum = crc32fast::hash(bytes).to_le_bytes();
    let length = (bytes.len() as u32).to_le_bytes();
    for version in (1..=VERSION).map(u32::to_le_bytes) {
        let file = [&MAGIC[..], &version, &length, &checksum, bytes, &[0; 4], &checksum];
        check(Format::Recording, &file.concat());
    }
});

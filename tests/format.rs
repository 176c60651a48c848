//! The recording format: seeded properties, and a file from each released version.

mod common;

use std::fs;

use common::{entries, report, scratch, source};
use dropstat::record::{self, MAX_NAME_BYTES, Origin, ReadError, Record, Timing, Writer};
use fastrand::Rng;

/// Small numbers, large ones and the extremes.
fn number(random: &mut Rng) -> i64 {
    match random.u8(..8) {
        0 => [i64::MIN, i64::MAX, 0][random.usize(..3)],
        _ => random.i64(..) >> random.u32(..64),
    }
}

/// Few enough that files share some, and with any bytes in them.
fn name(random: &mut Rng) -> Vec<u8> {
    (0..random.usize(..3)).map(|_| b"a\0\n\xff\""[random.usize(..5)]).collect()
}

/// A random file, with each record that went into it.
fn random_file(seed: u64, records: usize) -> (Vec<u8>, Vec<String>) {
    let random = &mut Rng::with_seed(seed);
    let origin = Origin { host: b"gcc", program: &name(random), route: b"patch" };
    let mut writer = Writer::new(origin);
    let mut written = Vec::new();
    let mut expect = |record: Record| written.push(format!("{record:?}"));
    expect(Record::Origin(origin));
    let (mut passes, mut counters) = (Vec::new(), Vec::new());
    for _ in 0..records {
        let (first, second) = (&name(random)[..], &name(random)[..]);
        match (random.u8(..16), random.choice(&passes).copied(), random.choice(&counters).copied())
        {
            (0, ..) => {
                writer.unit(first);
                expect(Record::Unit(first));
            }
            (1, ..) => {
                writer.function(first);
                expect(Record::Function(first));
            }
            (2, ..) => {
                let (metrics, sizes) = (&[first, second][..], &[second][..random.usize(..2)]);
                writer.sample_columns(metrics, sizes);
                expect(Record::SampleColumns { metrics, sizes });
                let (metrics, sizes) = (&[number(random), 1][..], &[number(random)][..sizes.len()]);
                writer.sample(metrics, sizes);
                expect(Record::Sample { metrics, sizes });
            }
            (3, ..) | (_, None, _) => {
                passes.push(writer.pass(first, second));
                expect(Record::Pass { name: first, instance: second });
            }
            (4, Some(pass), _) | (_, Some(pass), None) => {
                counters.push(writer.counter(pass, first));
                expect(Record::Counter { pass, name: first });
            }
            (5, Some(pass), _) => {
                let timing = Timing {
                    nanoseconds: random.u64(..),
                    blocks: random.u32(..),
                    edges: random.u32(..9),
                };
                writer.timing(pass, timing);
                expect(Record::Timing(pass, timing));
            }
            (_, _, Some(counter)) => {
                let (value, count) = (random.bool().then(|| number(random)), number(random));
                writer.count(counter, value, count);
                expect(Record::Count { counter, value, count });
            }
        }
    }
    (writer.finish(), written)
}

fn read(bytes: &[u8]) -> Result<Vec<String>, ReadError> {
    let mut records = Vec::new();
    record::read(bytes, |record| records.push(format!("{record:?}"))).map(|()| records)
}

#[test]
fn what_is_written_is_read() {
    for (seed, records) in (0..200).map(|seed| (seed, seed as usize)).chain([(200, 40_000)]) {
        let (bytes, written) = random_file(seed, records);
        assert!(read(&bytes).unwrap() == written, "seed {seed}");
    }
}

#[test]
fn every_truncation_and_every_flipped_bit_is_detected() {
    for seed in 0..4 {
        let (bytes, _) = random_file(seed, 40);
        for at in 0..bytes.len() {
            assert!(matches!(read(&bytes[..at]), Err(ReadError::Truncated)), "seed {seed}, {at}");
            for bit in 0..8 {
                let mut flipped = bytes.clone();
                flipped[at] ^= 1 << bit;
                assert!(read(&flipped).is_err(), "seed {seed}, byte {at}, bit {bit}");
            }
        }
        assert!(read(&[&bytes[..], &[0]].concat()).is_err());
    }
}

#[test]
fn a_missing_or_repeated_frame_is_detected() {
    let (bytes, _) = random_file(0, 40_000);
    let frame_after =
        |at: usize| at + 8 + u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    let (second, third) = (frame_after(12), frame_after(frame_after(12)));
    assert!(matches!(read(&bytes[..second]), Err(ReadError::Truncated)));
    for (head, tail) in [(second, third), (third, second)] {
        assert!(matches!(
            read(&[&bytes[..head], &bytes[tail..]].concat()),
            Err(ReadError::Corrupt(_))
        ));
    }
}

#[test]
fn lengths_past_the_limits_are_refused_before_anything_is_allocated() {
    let start = [&record::MAGIC[..], &record::VERSION.to_le_bytes()].concat();
    let file = |length: u32, frame: &[u8]| {
        [&start, &length.to_le_bytes()[..], &crc32fast::hash(frame).to_le_bytes(), frame].concat()
    };
    let huge = [0xff, 0xff, 0xff, 0xff, 0x7f];
    let (name, columns) = ([&[0][..], &huge].concat(), [&[0, 0, 0, 0, 6][..], &huge].concat());
    for bytes in [file(u32::MAX, &[]), file(6, &name), file(10, &columns)] {
        assert!(read(&bytes).unwrap_err().to_string().contains("limit"));
    }
}

#[test]
fn a_log_of_our_messages_is_no_newer_recording() {
    assert!(matches!(read(b"dropstat: error: oops\n"), Err(ReadError::Foreign)));
    assert!(matches!(read(b"dropstat\x03\0\0\0"), Err(ReadError::Newer(3))));
}

#[test]
fn names_past_the_limit_stay_apart() {
    let mut writer = Writer::new(Origin { host: b"gcc", program: b"", route: b"" });
    for last in [b'a', b'b'] {
        writer.function(&[&vec![b'x'; MAX_NAME_BYTES][..], &[last]].concat());
    }
    let records = read(&writer.finish()).unwrap();
    assert!(records.len() == 3 && records[1] != records[2]);
}

#[test]
fn the_order_of_merging_does_not_matter() {
    let files: Vec<_> = (0..8).map(|seed| random_file(seed, 300).0).collect();
    let reports = [1, 2, 3].map(|seed| {
        let (folder, mut order) = (scratch(), Vec::from_iter(&files));
        Rng::with_seed(seed).shuffle(&mut order);
        for (place, bytes) in order.into_iter().enumerate() {
            fs::write(folder.path().join(format!("{place}.dropstat")), bytes).unwrap();
        }
        report(folder.path(), "unit,function,pass,instance,counter,value")
    });
    assert!(reports[0].len() > 100 && reports[0] == reports[1] && reports[0] == reports[2]);
}

/// Each `tests/fixtures/v<N>` holds a recording that was written in that format, and what the real
/// compiler said of the same compile. Neither may ever be regenerated.
#[test]
fn a_recording_of_every_version_opens_whole() {
    for version in 1..=record::VERSION {
        let folder = source(&format!("tests/fixtures/v{version}"));
        let files = entries(&folder.join("recording"));
        let mut kinds = std::collections::BTreeSet::new();
        for bytes in files.iter().map(|file| fs::read(file).unwrap()) {
            assert_eq!(bytes[8..12], version.to_le_bytes());
            kinds.extend(
                read(&bytes)
                    .unwrap()
                    .iter()
                    .map(|record| record.split(['(', ' ']).next().unwrap().to_owned()),
            );
        }
        assert_eq!(kinds.len(), 9, "the fixture must hold every kind of record: {kinds:?}");
        let keys = "pass,counter,value";
        assert_eq!(
            report(&folder.join("recording/gcc.dropstat"), keys),
            report(&folder.join("gcc.statistics"), keys)
        );
    }
}

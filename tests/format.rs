//! The recording format: seeded properties, and a file from each released version.

mod common;

use std::fs;

use common::{entries, report, scratch, source};
use dropstat::record::{
    self, Combine, Effort, Field, FrameId, Key, KeyKind, MAX_NAME_BYTES, Measure, Origin,
    ReadError, Record, TextId, Timing, Writer,
};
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

/// A file of sound frames with any payload.
fn framed(version: u32, payload: &[u8]) -> Vec<u8> {
    let (length, checksum) = (payload.len() as u32, crc32fast::hash(payload));
    let [version, length, checksum] = [version, length, checksum].map(u32::to_le_bytes);
    [&record::MAGIC[..], &version, &length, &checksum, payload, &[0; 4], &checksum].concat()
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
    let huge = [0xff, 0xff, 0xff, 0xff, 0x7f];
    let mut frame = framed(2, &[]);
    frame[12..16].fill(0xff);
    let cases = [
        frame,
        framed(1, &[&[0][..], &huge].concat()),
        framed(1, &[&[0, 0, 0, 0, 6][..], &huge].concat()),
        framed(2, &[&[0, 5][..], &huge].concat()),
        framed(2, &[&ORIGIN[..], &[12, 5], &huge].concat()),
        framed(2, &[&ORIGIN[..], &[22, 11, 0, 0, 0, 0, 0, 0], &huge].concat()),
    ];
    for bytes in cases {
        assert!(read(&bytes).unwrap_err().to_string().contains("limit"), "{bytes:?}");
    }
}

/// The record of an origin with three empty names, as `docs/format.md` has it.
const ORIGIN: [u8; 5] = [0, 3, 0, 0, 0];

#[test]
fn what_a_later_release_adds_is_skipped_unless_it_is_essential() {
    let unit_with_another_field = [2, 3, 1, b'u', 99];
    let file = |tag| framed(2, &[&ORIGIN[..], &[tag, 2, 7, 7], &unit_with_another_field].concat());
    assert_eq!(read(&file(2 * 50)).unwrap()[1..], [format!("{:?}", Record::Unit(b"u"))]);
    assert!(matches!(read(&file(2 * 50 + 1)), Err(ReadError::UnknownRecord(50))));
}

#[test]
fn an_id_must_be_defined_before_it_is_used() {
    let (count, frame, link, row) = ([16, 2, 0, 2], [28, 2, 1, 0], [30, 2, 1, 0], [32, 2, 0, 2]);
    for record in [count, frame, link, row] {
        let error = read(&framed(2, &[&ORIGIN[..], &record].concat())).unwrap_err();
        assert!(error.to_string().contains("before it is defined"), "{record:?}: {error}");
    }
}

#[test]
fn declared_measures_are_read_as_written() {
    let random = &mut Rng::with_seed(2);
    let origin = Origin { host: b"gcc", program: b"", route: b"" };
    let (mut writer, mut written) = (Writer::new(origin), Vec::new());
    let mut expect = |record: Record| written.push(format!("{record:?}"));
    expect(Record::Origin(origin));
    let kinds = [KeyKind::Symbol, KeyKind::Number, KeyKind::Chain, KeyKind::Flag];
    let declared = Measure {
        name: "energy",
        unit: "joules",
        about: "made up",
        combine: Combine::Once,
        sampling_period: 7,
        default_keys: "k",
        keys: &kinds.map(|kind| Key::new("k", kind)),
    };
    let measure = writer.measure(declared);
    expect(Record::Measure(declared));
    writer.fact("options", b"-O2\xff");
    expect(Record::Fact { name: "options", value: b"-O2\xff" });
    writer.absent("size", "no object");
    expect(Record::Absent { measure: "size", why: "no object" });
    let (pass, timing) = (writer.pass(b"p", b"p1"), Timing { nanoseconds: 1, blocks: 2, edges: 3 });
    expect(Record::Pass { name: b"p", instance: b"p1" });
    let effort = Effort { statements: u32::MAX, allocated_bytes: u64::MAX };
    writer.timing_with(pass, timing, effort);
    expect(Record::Effort(effort));
    expect(Record::Timing(pass, timing));
    // Enough to fill several frames.
    for id in 1..20_000 {
        let text = format!("name {id}").into_bytes();
        let (name, parent) = (writer.text(&text), FrameId(random.u32(..id)));
        expect(Record::Text(&text));
        let frame = writer.frame(parent, name);
        expect(Record::Frame { parent, name });
        assert_eq!((writer.text(&text), writer.frame(parent, name)), (TextId(id), FrameId(id)));
        writer.link(parent, frame);
        expect(Record::Link { frame: parent, parent: frame });
        let line = Field::Number(random.bool().then(|| number(random)));
        let fields = &[Field::Text(name), line, Field::Chain(frame), Field::Flag(random.bool())];
        let value = number(random);
        writer.row(measure, fields, value);
        expect(Record::Row { measure, fields, value });
    }
    assert!(read(&writer.finish()).unwrap() == written);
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
        let all = if version == 1 { 9 } else { 17 };
        assert_eq!(kinds.len(), all, "the fixture must hold every kind of record: {kinds:?}");
        let keys = "pass,counter,value";
        assert_eq!(
            report(&folder.join("recording/gcc.dropstat"), keys),
            report(&folder.join("gcc.statistics"), keys)
        );
    }
}

#[test]
fn versions_mix_in_one_report() {
    let folder = scratch();
    let mut expected = 0;
    for version in 1..=record::VERSION {
        let fixture = source(&format!("tests/fixtures/v{version}"));
        let copy = folder.path().join(format!("{version}.dropstat"));
        fs::copy(fixture.join("recording/gcc.dropstat"), copy).unwrap();
        expected += events(&fixture.join("gcc.statistics"));
    }
    assert_eq!(events(folder.path()), expected);
}

fn events(path: &std::path::Path) -> i64 {
    report(path, "pass").iter().map(|row| row["count"].as_i64().unwrap()).sum()
}

//! The `image` measure: every byte of a linked program, with its owner.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use dropstat::measure::size::PADDING;
use dropstat::record::{Combine, Field, FrameId, Key, KeyKind, Measure, MeasureId, Record};
use dropstat::toolchain::names::file_name;

use super::layout::{Layout, Piece};
use super::regions::Placements;
use super::sources::Sources;
use super::{Link, Origin};
use crate::read::import::output::Output;

pub const IMAGE: Measure = Measure {
    name: "image",
    unit: "bytes",
    about: "the bytes of linked programs, once in each region that holds them",
    combine: Combine::Sum,
    sampling_period: 0,
    default_keys: "program,region",
    keys: &[
        Key::new("program", KeyKind::Text),
        Key::new("region", KeyKind::Text),
        Key::new("section", KeyKind::Text),
        Key::new("library", KeyKind::Text),
        Key::new("object", KeyKind::Text),
        Key::new("function", KeyKind::Symbol),
        Key::new("inlined", KeyKind::Chain),
        Key::new("file", KeyKind::Chain),
    ],
};
/// Without the keys that need debug information.
pub const PLAIN_IMAGE: Measure = Measure { keys: IMAGE.keys.split_at(6).0, ..IMAGE };

const LINKER: &[u8] = b"<linker>";
const OPTIMISED_AT_LINK: &[u8] = b"<lto>";

pub struct Image<'a> {
    pub link: &'a Link<'a>,
    pub layout: &'a Layout<'a>,
    pub placements: &'a Placements<'a>,
    /// If the measure has their keys.
    pub sources: Option<&'a Sources>,
}

impl Image<'_> {
    pub fn write(&self, measure: MeasureId, output: &mut Output<impl FnMut(Record)>) {
        let mut frames = vec![FrameId::default()];
        for (outer, name) in self.sources.iter().flat_map(|it| &it.links) {
            let name = output.text(name);
            frames.push(output.frame(frames[*outer as usize], name));
        }
        let row = |output: &mut Output<_>, texts: [&[u8]; 5], chains: [u32; 2], bytes: u64| {
            let texts =
                [self.link.program].into_iter().chain(texts).map(|it| Field::Text(output.text(it)));
            let chains = chains.map(|it| Field::Chain(frames[it as usize]));
            let fields =
                Vec::from_iter(texts.chain(chains.into_iter().filter(|_| self.sources.is_some())));
            output.row(measure, &fields, bytes as i64);
        };
        output.unit(b"");
        for (section, placements) in self.layout.sections.iter().zip(&self.placements.by_section) {
            for it in placements.iter().filter(|it| it.gap > 0) {
                row(
                    output,
                    [it.region, section.name, b"", b"", PADDING.as_bytes()],
                    [0; 2],
                    it.gap,
                );
            }
        }
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for piece in &self.layout.pieces {
            let file = if piece.is_linkers() {
                LINKER
            } else {
                piece.input.map(|it| it.file).unwrap_or_default()
            };
            by_file.entry(file).or_default().push(piece);
        }
        for (file, pieces) in by_file {
            let (library, Origin { unit, object }) = self.origin(file, pieces[0]);
            output.unit(&unit);
            for piece in pieces {
                let section = self.layout.sections[piece.section].name;
                for placement in &self.placements.by_section[piece.section] {
                    let range = piece.range.start.max(placement.counted.start)..piece.range.end;
                    for (chains, bytes) in self.by_source(range, piece) {
                        row(
                            output,
                            [placement.region, section, library, &object, &piece.name],
                            chains,
                            bytes,
                        );
                    }
                }
            }
        }
    }

    /// Names that are the same in every build, with the library's first.
    fn origin<'p>(&self, file: &[u8], piece: &Piece<'p>) -> (&'p [u8], Origin) {
        let bare = |object: &[u8]| Origin { unit: Vec::new(), object: object.into() };
        let Some((library, object)) =
            piece.input.filter(|_| file != LINKER).map(|it| it.library_and_object())
        else {
            return (b"", bare(file));
        };
        let is_made_at_link =
            [".ltrans", ".lto.o", "lto.tmp", "lto-llvm-"].iter().any(|it| object.contains_str(it));
        let origin = match (self.link.origin)(library, object) {
            _ if is_made_at_link => bare(OPTIMISED_AT_LINK),
            Some(origin) => origin,
            None => bare(if object.starts_with(b"/") { file_name(object) } else { object }),
        };
        (file_name(library), origin)
    }

    fn by_source(&self, range: Range<u64>, piece: &Piece) -> BTreeMap<[u32; 2], u64> {
        let is_code = self.layout.sections[piece.section].is_code;
        let spans = self.sources.filter(|_| is_code).map_or(&[][..], |it| &it.spans);
        let (mut sums, mut rest) = (BTreeMap::new(), range.end.saturating_sub(range.start));
        let spans = spans[spans.partition_point(|it| it.0.end <= range.start)..].iter();
        for (span, chains) in
            spans.take_while(|it| it.0.start < range.end && range.start < range.end)
        {
            let bytes = span.end.min(range.end) - span.start.max(range.start);
            *sums.entry(*chains).or_default() += bytes;
            rest -= bytes;
        }
        if rest > 0 {
            *sums.entry([0; 2]).or_default() += rest;
        }
        sums
    }
}

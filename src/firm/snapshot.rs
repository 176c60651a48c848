//! A snapshot's file: the host's own text with our sections in their place, or ours alone.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::sections::Sections;
use super::statistics::Statistics;
use crate::sys::files::without_signals;

/// `dir/unit.c` in phase `final` is `dir/firmstat-final-unit.c.txt`.
pub fn path(name: &[u8], phase: &[u8]) -> PathBuf {
    let (folder, file) =
        name.split_at(name.iter().rposition(|&b| b == b'/').map_or(0, |at| at + 1));
    OsString::from_vec([folder, b"firmstat-", phase, b"-", file, b".txt"].concat()).into()
}

/// Empties an earlier snapshot, so that it cannot be taken for what the host writes next.
pub fn clear(path: &Path) -> io::Result<()> {
    if path.is_file() { fs::write(path, "") } else { Ok(()) }
}

/// Adds the sections to the file that the host has just written, if it wrote one.
pub fn complete(path: &Path, statistics: &Statistics) -> io::Result<()> {
    let host_text = if path.is_file() { fs::read(path)? } else { Vec::new() };
    write(path, &host_text, statistics)
}

/// Writes `host_text` with the sections of each graph that it lists. libFirm leaves deleted graphs
/// out, and so do we; but a text that lists no graph at all is followed by all of ours.
pub fn write(path: &Path, host_text: &[u8], statistics: &Statistics) -> io::Result<()> {
    let (sections, places) = (Sections::new(statistics), places(host_text));
    without_signals(|| {
        let mut out = BufWriter::with_capacity(1 << 16, File::create(path)?);
        let mut copied = 0;
        for place in &places {
            out.write_all(&host_text[copied..place.offset])?;
            sections.write(place.graph, &mut out)?;
            copied = place.offset;
        }
        out.write_all(&host_text[copied..])?;
        if places.is_empty() {
            for graph in sections.graphs() {
                write_heading(graph, statistics.graphs.get(graph), &mut out)?;
                sections.write(graph, &mut out)?;
            }
        }
        out.flush()
    })
}

fn write_heading(graph: usize, name: Option<&[u8]>, out: &mut impl Write) -> io::Result<()> {
    let entity = name.map_or(Vec::new(), |name| [b"Entity ", name, b", "].concat());
    out.write_all(&[b"\n", &entity[..], format!("Irg {graph:#x} \n").as_bytes()].concat())
}

/// Where in the host's text a graph's sections go.
struct Place {
    graph: usize,
    offset: usize,
}

/// They follow the graph's table of blocks or, if it has none, its last line.
fn places(host_text: &[u8]) -> Vec<Place> {
    enum Within {
        Counts,
        BlockTable,
        Rest,
    }
    let (mut places, mut within, mut offset) = (Vec::new(), Within::Rest, 0);
    for line in host_text.split_inclusive(|&byte| byte == b'\n') {
        offset += line.len();
        if let Some(graph) = graph_headed_by(line) {
            places.push(Place { graph, offset });
            within = Within::Counts;
            continue;
        }
        within = match within {
            Within::Counts if line.starts_with(b"Globals counts:") => Within::Rest,
            Within::Counts if line.trim_ascii_start().starts_with(b"Block Nr") => {
                Within::BlockTable
            }
            Within::BlockTable if !line.starts_with(b"BLK ") => Within::Rest,
            unchanged => unchanged,
        };
        if let Some(place) = places.last_mut()
            && !matches!(within, Within::Rest)
            && line != b"\n"
        {
            place.offset = offset;
        }
    }
    places
}

fn graph_headed_by(line: &[u8]) -> Option<usize> {
    const MARK: &[u8] = b"Irg 0x";
    let starts = [&b"Entity "[..], b"Const code ", MARK];
    starts.iter().find(|start| line.starts_with(start))?;
    // The last one, since an entity's name could hold another.
    let rest = &line[line.windows(MARK.len()).rposition(|window| window == MARK)? + MARK.len()..];
    let digits = rest.split(|byte| !byte.is_ascii_hexdigit()).next()?;
    usize::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

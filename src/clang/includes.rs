//! The `directives` measure. clang's graph of dependencies has the header that each `#include` of a
//! file meant, in their order, and the preprocessor has told us their lines.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::job::Job;
use super::preprocessor;
use crate::job::directives::{self, Directive, HeaderNames};
use crate::record::Writer;

pub const GRAPH_OPTION: &str = "-dependency-dot";

/// Returns why directives cannot be heard, if so.
pub fn listen(job: &Job) -> Result<(), &'static str> {
    if job.keeps_arguments() {
        return Err("asking for them would change the arguments that clang puts in the object");
    }
    if job.arguments.has("-fmodules") {
        return Err("clang's modules take the place of headers");
    }
    if job.is_preprocessed {
        return Err("the source came preprocessed");
    }
    preprocessor::listen().ok_or("this clang reads headers in a way that is not known")
}

pub fn write(writer: &mut Writer, job: &Job, graph: &Path) -> Option<()> {
    let (text, heard) = (fs::read(graph).ok()?, preprocessor::take());
    let mut names = HeaderNames::default();
    let mut meant = HashMap::<_, Vec<_>>::default();
    let (mut labels, edges) = parse(&text)?;
    // The graph leaves the system's root out of a path.
    let root = job.arguments.value("-isysroot").map_or(&b"/"[..], OsStr::as_bytes);
    let includers = HashSet::from_iter(heard.iter().map(|it| &it.file));
    for label in labels.values_mut().filter(|label| !includers.contains(&**label)) {
        let whole = [root, label].concat();
        if Path::new(OsStr::from_bytes(&whole)).is_file() {
            *label = whole;
        }
    }
    for [from, to] in edges.into_iter().rev() {
        meant.entry(names.of(labels.get(from)?)).or_default().push(&labels.get(to)?[..]);
    }
    let main = job.input.as_ref().map(|input| names.of(input.as_os_str().as_bytes()));
    let in_files = heard.iter().filter(|it| !it.file.starts_with(b"<"));
    let in_files = Vec::from_iter(in_files.map(|it| (names.of(&it.file), it)));

    let forced = forced(job);
    let is_precompiled = job.arguments.has("-include-pch");
    let mut all = Vec::from_iter(forced.iter().enumerate().map(|(at, header)| Directive {
        place: None,
        header,
        was_entered: at > 0 || !is_precompiled,
    }));
    for (file, heard) in &in_files {
        let header = meant.get_mut(file)?.pop()?;
        let file = if Some(file) == main.as_ref() { &job.unit.name } else { file };
        all.push(Directive {
            place: Some((file, heard.line)),
            header,
            was_entered: heard.was_entered,
        });
    }
    // What is left over is in standard input, or was never heard.
    meant.iter().all(|(file, rest)| rest.is_empty() || file.starts_with(b"<")).then_some(())?;
    directives::write(writer, &job.unit.name, &mut names, all.into_iter());
    Some(())
}

/// The files of `-include`, which the graph lacks.
fn forced(job: &Job) -> Vec<Vec<u8>> {
    let values = |option: &'static str| {
        job.arguments
            .parsed()
            .filter(move |it| it.text == option.as_bytes())
            .flat_map(|it| it.value)
    };
    let find = |name| {
        let folders = ["".as_ref()].into_iter().chain(values("-iquote")).chain(values("-I"));
        folders.map(|folder| Path::new(folder).join(name)).find(|path| path.is_file())
    };
    values("-include").filter_map(find).map(|path| OsString::from(path).into_vec()).collect()
}

type Labels<'a> = HashMap<&'a [u8], Vec<u8>>;

/// Its lines are `header_1 [ shape="box", label="a.h"];` and `header_1 -> header_2;`.
fn parse(text: &[u8]) -> Option<(Labels<'_>, Vec<[&[u8]; 2]>)> {
    let (mut labels, mut edges) = (Labels::default(), Vec::new());
    for line in
        text.split(|&byte| byte == b'\n').filter_map(|it| it.trim_ascii().strip_suffix(b";"))
    {
        let (node, rest) = line.split_at(memchr::memchr(b' ', line)?);
        if let Some(to) = rest.strip_prefix(b" -> ") {
            edges.push([node, to]);
            continue;
        }
        let label = rest.strip_prefix(b" [ shape=\"box\", label=\"")?.strip_suffix(b"\"]")?;
        let mut bytes = label.iter().copied();
        let plain = std::iter::from_fn(|| {
            bytes.next().and_then(|it| if it == b'\\' { bytes.next() } else { Some(it) })
        });
        labels.insert(node, plain.collect());
    }
    text.trim_ascii_end().ends_with(b"}").then_some((labels, edges))
}

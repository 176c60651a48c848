//! Passes over runs of a baseline's lines without parsing their names. Each function returns the
//! length of the run up to its last comma, or `None` if the text starts with no such line.

use dropstat::record::Combine;
use memchr::{memchr, memrchr};

pub fn links(text: &[u8]) -> Option<usize> {
    let is_link = |line: &[u8]| {
        line.starts_with(b"{\"link\":[[") && memchr(b'}', line) == Some(line.len() - 1)
    };
    lines(text).take_while(|it| is_link(it.0)).last().map(|it| it.1)
}

/// A row has so many `lists`, itself included.
pub fn rows(text: &[u8], lists: usize) -> Option<usize> {
    value(lines(text).next()?.0, lists)?;
    // Any other entry has a brace.
    let rows = &text[..memchr(b'{', text).unwrap_or(text.len())];
    without_comma(&rows[..memrchr(b'\n', rows)?]).filter(|it| it.ends_with(b"]")).map(<[u8]>::len)
}

/// Also returns what the rows' values come to.
pub fn values(text: &[u8], lists: usize, combine: Combine) -> Option<(i64, usize)> {
    let mut rows = lines(text).map_while(|(line, end)| Some((value(line, lists)?, end)));
    let mut run = rows.next()?;
    for (value, end) in rows {
        let Some(sum) = run.0.checked_add(value) else { break };
        run = (if combine == Combine::Maximum { run.0.max(value) } else { sum }, end);
    }
    Some(run)
}

fn value(line: &[u8], lists: usize) -> Option<i64> {
    let body = line.strip_prefix(b"[")?.strip_suffix(b"]")?;
    // Several rows on one line would have more.
    (1 + memchr::memchr_iter(b'[', body).count() == lists).then_some(())?;
    let start = body.iter().rposition(|&byte| byte == b',').map_or(0, |at| at + 1);
    str::from_utf8(&body[start..]).ok()?.parse().ok()
}

/// Each that ends in a comma, with the place of that.
fn lines(text: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text).map_while(move |end| {
        let line = without_comma(&text[start..end])?;
        let comma = std::mem::replace(&mut start, end + 1) + line.len();
        Some((line.trim_ascii_start(), comma))
    })
}

fn without_comma(line: &[u8]) -> Option<&[u8]> {
    line.trim_ascii_end().strip_suffix(b",")
}

//! Verdicts and their changes as rows, for JSON, CSV and Markdown.

use super::words;
use crate::document::format::Format;
use crate::document::table::{Cell, Column};
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::totals::Sum;
use crate::questions::remarks::{Change, Remark, hints};

const PLACE: [Column; 8] = [
    Column::text("function"),
    Column::text("file"),
    Column::number("line"),
    Column::number("column"),
    Column::text("written_in"),
    Column::number("via"),
    Column::text("kind"),
    Column::text("callee"),
];

pub fn print_verdicts(
    format: Format,
    remarks: &[&Remark],
    bytes: impl Fn(Name) -> Option<Sum>,
) -> anyhow::Result<()> {
    let texts = ["outcome", "reason", "hint", "pass"].map(Column::text);
    let numbers = ["cause", "count", "bytes"].map(Column::number);
    let cells = |remark: &&Remark| {
        let mut cells = place(remark);
        let hint = hints::hint(remark).unwrap_or_default();
        cells.extend(
            [remark.outcome(), remark.reason.as_str(), hint, remark.pass.as_str()].map(Cell::from),
        );
        cells.extend([
            number(remark.cause),
            Cell::Integer(remark.count),
            bytes(remark.source).map_or(Cell::Null, Cell::Integer),
        ]);
        cells
    };
    format.print_rows(&[&PLACE[..], &texts, &numbers].concat(), remarks.iter().map(cells))
}

pub fn print_changes(
    format: Format,
    changes: &[Change],
    bytes: impl Fn(Name) -> Pair<Option<Sum>>,
) -> anyhow::Result<()> {
    let texts = ["change", "old_outcome", "new_outcome", "old_reason", "new_reason", "uncertain"];
    let numbers = ["old_line", "old_bytes", "new_bytes"].map(Column::number);
    let cells = |change: &Change| {
        let (mut cells, sides) = (place(change.latest()), [change.old, change.new]);
        cells.push(words::turn(change.turn).into());
        cells.extend(sides.map(|side| side.map_or("", Remark::outcome).into()));
        cells.extend(sides.map(|side| side.map_or("", |it| it.reason.as_str()).into()));
        cells.extend([
            change.doubt.unwrap_or_default().into(),
            number(change.old.map_or(0, |it| it.line)),
        ]);
        cells.extend(bytes(change.latest().source).map(|it| it.map_or(Cell::Null, Cell::Integer)));
        cells
    };
    let columns = [&PLACE[..], &texts.map(Column::text), &numbers].concat();
    format.print_rows(&columns, changes.iter().map(cells))
}

fn place(remark: &Remark) -> Vec<Cell> {
    let name = |name: Name| name.as_str().into();
    let Remark { function, file, line, column, written_in, via, kind, callee, .. } = *remark;
    let position = [name(function), name(file), number(line), number(column)];
    [position, [name(written_in), number(via), name(kind), name(callee)]].concat()
}

fn number(number: u32) -> Cell {
    (number != 0).then_some(i64::from(number)).into()
}

//! The rows that differ between two builds, for people and for programs.

use std::collections::BTreeSet;

use super::amounts::{self, direction, key_cells, percent};
use super::blocks::Block;
use super::format::Format;
use super::table::{Cell, Column};
use super::text::{self, counted};
use crate::names::key;
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::compare::Places;
use crate::query::totals::Sum;
use crate::questions::diff::Diff;

/// How many of the counters that only one compiler has are listed.
const ONE_SIDED_SHOWN: usize = 10;
const RENAMES_NAMED: usize = 3;

pub fn print_for_programs(diff: &Diff, format: Format, limit: usize) -> anyhow::Result<()> {
    let amounts = &diff.amounts;
    let mut columns = amounts.key_columns(diff.comparison().0.new);
    // A value that is named after its measure needs no unit.
    let unit =
        if amounts.unit == amounts.measure { String::new() } else { format!("_{}", amounts.unit) };
    columns.extend(["old", "new"].map(|side| Column::number(key::word(&format!("{side}{unit}")))));
    columns.extend(["old_", "new_"].into_iter().flat_map(|side| amounts.machine_columns(side)));
    let cells = |&(places, _): &(Places, usize)| {
        let change = diff.change(places);
        let mut cells = key_cells(change.labels(), &columns);
        cells.extend(change.own().sums().map(Cell::Integer));
        cells.extend(change.details().into_iter().flat_map(|side| amounts.machine_cells(side)));
        cells
    };
    format.print_rows(&columns, diff.rows.iter().take(limit).map(cells))
}

pub fn for_people(diff: &Diff, limit: usize) -> Vec<Block> {
    let Diff { amounts, rows, one_sided, among, set_aside, .. } = diff;
    let shown = &rows[..rows.len().min(limit)];
    let noise = if amounts.is_sampled { "the sampling error" } else { "the noise" };
    let mut notes = vec![match shown {
        [] => {
            let other = if set_aside + one_sided.len() > 0 { " other" } else { "" };
            let beyond = if amounts.is_exact { String::new() } else { format!(" beyond {noise}") };
            let is_spread =
                !amounts.is_exact && !amounts.has_overlaps && diff.comparison().whole().is_real(1);
            let all = counted(*among, "row", "rows");
            match is_spread {
                true => format!(
                    "The change is spread over {all}, and in each one it is within {noise}."
                ),
                false => format!("No{other} differences{beyond} in {all}."),
            }
        }
        _ => {
            let same = among - diff.up - diff.down - set_aside - one_sided.len();
            let [up, down, same] = [diff.up, diff.down, same].map(|it| text::grouped(it as Sum));
            format!(
                "{up} up, {down} down, {same} unchanged. {}.",
                amounts::rows_shown(shown.len(), rows.len())
            )
        }
    }];
    if amounts.is_of_counters {
        let renames = diff.paired.renamed_counters.iter();
        notes
            .extend(renames.map(|Pair { old, new }| {
                format!("The counter \"{old}\" is now called \"{new}\".")
            }));
        let leader = diff.stands_for_others.then_some("the one that changed most");
        notes.extend(amounts::counter_notes(leader, diff.lacks_counters, *set_aside));
    } else if amounts.has_overlaps {
        notes.extend(amounts.described().chain(amounts::external(*set_aside)));
    } else {
        let whole = diff.comparison().whole();
        let verdict = match whole.delta() {
            0 => "unchanged".into(),
            _ if whole.is_real(1) => percent(whole),
            _ => format!("within {noise}"),
        };
        notes.push(format!("{}: {} ({verdict}).", amounts.whole(), amounts.span(whole)));
        notes.extend(amounts.described());
        notes.extend(
            (!amounts.is_exact && !shown.is_empty())
                .then(|| format!("A change within {noise} (±) counts as none.")),
        );
    }
    notes.extend(renames(&diff.paired.renamed));

    let mut blocks = Vec::from_iter((!shown.is_empty()).then(|| table(diff, shown)));
    blocks.extend([Block::Gap, Block::Sentences(notes), Block::Gap]);
    if !one_sided.is_empty() {
        let limit = if limit == usize::MAX { limit } else { ONE_SIDED_SHOWN };
        let listed: Vec<_> = one_sided.iter().take(limit).map(|&places| (places, 0)).collect();
        let opening =
            "Only one of the compilers counted these. The other may have no such counter:";
        let closing = format!("{}.", amounts::rows_shown(listed.len(), one_sided.len()));
        let [opening, closing] = [opening.into(), closing].map(|it| Block::Sentences(vec![it]));
        blocks.extend([opening, Block::Gap, table(diff, &listed), Block::Gap, closing]);
    }
    blocks
}

/// `Taken as renamed: a → b, c.c → d.c.`
pub fn renames(renamed: &BTreeSet<Pair<Name>>) -> Option<String> {
    let arrow =
        |names: &Pair<Name>| Vec::from_iter(names.map(|it| text::brief(it.as_str()))).join(" → ");
    let named = text::first_few(renamed.iter().map(arrow), RENAMES_NAMED);
    (!named.is_empty()).then(|| format!("Taken as renamed: {}.", named.join(", ")))
}

/// Each change comes with the number of others that it stands for.
fn table(diff: &Diff, changes: &[(Places, usize)]) -> Block {
    let amounts = &diff.amounts;
    let has_others = changes.iter().any(|&(_, others)| others > 0);
    let mut columns = amounts.key_columns(diff.comparison().0.new);
    columns.extend(["old", "new", "change", "percent"].map(Column::number));
    columns.extend((!amounts.is_exact).then_some(Column::number("±")));
    columns.extend(amounts.is_inclusive.then_some(Column::number("with all inside")));
    columns.extend(has_others.then_some(Column::text("")));
    let cells = |&(places, others): &(Places, usize)| {
        let change = diff.change(places);
        let (shift, mut cells) = (change.own(), key_cells(change.labels(), &columns));
        if !amounts.is_of_counters && change.labels().iter().all(|label| label.is_empty()) {
            cells.iter_mut().take(1).for_each(|cell| *cell = Cell::label("(none)"));
        }
        let sides = shift.sums().zip(change.details());
        cells.extend(sides.map(|(sum, detail)| Cell::label(amounts.qualified(sum, &detail))));
        let colour = direction(shift.delta()).1.on_default();
        cells.extend([moved(shift.delta(), amounts), Cell::Label(percent(shift), colour)]);
        cells.extend(
            (!amounts.is_exact)
                .then(|| Cell::label(format!("±{}", amounts.text(shift.noise(diff.among))))),
        );
        cells.extend(amounts.is_inclusive.then(|| moved(change.total().delta(), amounts)));
        cells.extend(has_others.then(|| amounts::others(others)));
        cells
    };
    let rows = changes.iter().map(cells).collect();
    Block::Table(columns, rows)
}

/// `up 23`.
fn moved(delta: Sum, amounts: &Amounts) -> Cell {
    let (word, colour) = direction(delta);
    let text = format!("{word} {}", amounts.text(delta.abs()));
    if delta == 0 { Cell::Null } else { Cell::Label(text, colour.on_default()) }
}

//! What keeps a symbol in its program, and its deepest calls.

use crate::document::blocks::Block;
use crate::document::format::Format;
use crate::document::table::{Cell, Column};
use crate::document::{depth, text};
use crate::names::name::Name;
use crate::query::totals::Sum;
use crate::questions::keepers::{Hold, Linked};
use crate::read::import::linked::keepers::{ENTRY, LINK_LINE, LINKER, REFERENCE, SAME_SECTION};
use crate::read::import::linked::regions::{LOADED, ZEROED};
use crate::read::measures::BYTES;

/// For each way of being kept, the words before its keeper and after it. The last is for any other.
pub const HOLDS: [[&str; 3]; 5] = [
    [REFERENCE, "asked for by ", ""],
    [SAME_SECTION, "kept with ", ", whose section it shares"],
    [ENTRY, "kept as the program's entry point", ""],
    [LINK_LINE, "asked for by -u on the link line", ""],
    [
        LINKER,
        "kept by the link itself: by its script, as an export, or for want of --gc-sections",
        "",
    ],
];

/// `asked for by main`.
pub fn hold(Hold { keeper, how }: Hold) -> String {
    let [known @ .., other] = HOLDS;
    let [_, before, after] = known.into_iter().find(|it| it[0] == how.as_str()).unwrap_or(other);
    format!("{before}{}{after}", text::brief(keeper.as_str()))
}

/// `in FLASH`.
pub fn place(region: Name) -> String {
    match region.as_str().as_bytes() {
        LOADED => "from the file".into(),
        ZEROED => "only in memory".into(),
        _ => format!("in {region}"),
    }
}

fn depth_of(linked: &Linked) -> Sum {
    linked.path.iter().map(|step| step.bytes * step.times).sum()
}

pub fn blocks(linked: &Linked) -> Vec<Block> {
    let Linked {
        program,
        symbol,
        origin: [library, object],
        bytes,
        retained,
        holds,
        path,
        unknowns,
    } = linked;
    let from = match (library.as_str(), object.as_str()) {
        (_, "") => String::new(),
        ("", object) => format!(", from {object}"),
        (library, object) => format!(", from {library}({object})"),
    };
    let sizes = Vec::from_iter(
        bytes
            .iter()
            .map(|(region, bytes)| format!("{} {}", text::phrase(*bytes, BYTES), place(*region))),
    );
    let mut points =
        Vec::from_iter((!sizes.is_empty()).then(|| format!("It takes {}.", sizes.join(" and "))));
    points.extend(
        retained.map(|it| {
            format!("Without it, {} would go, its own included.", text::phrase(it, BYTES))
        }),
    );
    let mut blocks = vec![
        Block::Title(format!("{} in {program}{from}", text::brief(symbol.as_str()))),
        Block::Points(points),
    ];
    if !holds.is_empty() {
        let kept = [symbol].into_iter().chain(holds.iter().map(|it| &it.keeper));
        let code = kept
            .zip(holds)
            .map(|(name, &it)| format!("{} is {}", text::brief(name.as_str()), hold(it)))
            .collect();
        blocks.push(Block::Step { text: "What keeps it linked:".into(), code });
    }
    if !path.is_empty() {
        let width = text::grouped(depth_of(linked)).len();
        let step = |it: &crate::read::depth::Step| {
            let frames = if it.times > 1 {
                format!(", {} frames of {}", it.times, text::grouped(it.bytes))
            } else {
                String::new()
            };
            format!(
                "{:>width$}  {}{frames}",
                text::grouped(it.bytes * it.times),
                text::brief(it.function.as_str())
            )
        };
        let bound = if unknowns.is_empty() { "at most" } else { "at least" };
        let text = format!(
            "Its deepest calls use {bound} {} of stack:",
            text::phrase(depth_of(linked), BYTES)
        );
        blocks.push(Block::Step { text, code: path.iter().map(step).collect() });
    }
    blocks.extend(depth::unknowns(unknowns, usize::MAX));
    blocks.push(Block::Gap);
    blocks
}

pub fn print_rows(format: Format, all: &[Linked]) -> anyhow::Result<()> {
    let texts = ["program", "function", "library", "object", "kept_by", "path"].map(Column::text);
    let numbers = ["bytes", "retained_bytes", "depth_bytes", "lower_bound"].map(Column::number);
    let cells = |it: &Linked| {
        let chain = |names: Vec<Name>| {
            Cell::label(
                Vec::from_iter(names.iter().map(|it| it.as_str()).filter(|it| !it.is_empty()))
                    .join(" → "),
            )
        };
        let mut cells = Vec::from_iter(
            [it.program, it.symbol, it.origin[0], it.origin[1]].map(|it| Cell::from(it.as_str())),
        );
        cells.extend(
            [
                it.holds.iter().rev().map(|it| it.keeper).collect(),
                it.path.iter().map(|it| it.function).collect(),
            ]
            .map(chain),
        );
        let amounts = [
            it.bytes.iter().map(|it| it.1).max(),
            it.retained,
            (!it.path.is_empty()).then(|| depth_of(it)),
        ];
        cells.extend(amounts.map(|it| it.map_or(Cell::Null, Cell::Integer)));
        cells.push(Cell::Flag(!it.unknowns.is_empty()));
        cells
    };
    format.print_rows(&[&texts[..], &numbers].concat(), all.iter().map(cells))
}

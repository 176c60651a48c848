//! What `try` has found, for people and for programs.

mod recipes;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::blocks::Block;
use super::table::Cell;
use super::text::{self, counted};
use super::{includes, machine, messages, shell};
use crate::query::totals::Sum;
use crate::trial::{
    Change, DEBUG, EXTERN, Edit, Findings, Idea, Obstacle, PRECOMPILE, Stage, Stop,
};

const EDITS_SHOWN: usize = 12;
/// A change to the build is worth making if it saves one part in this many.
const LEAST_PART: i64 = 100;

pub struct Trial<'a> {
    pub findings: &'a Findings<'a>,
    pub patch: &'a Path,
    pub root: &'a Path,
}

pub fn stage(stage: Stage) -> &'static str {
    match stage {
        Stage::Listing => "listing what each unit reads",
        Stage::Headers => "compiling headers alone",
        Stage::Sources => "checking the units",
        Stage::Proving => "comparing their code and times",
        Stage::Weighing(PRECOMPILE) => "trying a precompiled header",
        Stage::Weighing(EXTERN) => "trying extern templates",
        Stage::Weighing(DEBUG) => "trying -g1",
        Stage::Weighing(_) => "trying other linkers",
    }
}

pub fn warnings(findings: &Findings) -> Vec<String> {
    let mut units = BTreeMap::<_, Vec<_>>::new();
    for (unit, obstacle) in &findings.left_out {
        let kind = if let Obstacle::Fails(_) = obstacle {
            Obstacle::Fails(String::new())
        } else {
            obstacle.clone()
        };
        units.entry(kind).or_default().push((*unit, obstacle));
    }
    let sentence = |units: Vec<(_, &Obstacle)>| {
        let why = match units.iter().min().map(|it| it.1) {
            Some(Obstacle::Fails(error)) => {
                format!("the command fails as it is: {}", text::printable(error))
            }
            Some(Obstacle::Modules) => "modules cannot be tried".into(),
            Some(Obstacle::Unreachable) => {
                "the compiler cannot load the library; see `dropstat doctor`".into()
            }
            _ => "there is no command; `dropstat run --commands FILE` writes them all".into(),
        };
        format!(
            "no edit touches a file that is read by {}, as {why}",
            text::some_units(&Vec::from_iter(units.iter().map(|it| it.0)))
        )
    };
    units.into_values().map(sentence).collect()
}

impl Trial<'_> {
    fn saving(&self) -> Sum {
        (self.findings.times.old - self.findings.times.new).into()
    }

    pub fn blocks(&self) -> Vec<Block> {
        let Findings { edits, files, units, times, changes, build, .. } = self.findings;
        let mut blocks = vec![Block::Title(format!(
            "No edit holds and pays, so {} is empty.",
            text::path(self.patch)
        ))];
        if !edits.is_empty() {
            let [old, new] = [times.old, times.new].map(|it| text::duration(it.into()));
            let patch = std::path::absolute(self.patch).unwrap_or_else(|_| self.patch.into());
            blocks = vec![
                Block::Title(format!(
                    "{}: saves {}, in {}",
                    text::path(self.patch),
                    amount(self.saving(), self.findings.whole),
                    counted(*files, "file", "files")
                )),
                Block::Points(vec![format!(
                    "The {} that it touches compile to the same code, in {new} of CPU time instead of {old}.",
                    counted(*units, "unit", "units")
                )]),
            ];
            blocks.extend(edits.iter().take(EDITS_SHOWN).map(|it| Block::Step {
                text: format!("{:>9}  {}", text::duration(it.saving.into()), edit(it)),
                code: Vec::new(),
            }));
            let more = edits.len().checked_sub(EDITS_SHOWN).filter(|&it| it > 0);
            blocks.extend(
                more.map(|it| Block::Step { text: format!("and {it} more"), code: Vec::new() }),
            );
            let apply =
                format!("patch -p1 -d {} < {}", shell::path(self.root), shell::path(&patch));
            blocks.push(Block::Step { text: "Apply it with:".into(), code: vec![apply] });
        }
        for change in changes.iter().filter(|it| pays(it)) {
            blocks.extend([Block::Gap, Block::Heading(self.heading(change))]);
            blocks.extend(recipes::steps(change, build));
        }
        blocks.extend([Block::Gap, Block::Sentences(self.notes())]);
        blocks
    }

    fn heading(&self, change @ &Change { idea, saving, tried, failed, .. }: &Change) -> String {
        let extent = match (idea, failed) {
            (Idea::Linker(_), _) => {
                format!(" on the clock, in {}", counted(tried, "link", "links"))
            }
            (_, 0) if tried < change.units.len() => {
                format!(", going by {tried} of {} units", change.units.len())
            }
            (_, 0) => format!(", in {}", counted(tried, "unit", "units")),
            _ => format!(", in the {} of {tried} units that it holds for", tried - failed),
        };
        format!("{}: saves {}{extent}", recipes::title(idea), amount(saving.into(), change.whole))
    }

    fn notes(&self) -> Vec<String> {
        let Findings { edits, needed, postponed, untried, changes, ignores_streams, stop, .. } =
            self.findings;
        let (paying, vain): (Vec<_>, Vec<_>) = changes.iter().partition(|it| pays(it));
        let titles =
            |ideas: Vec<Idea>| Vec::from_iter(ideas.into_iter().map(recipes::title)).join("; ");
        let best = postponed.iter().max_by_key(|cut| cut.saving);
        let notes = [
            (!needed.is_empty()).then(|| format!("Tried and kept: {} that the code needs, or that would save too little.", counted(needed.len(), "line", "lines"))),
            (!vain.is_empty()).then(|| format!("Tried, and did not hold or pay: {}.", titles(vain.iter().map(|it| it.idea).collect()))),
            stop.as_ref().map(|stop| format!("The trial stopped early, as {stop}. What is above has been proved.")),
            best.map(|best| format!("There was no time for {}, of which the best might save {}.", counted(postponed.len(), "edit", "edits"), text::duration(best.saving))),
            (!untried.is_empty()).then(|| format!("Not tried: {}.", titles(untried.clone()))),
            (matches!(stop, Some(Stop::OutOfTime)) || best.is_some() || stop.is_none() && !untried.is_empty()).then(|| "Give more time with --budget.".into()),
            (paying.len() + usize::from(!edits.is_empty()) > 1).then(|| "Each saving is on the build as it is, so they do not add up.".into()),
            ignores_streams.then(|| "A unit that loses <iostream> also loses the object that starts the standard streams. That does not count as a change in its code.".into()),
            Some("Other configurations and platforms were not tried, nor was code outside this build that uses its headers.".into()),
        ];
        notes.into_iter().flatten().collect()
    }

    /// One array of flat objects. `topic` says what each one is.
    pub fn print_json(&self) -> anyhow::Result<()> {
        let Findings { edits, units, times, needed, changes, build, .. } = self.findings;
        let (number, lines) =
            (|it: i64| Cell::Integer(it.into()), |all: Vec<String>| Cell::label(all.join("\n")));
        let mut objects = vec![vec![
            ("topic", "patch".into()),
            ("saving_nanoseconds", Cell::Integer(self.saving())),
            ("old_nanoseconds", number(times.old)),
            ("new_nanoseconds", number(times.new)),
            ("build_nanoseconds", number(self.findings.whole)),
            ("units", number(*units as i64)),
        ]];
        objects.extend(edits.iter().map(|it| {
            vec![
                ("topic", "edit".into()),
                ("header", it.removed[0].header.as_str().into()),
                ("saving_nanoseconds", number(it.saving)),
                ("removed", lines(it.removed.iter().map(|&it| includes::place(it)).collect())),
                (
                    "added",
                    lines(
                        it.added.iter().map(|it| format!("{} {}", it.file, it.operand)).collect(),
                    ),
                ),
                ("text", Cell::label(edit(it))),
            ]
        }));
        objects.extend(needed.iter().map(|(line, user)| {
            vec![
                ("topic", "kept".into()),
                ("file", line.file.as_str().into()),
                ("line", number(line.number.into())),
                ("header", line.header.as_str().into()),
                ("needed_by", user.map_or(Cell::Null, |it| it.as_str().into())),
            ]
        }));
        objects.extend(changes.iter().map(|change| {
            let steps = if pays(change) { recipes::steps(change, build) } else { Vec::new() };
            let words = steps.into_iter().flat_map(|it| {
                if let Block::Step { text, code } = it {
                    [vec![text], code].concat()
                } else {
                    Vec::new()
                }
            });
            vec![
                ("topic", "change".into()),
                ("kind", change.idea.kind().into()),
                ("pays", Cell::Flag(pays(change))),
                ("saving_nanoseconds", number(change.saving)),
                ("applies_to", lines(change.units.iter().map(|it| it.to_string()).collect())),
                ("text", lines([self.heading(change)].into_iter().chain(words).collect())),
            ]
        }));
        objects.extend(
            self.notes()
                .into_iter()
                .map(|it| vec![("topic", "note".into()), ("text", Cell::label(it))]),
        );
        messages::print(|output| machine::write_json(output, objects))
    }
}

fn amount(saving: Sum, whole: i64) -> String {
    format!("{} ({})", text::duration(saving), text::share(saving, whole.into()))
}

fn pays(change: &Change) -> bool {
    change.saving * LEAST_PART >= change.whole && change.failed < change.tried
}

/// `<iostream> leaves a.h:3 and b.h:4, for <iosfwd>; 2 files that relied on it get <iostream>`.
fn edit(Edit { removed, added, .. }: &Edit) -> String {
    let mut places = Vec::from_iter(removed.iter().take(2).map(|&it| includes::place(it)));
    places.extend((removed.len() > 2).then(|| format!("{} more", removed.len() - 2)));
    let (inside, outside): (Vec<_>, Vec<_>) = added.iter().partition(|it| it.file == it.cause.file);
    let operands = |all: &[&crate::trial::Addition]| {
        Vec::from_iter(BTreeSet::from_iter(all.iter().map(|it| &*it.operand))).join(" or ")
    };
    let mut text =
        format!("{} leaves {}", includes::short_name(removed[0].header), places.join(", "));
    if !inside.is_empty() {
        text += &format!(", for {}", operands(&inside));
    }
    if !outside.is_empty() {
        let files =
            counted(BTreeSet::from_iter(outside.iter().map(|it| it.file)).len(), "file", "files");
        text += &format!("; {} goes into {files}", operands(&outside));
    }
    text
}

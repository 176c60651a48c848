//! A summary in words, and then as a document or as JSON.

mod advice;
mod commands;
mod json;
mod programs;
pub mod schedule;
mod sentences;

use self::advice::Advice;
pub use self::advice::FOR_CCACHE;
pub use self::commands::Commands;
pub use self::json::print as print_json;
use super::amounts::{direction, percent};
use super::blocks::{Block, Entry, Ranking};
use super::text::{self, counted};
use super::why::{linked, words};
use super::{depth, includes};
use crate::names::key;
use crate::questions::advice::Survey;
use crate::questions::summary::{Aside, Row, Section, Summary};
use crate::read::measures::WORK;

/// How many decisions explain a change in size, if there are more than one beyond that.
const DECISIONS: usize = 2;

/// A summary's findings, each beside its words.
pub struct Worded<'a> {
    pub summary: &'a Summary<'a>,
    pub title: String,
    /// How the compilers and options of two builds differ. It is shown before any figure.
    pub setting: Vec<String>,
    pub warnings: Vec<String>,
    pub programs: Vec<String>,
    pub figures: Vec<String>,
    pub context: Vec<String>,
    pub rankings: Vec<Ranking>,
    pub advice: Vec<Advice>,
    /// How to read the figures, and how to record those that are lacking.
    pub notes: Vec<String>,
}

impl<'a> Worded<'a> {
    /// `source` names the build, or both.
    pub fn new(summary: &'a Summary, source: &str, commands: &Commands) -> Self {
        Self {
            summary,
            title: format!("{source}: {}", sentences::extent(&summary.extent)),
            setting: Vec::new(),
            warnings: Vec::new(),
            programs: programs::sentences(&summary.programs, commands),
            figures: summary.figures.iter().map(sentences::figure).collect(),
            context: (summary.context.iter().map(sentences::context))
                .chain(summary.schedule.iter().flat_map(schedule::sentences))
                .collect(),
            rankings: summary.sections.iter().map(|section| ranking(section, commands)).collect(),
            advice: Vec::new(),
            notes: sentences::notes(summary, commands),
        }
    }

    /// Unless it is to be `in_full`, only as much as fits the screen.
    pub fn add_advice(&mut self, survey: &Survey, in_full: bool) {
        let (advice, hint) = advice::describe(survey, self.summary.extent.units, in_full);
        self.advice = advice;
        self.notes.extend(hint);
    }

    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = vec![
            Block::Title(self.title.clone()),
            Block::Verbatim(self.setting.clone()),
            Block::Warnings(self.warnings.clone()),
            Block::Points([&self.programs[..], &self.figures, &self.context].concat()),
            Block::Gap,
            Block::Rankings(self.rankings.clone()),
            Block::Gap,
        ];
        for Advice { title, steps, .. } in &self.advice {
            blocks.push(Block::Heading(title.clone()));
            blocks.extend(
                steps
                    .iter()
                    .map(|it| Block::Step { text: it.text.clone(), code: it.lines.clone() }),
            );
        }
        blocks.extend([Block::Gap, Block::Verbatim(self.notes.clone())]);
        blocks
    }
}

fn ranking(section: &Section, commands: &Commands) -> Ranking {
    let is_change = section.rows.iter().any(|row| row.value.shift.is_some());
    let is_work = section.topic.measure == WORK;
    let [alone, compared] = match section.topic.id {
        "unfinished" => ["Compiles that did not finish"; 2],
        "phases" if is_work => ["Where the work went", "Work by phase"],
        "units" if is_work => ["Costliest units", "Work by unit"],
        "headers" if is_work => ["Costliest headers", "Work by header"],
        "templates" if is_work => ["Costliest templates", "Work by template"],
        "functions" if is_work => ["Costliest functions", "Work by function"],
        "phases" => ["Where the time went", "Time by phase"],
        "units" => ["Slowest units", "Time by unit"],
        "memory" => ["Hungriest units", "Memory by unit"],
        "headers" => ["Costliest headers", "Time by header"],
        "templates" => ["Costliest templates", "Time by template"],
        "functions" => ["Costliest functions", "Time by function"],
        "includes" => ["Lines that cost most"; 2],
        "new_includes" => ["New #include lines"; 2],
        "removed_includes" => ["Removed #include lines"; 2],
        "rebuild" => ["Costliest to touch"; 2],
        "passes" => ["Slowest passes", "Time by pass"],
        "image" => ["Largest in the image", "Image by function"],
        "linked" => ["Newly linked"; 2],
        "depth" => ["Deepest stacks", "Depth of stack"],
        "entries" => ["Stacks of entry points"; 2],
        "sections" => ["Size by section"; 2],
        "size" => ["Largest functions and data", "Size by function"],
        "stack" => ["Largest stack frames", "Stack by function"],
        _ => ["Highest counters", "Counters"],
    };
    let names = key::list(&section.keys).replace(',', ", ").leak();
    Ranking {
        title: if is_change { compared } else { alone },
        command: commands.listing(section),
        headings: if is_change { [names, "change", "percent"] } else { [names, "value", "share"] },
        entries: section.rows.iter().map(|row| entry(section, row, commands)).collect(),
    }
}

fn entry(Section { amounts, .. }: &Section, row: &Row, commands: &Commands) -> Entry {
    let shift = row.value.shift.map(|(shift, _)| shift);
    let (repeats, asides): (Vec<_>, Vec<_>) =
        row.asides.iter().partition(|it| matches!(it, Aside::Repeated { .. }));
    let mut notes: Vec<_> = asides.into_iter().map(aside).collect();
    notes.extend(
        row.value
            .error
            .filter(|_| row.is_in_doubt)
            .map(|error| format!("±{}", amounts.text(error))),
    );
    notes.extend(repeats.into_iter().map(aside));
    notes.extend(
        shift
            .filter(|it| it.delta() != 0)
            .and_then(|it| it.values.both())
            .map(|sums| format!("now {}", amounts.brief(sums.new))),
    );
    notes.extend(row.value.flags.iter().map(|flag| flag.name().replace('_', " ")));

    let function = row.labels.first().copied().unwrap_or_default();
    let mut reasons: Vec<_> =
        row.decisions.iter().map(|it| words::change_line(it, Some(function.as_str()))).collect();
    if reasons.len() > DECISIONS + 1 {
        let more = reasons.split_off(DECISIONS).len();
        reasons.push(format!("and {more} more: {}", commands.why(function)));
    }
    reasons.extend(
        (!row.path.is_empty()).then(|| depth::short_path(row.path)).filter(|it| it.contains(" → ")),
    );
    reasons.extend(
        (row.lines.len() > 1)
            .then(|| format!("together with {}", includes::lines(&row.lines[1..]))),
    );
    reasons.extend(row.last_seen.map(|doing| format!("last seen: {doing}")));
    let labels = row.labels.iter().filter(|label| !label.is_empty()).map(|label| label.as_str());
    Entry {
        name: row
            .lines
            .first()
            .map_or_else(|| Vec::from_iter(labels).join(": "), |&it| includes::line(it)),
        amount: match shift.map(|shift| shift.delta()) {
            Some(0) => amounts.rounded(row.value.sum),
            Some(delta) => format!("{} {}", direction(delta).0, amounts.rounded(delta.abs())),
            None => amounts.rounded(row.value.sum),
        },
        share: shift
            .filter(|it| it.delta() != 0)
            .map(percent)
            .or(row.whole.map(|whole| text::share(row.value.sum, whole)))
            .unwrap_or_default(),
        note: notes.join(", "),
        reasons,
    }
}

fn aside(aside: &Aside) -> String {
    match *aside {
        Aside::Link => "link".into(),
        Aside::Sections(ref sections) => Vec::from_iter(sections.iter().copied()).join(" and "),
        Aside::SumOverUnits(units) => format!("sum over {units} units"),
        Aside::LargestIn(unit) => format!("the one in {unit}"),
        Aside::Compiled { times, is_unit } => {
            format!("{}compiled {times} times", if is_unit { "" } else { "unit " })
        }
        Aside::Repeated { times, in_compiles: true } => {
            format!("in {}", counted(times, "compile", "compiles"))
        }
        Aside::Repeated { times, in_compiles: false } => {
            format!("in {}", counted(times, "unit", "units"))
        }
        Aside::Arrived(hold, 0) => linked::hold(hold),
        Aside::Arrived(hold, others) => format!(
            "{}, with {}",
            linked::hold(hold),
            counted(others, "other symbol", "other symbols")
        ),
        Aside::Headroom { stack, left: left @ 0.. } => {
            format!("{} of {} to spare", text::grouped(left), text::grouped(stack))
        }
        Aside::Headroom { stack, left } => {
            format!("overflows its {} by {}", text::grouped(stack), text::grouped(-left))
        }
        Aside::Changed { times, commits } => includes::changes(times, commits),
        Aside::HadMemory(peak) => format!("had {}", text::mebibytes(peak)),
    }
}

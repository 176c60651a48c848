//! The sentences around a summary's rows: its totals, what they cover, and how to read them.

use super::commands::Commands;
use crate::document::amounts::percent;
use crate::document::text::{self, counted};
use crate::document::{caveats, diff};
use crate::questions::summary::topics::LINES;
use crate::questions::summary::{Context, Extent, Figure, Note, Summary};
use crate::read::measures::{CPU, MEMORY, NANOSECONDS, SIZE, STACK, WORK};

/// `32 units, compiled by GCC 12.2.0`.
pub fn extent(extent: &Extent) -> String {
    let units = counted(extent.units, "unit", "units");
    let compilers = extent
        .compilers
        .iter()
        .map(|[name, version]| format!("{name} {version}").trim_end().to_owned());
    let compilers = text::brief(&Vec::from_iter(compilers).join(" and "));
    let finished = match extent.repeated_compiles {
        _ if extent.units == 0 && extent.files > 0 => counted(extent.files, "file", "files"),
        _ if compilers.is_empty() => units,
        Some(compiles) => {
            format!("{units}, in {} by {compilers}", counted(compiles, "compile", "compiles"))
        }
        None => format!("{units}, compiled by {compilers}"),
    };
    match extent.missing {
        0 => finished,
        missing => format!("{finished}, and {missing} missing"),
    }
}

pub fn figure(Figure { amounts, value, is_outranked, cached }: &Figure) -> String {
    let subject = match amounts.measure {
        SIZE => "Size",
        STACK => "Largest stack frame",
        CPU => "Time",
        WORK => "Work",
        MEMORY => "Peak memory",
        _ => "Time in passes",
    };
    let is_of_objects = amounts.measure == SIZE
        && amounts.about.iter().any(|it| it.as_str().ends_with("before linking"));
    let subject =
        if is_of_objects && value.shift.is_some() { "Size before linking" } else { subject };
    let amount = amounts.phrase(value.sum);
    let rest = match (value.shift, amounts.about.first()) {
        (Some((shift, _)), _) if shift.delta() == 0 => format!("{amount}, as before"),
        (Some((shift, _)), _) if *is_outranked => {
            format!(
                "{}, which also moves with the machine and its load; go by work",
                amounts.span(shift)
            )
        }
        (Some((shift, true)), _) => format!("{} ({})", amounts.span(shift), percent(shift)),
        (Some((shift, false)), _) => format!("{}, which is within the noise", amounts.span(shift)),
        (None, None) => amount,
        // The amount has just named the unit that these words start with.
        (None, Some(about)) => match about.as_str().strip_prefix(&format!("the {} ", amounts.unit))
        {
            Some(of_what) => format!("{amount} {of_what}"),
            None => format!("{amount} ({about})"),
        },
    };
    let cached =
        if *cached > 0 { format!("; {}", caveats::cached(*cached)) } else { String::new() };
    format!("{subject}: {rest}{cached}.")
}

pub fn context(context: &Context) -> String {
    match *context {
        Context::WholeCommand { elapsed, cpu, probes, others } => {
            let others = text::share(others, cpu);
            let rest = match probes {
                0 => format!("Other programs, such as make, took {others}"),
                _ => format!("Probes took {}, other programs {others}", text::share(probes, cpu)),
            };
            let [elapsed, cpu] = [elapsed, cpu].map(text::duration);
            format!("Whole command: {elapsed} on the clock, {cpu} of CPU. {rest}.")
        }
        Context::ZeroedData(ref amounts, bytes) => {
            format!(
                "Of the size, {} are zeroed data (bss), which takes no room in a file.",
                amounts.phrase(bytes)
            )
        }
    }
}

pub fn notes(summary: &Summary, commands: &Commands) -> Vec<String> {
    let rows = || summary.sections.iter().flat_map(|section| &section.rows);
    let legend = [
        (
            rows().any(|row| row.value.inclusive_units.is_some()),
            "Headers and templates include all inside them.",
        ),
        (rows().any(|row| row.is_in_doubt), "± is the sampling error, 19 times in 20."),
    ];
    let legend = Vec::from_iter(legend.into_iter().filter(|it| it.0).map(|it| it.1)).join(" ");
    let is_real = |figure: &Figure| {
        figure.amounts.unit == NANOSECONDS && matches!(figure.value.shift, Some((_, true)))
    };
    let mut timed = summary.sections.iter().filter(|section| section.amounts.unit == NANOSECONDS);
    let compares_times =
        timed.any(|it| it.rows[0].value.shift.is_some()) || summary.figures.iter().any(is_real);
    let load = "Times also move with the machine and its load, which no error here allows for.";

    let (verdicts, others): (Vec<_>, Vec<_>) = summary
        .notes
        .iter()
        .partition(|note| matches!(note, Note::NothingDiffers | Note::SpreadOut));
    let mut lines: Vec<_> = verdicts.into_iter().map(|it| note(it, commands)).collect();
    lines.extend([legend, if compares_times { load } else { "" }.into()]);
    let has_lines = summary.sections.iter().any(|it| it.topic == LINES);
    lines.extend(
        has_lines.then(|| "For a patch of the lines that can go: dropstat try --help".into()),
    );
    lines.extend(others.into_iter().map(|it| note(it, commands)));
    lines.retain(|line| !line.is_empty());
    lines
}

fn note(note: &Note, commands: &Commands) -> String {
    match note {
        Note::NothingDiffers => "Nothing differs by more than noise.".into(),
        Note::SpreadOut => "The change is spread over many rows, and no one of them stands out.".into(),
        Note::Renamed(names) => diff::renames(names).unwrap_or_default(),
        Note::Incomparable(meters) => format!("This goes by time, since {}.", caveats::mismatch(*meters)),
        Note::Probes(probes) => {
            format!("Left out: {} of the configure step. See {}", counted(*probes, "probe", "probes"), commands.of_probes())
        }
        Note::HasSamples => {
            format!("There are complexity samples. For how their cost grows: {}", commands.unfiltered().spell("fit", &[]))
        }
        Note::Lacks { lack, measures, sources } => format!("No {} in {}: {lack}.", either(measures), either(sources)),
        Note::NoRemarks => {
            "For the decisions behind a change in size, record both builds with `dropstat run --remarks`.".into()
        }
    }
}

/// `a, b or c`.
fn either(names: &[impl AsRef<str>]) -> String {
    match &names.iter().map(AsRef::as_ref).collect::<Vec<_>>()[..] {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        one => one.concat(),
    }
}

//! Prints verdicts the way a compiler prints diagnostics.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use foldhash::HashSet;

use super::sources::Sources;
use super::words;
use crate::document::text::{self, printable};
use crate::names::name::Name;
use crate::questions::remarks::{Change, NO_BODY, Remark, Turn, hints};
use crate::questions::why::Section;

const PLACES_NAMED: usize = 8;

pub struct Listing<'a> {
    output: &'a mut dyn Write,
    /// What stands beside a function's name.
    figures: &'a dyn Fn(Name) -> String,
    has_colour: bool,
    /// Each hint is given once.
    hinted: HashSet<&'static str>,
}

impl<'a> Listing<'a> {
    pub fn new(output: &'a mut dyn Write, figures: &'a dyn Fn(Name) -> String) -> Self {
        let has_colour =
            anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        Self { output, figures, has_colour, hinted: HashSet::default() }
    }

    /// With `is_brief`, the calls that have no body to inline share one line.
    pub fn verdicts(
        &mut self,
        sections: &[Section<&Remark>],
        sources: &mut Sources,
        is_brief: bool,
    ) -> io::Result<()> {
        for (index, section) in sections.iter().enumerate() {
            self.heading(section, index)?;
            let is_foreign = |it: &Remark| it.source != section.function;
            let (bodiless, mut listed): (Vec<_>, Vec<_>) = section
                .entries
                .iter()
                .copied()
                .partition(|it| is_brief && it.reason.as_str() == NO_BODY);
            let (callers, callees): (Vec<_>, Vec<_>) = bodiless
                .into_iter()
                .partition(|it| is_foreign(it) && it.target() == section.function);
            // Inlined code follows the call that brought it, and other functions come last.
            listed.sort_by_key(|it| {
                if is_foreign(it) { (u32::MAX, true) } else { (own_line(it), it.via != 0) }
            });
            for same in
                listed.chunk_by(|a, b| (a.file, a.line, a.column) == (b.file, b.line, b.column))
            {
                self.site(same, section.function, sources)?;
            }
            self.bodiless_calls(&callees)?;
            self.distant_callers(&callers)?;
            if section.entries.is_empty() {
                writeln!(self.output, "  The compiler made no decision on a loop or call in it.")?;
            }
        }
        Ok(())
    }

    pub fn changes(&mut self, sections: &[Section<Change>]) -> io::Result<()> {
        for (index, section) in sections.iter().enumerate() {
            self.heading(section, index)?;
            for change in &section.entries {
                let line = words::change_line(change, Some(section.function.as_str()));
                writeln!(self.output, "  {}", printable(&line))?;
                if change.turn == Turn::Lost {
                    self.hint(change.latest(), "    ")?;
                }
            }
            if section.entries.is_empty() {
                writeln!(self.output, "  No decision on a loop or call changed.")?;
            }
        }
        Ok(())
    }

    fn heading<T>(&mut self, section: &Section<T>, index: usize) -> io::Result<()> {
        let name =
            Some(section.function.as_str()).filter(|it| !it.is_empty()).unwrap_or("(no function)");
        let (bold, name) = (self.style(Style::new().bold()), printable(name));
        let line = format!("{bold}{name}{bold:#}  {}", (self.figures)(section.function));
        writeln!(self.output, "{}{}", if index == 0 { "" } else { "\n" }, line.trim_end())
    }

    fn site(&mut self, remarks: &[&Remark], under: Name, sources: &mut Sources) -> io::Result<()> {
        for remark in remarks {
            let (label, colour) = match remark.is_done {
                true => ("optimized", AnsiColor::Green),
                false => ("missed", AnsiColor::Magenta),
            };
            let style = self.style(colour.on_default().bold());
            let column =
                if remark.column == 0 { String::new() } else { format!(":{}", remark.column) };
            let place = words::place(remark) + &column;
            let verdict = words::verdict(remark) + &words::copy(remark, Some(under.as_str()));
            writeln!(
                self.output,
                "{}: {style}{label}:{style:#} {}",
                printable(&place),
                printable(&verdict)
            )?;
        }
        if let Some(snippet) = sources.snippet(remarks[0]) {
            writeln!(self.output, "{:>5} | {}", remarks[0].line, snippet.text)?;
            if let Some(caret) = snippet.caret {
                let margin = remarks[0].line.to_string().len().max(5);
                writeln!(self.output, "{:margin$} | {:caret$}^", "", "")?;
            }
        }
        remarks.iter().try_for_each(|remark| self.hint(remark, "      = "))
    }

    fn bodiless_calls(&mut self, calls: &[&Remark]) -> io::Result<()> {
        let mut lines = BTreeMap::<_, Vec<_>>::new();
        for call in calls {
            let line = own_line(call);
            lines.entry(call.target()).or_default().extend((line != 0).then_some(line));
        }
        let describe = |(callee, mut lines): (Name, Vec<u32>)| {
            lines.sort_unstable();
            lines.dedup();
            let lines = Vec::from_iter(lines.iter().map(u32::to_string)).join(", ");
            format!("{} ({lines})", text::brief(callee.as_str())).replace(" ()", "")
        };
        let Some(first) = calls.first() else { return Ok(()) };
        let list = Vec::from_iter(lines.into_iter().map(describe)).join(", ");
        writeln!(self.output, "Not inlined, {NO_BODY}, by line: {}", printable(&list))?;
        self.hint(first, "      = ")
    }

    fn distant_callers(&mut self, calls: &[&Remark]) -> io::Result<()> {
        let Some(first) = calls.first() else { return Ok(()) };
        let mut places: Vec<_> = calls.iter().map(|call| words::place(call)).collect();
        places.dedup();
        let places = text::first_few(places.into_iter(), PLACES_NAMED);
        writeln!(
            self.output,
            "Not inlined where its body is not available: {}",
            printable(&places.join(", "))
        )?;
        self.hint(first, "      = ")
    }

    fn hint(&mut self, remark: &Remark, margin: &str) -> io::Result<()> {
        let style = self.style(AnsiColor::Cyan.on_default().bold());
        match hints::hint(remark).filter(|hint| self.hinted.insert(hint)) {
            Some(hint) => writeln!(self.output, "{margin}{style}hint:{style:#} {hint}"),
            None => Ok(()),
        }
    }

    fn style(&self, style: Style) -> Style {
        if self.has_colour { style } else { Style::new() }
    }
}

/// The line of the function that holds the remark.
fn own_line(remark: &Remark) -> u32 {
    if remark.via == 0 { remark.line } else { remark.via }
}

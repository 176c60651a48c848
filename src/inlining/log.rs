//! OMR's `#IDT` and `#Proposal` text. It prints every integer as a signed 32-bit one.

use std::io::{self, Write};

use super::{Node, Proposal, ROOT, Tree};

/// Which of OMR's logs to imitate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogStyle {
    /// Each line starts with `#BenefitInliner: `.
    Verbose,
    /// No prefix, and an empty line after a proposal.
    Trace,
}

/// Hands each line to the output in one piece.
struct Lines<W> {
    output: W,
    style: LogStyle,
    line: Vec<u8>,
}

impl<W: Write> Lines<W> {
    fn new(output: W, style: LogStyle) -> Self {
        Self { output, style, line: Vec::new() }
    }

    fn put(&mut self, text: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<()> {
        self.line.clear();
        if self.style == LogStyle::Verbose {
            self.line.extend(b"#BenefitInliner: ");
        }
        text(&mut self.line)?;
        self.line.push(b'\n');
        self.output.write_all(&self.line)
    }
}

fn write_call_site(line: &mut Vec<u8>, node: &Node) -> io::Result<()> {
    write!(line, " @{} -> bcsz={} ", node.call().bytecode_index as i32, node.cost() as i32)
}

fn write_worth(line: &mut Vec<u8>, node: &Node) -> io::Result<()> {
    let (benefit, cost, budget) = (node.benefit(), node.cost() as i32, node.budget() as i32);
    write!(line, ", benefit = {benefit:.6}, cost = {cost}, budget = {budget}")
}

impl Tree {
    /// Writes the `#IDT` lines, one `write_all` for each.
    ///
    /// ```
    /// # use dropstat::inlining::{LogStyle, Tree};
    /// let mut log = Vec::new();
    /// Tree::new("main", 240).write_log(LogStyle::Trace, &mut log)?;
    /// assert_eq!(log, b"#IDT: 0 candidate methods inlinable into main with a budget 240\n");
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn write_log(&self, style: LogStyle, output: impl Write) -> io::Result<()> {
        let mut lines = Lines::new(output, style);
        lines.put(|line| {
            write!(line, "#IDT: {} candidate methods inlinable into ", self.nodes().len() - 1)?;
            line.extend(self.root().name());
            write!(line, " with a budget {}", self.root().budget() as i32)
        })?;
        self.candidates_breadth_first().try_for_each(|node| {
            lines.put(|line| {
                let parent = node.parent().unwrap_or(ROOT);
                write!(line, "#IDT: #{}: #{parent} inlinable", node.index())?;
                write_call_site(line, node)?;
                line.extend([node.name(), b" target ", node.name()].into_iter().flatten());
                write!(line, ", static benefit = {}", node.static_benefit() as i32)?;
                write_worth(line, node)?;
                write!(line, ", callratio = {:.6}", f64::from(node.call().ratio))?;
                write!(line, ", rootcallratio = {:.6}", node.root_call_ratio())
            })
        })
    }
}

impl Proposal {
    /// Writes the `#Proposal` lines, one `write_all` for each. `tree` is the one it was made from.
    pub fn write_log(&self, tree: &Tree, style: LogStyle, output: impl Write) -> io::Result<()> {
        let mut lines = Lines::new(output, style);
        // OMR takes one off for the root, whether or not the set holds it.
        let Some(methods) = self.indices().len().checked_sub(1) else {
            return lines.put(|line| write!(line, "Inlining Proposal is NULL"));
        };
        lines.put(|line| {
            write!(line, "#Proposal: {methods} methods inlined into ")?;
            line.extend(tree.root().name());
            write!(line, ", cost: {}", self.cost() as i32)
        })?;
        for node in tree.candidates_breadth_first() {
            lines.put(|line| {
                let parent = node.parent().unwrap_or(ROOT);
                let verdict = if self.contains(node.index()) { "INLINED" } else { "NOT inlined" };
                write!(line, "#Proposal: #{} : #{parent} {verdict}", node.index())?;
                write_call_site(line, node)?;
                line.extend(b"target ".iter().chain(node.name()));
                write_worth(line, node)
            })?;
        }
        if style == LogStyle::Trace { lines.put(|_| Ok(())) } else { Ok(()) }
    }
}

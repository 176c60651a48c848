//! Sends a document, or rows, to standard output in the format that was asked for.

use std::io::{self, Write};

use anstream::AutoStream;
use clap::ValueEnum;

use super::blocks::Block;
use super::table::{Cell, Column};
use super::{machine, markdown, messages, terminal};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
    Sarif,
}

impl Format {
    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Table | Self::Markdown)
    }

    /// How many rows to print, given `--top`.
    pub fn row_limit(self, top: Option<usize>) -> usize {
        match top {
            None if self.is_for_people() => 30,
            None | Some(0) => usize::MAX,
            Some(top) => top,
        }
    }

    /// For a terminal, unless the format is Markdown.
    pub fn print(self, blocks: Vec<Block>) -> anyhow::Result<()> {
        if self == Self::Markdown {
            return messages::print(|output| {
                output.write_all(markdown::document(&blocks).as_bytes())
            });
        }
        let mut styled = AutoStream::new(Vec::new(), AutoStream::choice(&io::stdout()));
        terminal::lines(blocks).iter().try_for_each(|line| writeln!(styled, "{line}"))?;
        messages::print(|output| output.write_all(&styled.into_inner()))
    }

    /// Each row has one cell for each column. Those for programs are streamed.
    pub(super) fn print_rows(
        self,
        columns: &[Column],
        mut rows: impl Iterator<Item = Vec<Cell>>,
    ) -> anyhow::Result<()> {
        match self {
            Self::Table | Self::Markdown => {
                self.print(vec![Block::Table(columns.into(), rows.collect())])
            }
            Self::Csv => messages::print(|output| machine::write_csv(output, columns, &mut rows)),
            Self::Json | Self::Sarif => {
                let names = || columns.iter().map(|column| column.name);
                messages::print(|output| {
                    machine::write_json(output, rows.map(|row| names().zip(row)))
                })
            }
        }
    }
}

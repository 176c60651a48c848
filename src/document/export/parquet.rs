//! Writes one Parquet file, a group of rows at a time.

use std::fs::File;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parquet::basic::{Compression, GzipLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;

use crate::names::label::{Content, Label};
use crate::names::name::Name;
use crate::query::columns::{Cell, Heading, Type};

const ROWS_A_GROUP: usize = 1 << 16;
const FAST_LEVEL: u32 = 2;

pub struct TableWriter {
    file: SerializedFileWriter<File>,
    types: Vec<Type>,
    /// The rows that are not yet written, one after another.
    cells: Vec<Cell>,
}

impl TableWriter {
    pub fn new(file: File, headings: &[Heading], about: &[(&str, &str)]) -> Result<Self> {
        let pair = |&(key, value): &(&str, &str)| KeyValue::new(key.into(), value.to_owned());
        let properties = WriterProperties::builder()
            // Spark needs no native library for this one, and the command has the crate already.
            .set_compression(Compression::GZIP(GzipLevel::try_new(FAST_LEVEL)?))
            // An index of the pages would be held in memory until the end.
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_key_value_metadata(Some(about.iter().map(pair).collect()))
            .build();
        let schema = Arc::new(parse_message_type(&schema(headings))?);
        let file = SerializedFileWriter::new(file, schema, Arc::new(properties))?;
        Ok(Self { file, types: headings.iter().map(|it| it.1).collect(), cells: Vec::new() })
    }

    pub fn add(&mut self, row: impl Iterator<Item = Cell>) -> Result<()> {
        self.cells.extend(row);
        if self.cells.len() == ROWS_A_GROUP * self.types.len() {
            self.write_group()
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self) -> Result<()> {
        if !self.cells.is_empty() {
            self.write_group()?;
        }
        Ok(self.file.into_inner()?.sync_data()?)
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (place, &of) in self.types.iter().enumerate() {
            let mut column = group.next_column()?.expect("the schema has a column for each type");
            let cells = self.cells[place..].iter().step_by(self.types.len()).copied();
            let mut texts = HashMap::<Name, ByteArray>::default();
            let mut text = |name: Name| {
                let create = || name.as_str().as_bytes().to_vec().into();
                texts.entry(name).or_insert_with(create).clone()
            };
            match of {
                Type::Text => {
                    let name =
                        |cell| Some(label(cell)).filter(|it| !it.is_empty()).map(Label::name);
                    write::<ByteArrayType>(&mut column, cells.map(|it| name(it).map(&mut text)))?;
                }
                Type::Integer | Type::Moment => {
                    write::<Int64Type>(&mut column, cells.map(integer))?
                }
                Type::Flag => write::<BoolType>(&mut column, cells.map(flag))?,
                Type::Real => write::<DoubleType>(&mut column, cells.map(real))?,
                Type::List => {
                    for cell in cells {
                        write_list(&mut column, label(cell).frames().into_iter().map(&mut text))?;
                    }
                }
            }
            column.close()?;
        }
        group.close()?;
        self.cells.clear();
        Ok(())
    }
}

fn schema(headings: &[Heading]) -> String {
    let mut taken = HashSet::default();
    let field = |&(name, of): &Heading| {
        // Files name their own keys and facts, and SQL does not tell cases apart.
        let mut name = String::from(name);
        while name.is_empty() || !taken.insert(name.to_lowercase()) {
            name.push('_');
        }
        match of {
            Type::Text => format!("optional binary {name} (STRING);"),
            Type::Integer => format!("optional int64 {name};"),
            Type::Flag => format!("optional boolean {name};"),
            Type::Real => format!("optional double {name};"),
            Type::Moment => format!("optional int64 {name} (TIMESTAMP(MICROS,true));"),
            Type::List => format!(
                "required group {name} (LIST) {{ repeated group list {{ required binary element (STRING); }} }}"
            ),
        }
    };
    format!("message dropstat {{ {} }}", headings.iter().map(field).collect::<String>())
}

fn write<T: DataType>(
    column: &mut SerializedColumnWriter,
    values: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut are_present = Vec::new();
    let values = values.inspect(|value| are_present.push(i16::from(value.is_some())));
    let values: Vec<_> = values.flatten().collect();
    column.typed::<T>().write_batch(&values, Some(&are_present), None).map(drop)
}

fn write_list(
    column: &mut SerializedColumnWriter,
    items: impl Iterator<Item = ByteArray>,
) -> Result<()> {
    let items: Vec<_> = items.collect();
    // An empty list takes one place too.
    let are_present = vec![i16::from(!items.is_empty()); items.len().max(1)];
    let mut continue_list = vec![1; are_present.len()];
    continue_list[0] = 0;
    let column = column.typed::<ByteArrayType>();
    column.write_batch(&items, Some(&are_present), Some(&continue_list)).map(drop)
}

fn label(cell: Cell) -> Label {
    if let Cell::Label(label) = cell { label } else { Label::default() }
}

fn integer(cell: Cell) -> Option<i64> {
    if let Cell::Integer(number) = cell { Some(number) } else { label(cell).number() }
}

fn flag(cell: Cell) -> Option<bool> {
    if let Content::Flag(is_set) = label(cell).content() { Some(is_set) } else { None }
}

fn real(cell: Cell) -> Option<f64> {
    if let Cell::Real(number) = cell { Some(number) } else { None }
}

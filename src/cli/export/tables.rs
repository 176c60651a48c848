//! The folder of Parquet tables, which many builds share: `OUT/TABLE/PACKAGE-BUILD-HASH.parquet`.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, anyhow, ensure};
use chrono::{DateTime, SecondsFormat, Utc};
use dropstat::record::{Combine, fact};

use super::Job;
use super::draft::{self, Draft, cannot_write};
use super::parquet::TableWriter;
use crate::cli::options;
use crate::document::{messages, text};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::query::export::columns::{Cell, CompileColumns, Heading, MeasureColumns, Type};
use crate::query::totals::{self, Table};
use crate::read::inventory::{Inventory, Process};

const COMPILES: &str = "compiles";
/// What every table starts with.
const SHARED: [Heading; 3] =
    [("package", Type::Text), ("build", Type::Text), ("compile", Type::Integer)];
/// How much of each label a file's name shows.
const SHOWN_BYTES: usize = 80;

struct Labels {
    package: String,
    build: String,
}

/// One table of one export.
struct Part {
    path: PathBuf,
    draft: Draft,
    writer: Mutex<TableWriter>,
}

pub fn export(job: &Job) -> anyhow::Result<()> {
    let (folder, inventory) = (&job.arguments.output, &job.reading.inventory);
    ensure!(!draft::is_standard_output(folder), "Parquet is a folder of tables; name one after -o");
    job.require_measures()?;
    (0..job.measures.len()).try_for_each(|place| job.reading.require_no_copies(place, &[]))?;
    let labels = Labels {
        package: job.arguments.package.clone().unwrap_or_else(|| usual_package(inventory)),
        build: job.arguments.build.clone().unwrap_or_else(|| usual_build(inventory)),
    };
    let (file_name, filters) = (labels.file_name(), options::spell(&job.filter).join(" "));
    let begin = |table: &str, headings: &[Heading], about: &[(&str, &str)]| {
        let about = [about, &[("filters", filters.as_str())]].concat();
        Part::begin(job, folder.join(table).join(&file_name), headings, &about)
    };

    let compile_columns = CompileColumns::new(inventory);
    let compiles = begin(COMPILES, &compile_columns.headings(), &[])?;
    let mut measures = Vec::new();
    for declared in &job.reading.totals {
        let Some((first, columns)) = declared.declaration().zip(MeasureColumns::new(declared))
        else {
            continue;
        };
        let combine = match first.combine {
            Combine::Maximum => "maximum",
            Combine::Once => "once",
            _ => "sum",
        };
        let table = format!("{}{}", first.name, if first.name == COMPILES { "_" } else { "" });
        let about = [("about", first.about.as_str()), ("combine", combine)];
        measures.push((begin(&table, &columns.headings, &about)?, columns));
    }

    let [package, build] =
        [&labels.package, &labels.build].map(|label| Cell::from(Name::new(label.as_bytes())));
    let add = |compile: Cell, process: &Process, tables: &[Table]| -> anyhow::Result<()> {
        let start = [package, build, compile];
        if process.is_admitted {
            compiles.add(&start, &compile_columns.cells(process))?;
        }
        for ((part, columns), table) in measures.iter().zip(tables) {
            let too_large = |sum| anyhow!("a {} of {sum} is beyond 64 bits", columns.query.measure);
            part.add(&start, &columns.cells(table).map_err(too_large)?)?;
        }
        Ok(())
    };
    let queries: Vec<_> = measures.iter().map(|it| it.1.query.clone()).collect();
    let failure = OnceLock::new();
    job.read(|input| {
        let inventory = totals::read_apart(input, &queries, |file, process, tables| {
            if failure.get().is_none()
                && let Err(error) = add(Cell::Integer(file as i64), process, &tables)
            {
                failure.get_or_init(|| error);
            }
        });
        ((), inventory)
    })?;
    failure.into_inner().map_or(Ok(()), Err)?;
    // These left no more than an empty file.
    for process in inventory.missing().filter(|process| process.fact(fact::MISSING).is_none()) {
        add(Label::default().into(), process, &[])?;
    }

    let parts: Vec<_> = measures.into_iter().map(|it| it.0).chain([compiles]).collect();
    let paths: Vec<_> = parts.iter().map(|part| part.path.clone()).collect();
    let drafts = parts.into_iter().map(Part::finish).collect::<anyhow::Result<Vec<_>>>()?;
    drafts.into_iter().try_for_each(Draft::complete)?;
    if job.arguments.measure.is_empty() {
        remove_others(folder, &file_name, &paths)?;
    }
    messages::note(format_args!(
        "wrote {} in {} as package '{}', build '{}'",
        text::counted(paths.len(), "table", "tables"),
        text::path(folder),
        labels.package,
        labels.build
    ));
    Ok(())
}

impl Part {
    fn begin(
        job: &Job,
        path: PathBuf,
        headings: &[Heading],
        about: &[(&str, &str)],
    ) -> anyhow::Result<Self> {
        let folder = path.parent().expect("it lies in its table's folder");
        fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
        let (draft, file) = Draft::begin(&path, job.may_replace())?;
        let writer = TableWriter::new(file, &[&SHARED[..], headings].concat(), about);
        Ok(Self { writer: Mutex::new(writer.with_context(|| cannot_write(&path))?), path, draft })
    }

    fn add(&self, start: &[Cell], cells: &[Cell]) -> anyhow::Result<()> {
        self.writer.lock().unwrap().add(start, cells).with_context(|| cannot_write(&self.path))
    }

    fn finish(self) -> anyhow::Result<Draft> {
        self.writer.into_inner().unwrap().finish().with_context(|| cannot_write(&self.path))?;
        Ok(self.draft)
    }
}

/// Removes the tables that an earlier export under the same labels had, and this one has not.
fn remove_others(folder: &Path, file_name: &str, written: &[PathBuf]) -> anyhow::Result<()> {
    for table in fs::read_dir(folder).with_context(|| cannot_write(folder))? {
        let path = table?.path().join(file_name);
        if path.is_file() && !written.contains(&path) {
            fs::remove_file(&path)
                .with_context(|| format!("cannot remove {}", text::path(&path)))?;
        }
    }
    Ok(())
}

impl Labels {
    /// Plain enough for any file system and for Spark. The hash keeps apart the labels that
    /// then look alike.
    fn file_name(&self) -> String {
        let plain = |label: &str| -> String {
            let words = label.split(|it: char| !it.is_ascii_alphanumeric());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            words.join("-").chars().take(SHOWN_BYTES).collect()
        };
        let Self { package, build } = self;
        let hash = crc32fast::hash(format!("{package}\0{build}").as_bytes());
        format!("{}-{}-{hash:08x}.parquet", plain(package), plain(build))
    }
}

/// The name of the source tree, or else of the current folder.
fn usual_package(inventory: &Inventory) -> String {
    let compiles = inventory.compiles().filter(|process| !process.is_probe());
    let root = compiles.filter_map(|process| process.fact(fact::ROOT)).min().map(PathBuf::from);
    let name = |folder: PathBuf| Some(folder.file_name()?.to_string_lossy().into_owned());
    root.and_then(name).or_else(|| name(env::current_dir().ok()?)).unwrap_or("unnamed".into())
}

/// When the build started, or else now. Two builders will not share a nanosecond.
fn usual_build(inventory: &Inventory) -> String {
    let starts = inventory.processes.iter().filter_map(|it| it.fact(fact::START)?.parse().ok());
    let now = || DateTime::<Utc>::from(SystemTime::now());
    let start = starts.min().map_or_else(now, DateTime::from_timestamp_nanos);
    start.to_rfc3339_opts(SecondsFormat::Nanos, true)
}

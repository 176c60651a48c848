//! A linked program with its map, as the measures `image`, `calls` and `retained`.

pub mod beside;
pub mod calls;
mod code;
mod image;
pub mod keepers;
mod layout;
pub mod map;
mod program;
pub mod regions;
pub mod script;
mod sources;
mod unlinked;

use std::cell::LazyCell;
use std::path::Path;

use dropstat::measure::size::Contents;
use dropstat::record::{Record, fact};
use object::ReadRef;

use self::calls::CALLS;
pub use self::image::IMAGE;
use self::image::{Image, PLAIN_IMAGE};
use self::keepers::RETAINED;
use self::layout::Layout;
use self::map::{Map, Region};
use self::program::Program;
use self::sources::{Setting, Sources};
use self::unlinked::Objects;
use super::Interest;
use super::output::Output;

/// The host of a file that holds nothing but these measures.
pub const HOST: &str = "image";

/// What is known of a link besides its output.
pub struct Link<'a> {
    pub program: &'a [u8],
    pub map: Option<&'a Map<'a>>,
    /// Where the map's paths start.
    pub folder: &'a Path,
    pub regions: &'a [Region],
    /// The symbols that the link line names with `-u`.
    pub asked_for: &'a [&'a [u8]],
    pub origin: &'a FindOrigin<'a>,
    pub name_file: &'a dyn Fn(&Path) -> Vec<u8>,
    /// Whether to go on to the debug information and the code.
    pub is_detailed: bool,
    /// In the measure that was last declared. Reading is spared what nobody asks for.
    pub interest: &'a dyn Fn() -> Interest,
}

/// Of an object, by its archive and its own name in the map.
type FindOrigin<'a> = dyn Fn(&[u8], &[u8]) -> Option<Origin> + 'a;

pub struct Origin {
    pub unit: Vec<u8>,
    pub object: Vec<u8>,
}

pub enum Error {
    /// The map is not the program's.
    OfMap(String),
    OfProgram(String),
}

impl Link<'_> {
    pub fn write<'a>(
        &self,
        file: impl ReadRef<'a>,
        contents: &Contents,
        output: &mut Output<impl FnMut(Record)>,
    ) -> Result<(), Error> {
        output.unit(self.program);
        // A link with `-s` leaves no symbols, but its objects have them.
        let objects = self
            .map
            .filter(|_| contents.is_stripped)
            .map(|map| (map, Objects::read(map, self.folder)));
        let named = objects.as_ref().map(|(map, objects)| {
            let mut sections = contents.sections.clone();
            objects.add_symbols(map, &mut sections);
            Contents { sections, ..Contents::default() }
        });
        let layout =
            Layout::new(named.as_ref().unwrap_or(contents), self.map).map_err(Error::OfMap)?;
        self.write_regions(output);
        let image = output.measure(if self.is_detailed { IMAGE } else { PLAIN_IMAGE });
        if (self.interest)() > Interest::Nothing {
            let function_at = |address| {
                let symbols =
                    layout.sections.iter().filter(|it| it.address == 0).flat_map(|it| &it.symbols);
                symbols
                    .take_while(|it| it.address <= address)
                    .find(|it| it.is_code && it.address == address)
                    .map(|it| it.bytes)
            };
            let sources = match (self.interest)() {
                _ if !self.is_detailed => None,
                Interest::Chains => Some(
                    Sources::read(
                        file,
                        &Setting { function_at: &function_at, name_file: self.name_file },
                    )
                    .map_err(Error::OfProgram)?,
                ),
                _ => Some(Sources::default()),
            };
            let placements = &regions::place(layout.sections, self.regions);
            Image { link: self, layout: &layout, placements, sources: sources.as_ref() }
                .write(image, output);
        }
        if self.is_detailed {
            self.write_code(Program::new(file, contents, &layout), output);
        }
        Ok(())
    }

    /// Returns whether a region overflows. `only_then` writes nothing otherwise.
    pub fn write_unlinked(&self, only_then: bool, output: &mut Output<impl FnMut(Record)>) -> bool {
        let Some(map) = self.map else { return false };
        output.unit(self.program);
        let mut contents = Contents { sections: unlinked::sections(map), ..Contents::default() };
        let placements = &regions::place(&contents.sections, self.regions);
        if placements.overflows || !only_then {
            let objects = Objects::read(map, self.folder);
            objects.add_symbols(map, &mut contents.sections);
            if let Ok(layout) = &Layout::new(&contents, self.map) {
                let (image, sources) = (
                    output.measure(if self.is_detailed { IMAGE } else { PLAIN_IMAGE }),
                    Sources::default(),
                );
                self.write_regions(output);
                Image {
                    link: self,
                    layout,
                    placements,
                    sources: self.is_detailed.then_some(&sources),
                }
                .write(image, output);
            }
        }
        placements.overflows
    }

    fn write_regions(&self, output: &mut Output<impl FnMut(Record)>) {
        for Region { name, length, .. } in self.regions {
            output.fact(
                fact::REGION,
                &[self.program, name, length.to_string().as_bytes()].join(&b'\t'),
            );
        }
    }

    fn write_code(
        &self,
        program: Result<Program, String>,
        output: &mut Output<impl FnMut(Record)>,
    ) {
        output.unit(self.program);
        let program = match &program {
            Ok(program) => program,
            Err(why) => {
                return [CALLS.name, calls::DEPTH, RETAINED.name]
                    .into_iter()
                    .for_each(|measure| output.add(Record::Absent { measure, why }));
            }
        };
        let functions = LazyCell::new(|| code::follow(program));
        let calls = output.measure(CALLS);
        if (self.interest)() > Interest::Nothing {
            calls::write(self.program, program, &functions, calls, output);
        }
        let retained = output.measure(RETAINED);
        if (self.interest)() > Interest::Nothing {
            let references = functions.values().flat_map(|it| &it.references).copied();
            keepers::write(self, program, references, retained, output);
        }
    }
}

//! Which build system wrote the commands, so that a change can be given in its own words.

use std::collections::BTreeSet;
use std::path::Path;

use super::project::Project;
use crate::names::name::Name;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum System {
    CMake,
    Meson,
    /// Or anything else that takes options.
    #[default]
    Make,
}

#[derive(Default)]
pub struct Build {
    pub system: System,
    pub has_launcher: bool,
    /// Each unit with the target that it is compiled for, where the system has targets.
    targets: Vec<(Name, String)>,
}

impl Build {
    pub fn of(project: &Project) -> Self {
        let has = |sign: &str| {
            project
                .units
                .iter()
                .take(1)
                .any(|it| it.command.directory.ancestors().any(|it| it.join(sign).exists()))
        };
        let system = [("meson-private", System::Meson), ("CMakeCache.txt", System::CMake)]
            .into_iter()
            .find(|it| has(it.0));
        let target = |object: &Path| {
            object
                .iter()
                .filter_map(|part| part.to_str())
                .find_map(|it| it.strip_suffix(".dir").or(it.strip_suffix(".p")))
                .map(String::from)
        };
        Self {
            system: system.map(|it| it.1).unwrap_or_default(),
            has_launcher: project.units.iter().any(|it| it.command.has_launcher),
            targets: project
                .units
                .iter()
                .filter_map(|it| Some((it.file, target(&it.command.output)?)))
                .collect(),
        }
    }

    /// The targets that have these units, and their other units.
    pub fn targets_of(&self, units: &[Name]) -> (BTreeSet<&str>, BTreeSet<Name>) {
        let units = BTreeSet::from_iter(units);
        let targets = BTreeSet::from_iter(
            self.targets.iter().filter(|it| units.contains(&it.0)).map(|it| &*it.1),
        );
        let others =
            self.targets.iter().filter(|it| targets.contains(&*it.1) && !units.contains(&it.0));
        let others = others.map(|it| it.0).collect();
        (targets, others)
    }
}

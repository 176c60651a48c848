//! What a project's settings say of its calls, where its code does not.

use std::collections::BTreeSet;

use super::{Function, Gap};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::read::Sum;
use crate::read::filter::Pattern;

/// A function's name or a pattern, as it stands in the settings.
#[derive(Clone)]
pub struct Setting {
    pub line: usize,
    pub pattern: Pattern,
}

#[derive(Clone, Default)]
pub struct Assumptions {
    /// The settings' own, for messages.
    pub file: String,
    /// Where a function's calls through pointers can go.
    pub calls: Vec<(Setting, Vec<Setting>)>,
    pub recursion: Vec<(Setting, Sum)>,
    /// The whole frames of functions whose code does not tell.
    pub frames: Vec<(Setting, Sum)>,
    pub never_called: Vec<Setting>,
    pub entries: Vec<Entry>,
}

/// A function that has a stack to itself.
#[derive(Clone)]
pub struct Entry {
    pub function: Setting,
    pub stack: Sum,
    /// What an interrupt or a task switch puts on top of its calls.
    pub context: Sum,
}

impl Setting {
    pub fn id(&self) -> (usize, String) {
        (self.line, self.pattern.text.clone())
    }
}

impl Assumptions {
    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        let calls =
            self.calls.iter().flat_map(|(caller, callees)| [caller].into_iter().chain(callees));
        let limits = self.recursion.iter().chain(&self.frames).map(|it| &it.0);
        calls
            .chain(limits)
            .chain(&self.never_called)
            .chain(self.entries.iter().map(|it| &it.function))
    }

    /// Returns the settings that matched.
    pub(super) fn apply(&self, functions: &mut [Function]) -> BTreeSet<(usize, String)> {
        let (names, mut matched) =
            (Vec::from_iter(functions.iter().map(|it| it.name)), BTreeSet::new());
        let mut find = |setting: &Setting| {
            let places = Vec::from_iter(
                (0..names.len()).filter(|&it| setting.pattern.matches(Key::FUNCTION, names[it])),
            );
            matched.extend((!places.is_empty()).then(|| setting.id()));
            places
        };
        for (setting, bytes) in &self.frames {
            for place in find(setting) {
                let function = &mut functions[place];
                function.gaps.retain(|&gap| gap == Gap::Pointer);
                function.frame = function.frame.max(*bytes);
                let in_use =
                    function.calls.iter_mut().map(|it| &mut it.1).chain(&mut function.at_pointer);
                in_use.for_each(|it| *it = function.frame);
            }
        }
        for (setting, callees) in &self.calls {
            let callees = Vec::from_iter(callees.iter().flat_map(&mut find));
            for place in find(setting) {
                let function = &mut functions[place];
                function.gaps.remove(&Gap::Pointer);
                let bytes = function.at_pointer.unwrap_or(function.frame);
                function.calls.extend(callees.iter().map(|&callee| (callee, bytes)));
            }
        }
        for (setting, frames) in &self.recursion {
            find(setting).into_iter().for_each(|it| {
                functions[it].most_frames = functions[it].most_frames.max(Some(*frames))
            });
        }
        let never = BTreeSet::from_iter(self.never_called.iter().flat_map(&mut find));
        functions.iter_mut().for_each(|it| it.calls.retain(|call| !never.contains(&call.0)));
        self.entries.iter().for_each(|entry| _ = find(&entry.function));
        matched
    }
}

impl Entry {
    /// Of those that name the function, the one that leaves it least room.
    pub fn tightest(all: &[Self], function: Name) -> Option<&Self> {
        let own = all.iter().filter(|it| it.function.pattern.matches(Key::FUNCTION, function));
        own.min_by_key(|it| (it.stack - it.context, it.stack))
    }
}

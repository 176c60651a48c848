//! Says whether edits hold for one file. No compile is made twice.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::code::{self, Code};
use super::edits::Edits;
use super::project::{Check, Project, first_error};
use super::workshop::{Done, Result, Task};
use crate::names::name::Name;
use crate::pair::Pair;

#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    /// It compiles, with no more warnings than before, if it did.
    Compiles,
    /// It also gives the same code.
    SameCode,
}

pub struct Outcome {
    pub has_succeeded: bool,
    pub messages: String,
    pub code: Option<Code>,
}

pub struct Judge<'a> {
    pub project: &'a Project<'a>,
    outcomes: Mutex<HashMap<u64, Arc<Outcome>>>,
    /// The CPU times of compiles that ran beside the unedited one.
    times: Mutex<HashMap<u64, Pair<i64>>>,
    /// The units that do not compile as they are, each with its first error.
    pub broken: Mutex<HashMap<Name, String>>,
}

impl Outcome {
    pub fn of(done: &Done) -> Self {
        let code = done.has_succeeded.then(|| Code::of(&done.output())).flatten();
        Self { has_succeeded: done.has_succeeded, messages: done.messages.clone(), code }
    }

    fn warnings(&self) -> usize {
        self.messages.matches("warning:").count()
    }

    pub fn is_same_as(&self, before: &Self) -> bool {
        self.code.is_some() && self.code == before.code && self.warnings() <= before.warnings()
    }
}

impl<'a> Judge<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self {
            project,
            outcomes: Mutex::default(),
            times: Mutex::default(),
            broken: Mutex::default(),
        }
    }

    fn tasks(&self, check: &Check<'a>, edits: &Edits, demand: Demand) -> Pair<Task<'a>> {
        Pair { old: Vec::new(), new: edits.texts(self.project, check) }.map(|edited| match demand {
            Demand::Compiles => check.task(&["-fsyntax-only"], edited),
            Demand::SameCode => check.object_task(&[], edited),
        })
    }

    fn outcome(&self, task: &Task) -> Result<Arc<Outcome>> {
        if let Some(known) = self.outcomes.lock().unwrap().get(&key(task)) {
            return Ok(known.clone());
        }
        let [done] = self.project.workshop.run([task])?;
        Ok(self
            .outcomes
            .lock()
            .unwrap()
            .entry(key(task))
            .or_insert(Outcome::of(&done).into())
            .clone())
    }

    /// The compiler's messages, if they do not hold.
    pub fn objection(
        &self,
        check: &Check<'a>,
        edits: &Edits,
        demand: Demand,
    ) -> Result<Option<String>> {
        let Pair { old, new } = self.tasks(check, edits, demand);
        if old.edited.len() == new.edited.len() {
            return Ok(None);
        }
        let after = self.outcome(&new)?;
        let holds = match demand {
            Demand::Compiles if after.has_succeeded && after.warnings() == 0 => true,
            Demand::Compiles => {
                let before = self.outcome(&old)?;
                !before.has_succeeded
                    || after.has_succeeded && after.warnings() <= before.warnings()
            }
            Demand::SameCode => after.is_same_as(&*self.outcome(&old)?),
        };
        Ok((!holds).then(|| after.messages.clone()))
    }

    /// The unit's time without and with the edits, from two compiles that share a core.
    pub fn times(&self, check: &Check<'a>, edits: &Edits) -> Result<Pair<i64>> {
        let tasks = self.tasks(check, edits, Demand::SameCode);
        let known = self.times.lock().unwrap().get(&key(&tasks.new)).copied();
        if let Some(times) =
            known.or((tasks.old.edited.len() == tasks.new.edited.len()).then(Pair::default))
        {
            return Ok(times);
        }
        let [old, new] = self.project.workshop.run([&tasks.old, &tasks.new])?;
        for (task, done) in [(&tasks.old, &old), (&tasks.new, &new)] {
            self.outcomes.lock().unwrap().insert(key(task), Outcome::of(done).into());
        }
        if self.outcome(&tasks.old)?.code.is_none() {
            let why =
                if old.has_succeeded { "its object is not ELF".into() } else { first_error(&old) };
            self.broken.lock().unwrap().insert(check.file, why);
        }
        let times = Pair { old: old.cpu, new: new.cpu };
        self.times.lock().unwrap().insert(key(&tasks.new), times);
        Ok(times)
    }
}

fn key(task: &Task) -> u64 {
    code::hash((std::ptr::from_ref(task.command), &task.more, &task.edited))
}

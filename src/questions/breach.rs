//! The rows that break a rule, and where each one moved.

use foldhash::{HashMap, HashSet};

use super::causes::Cause;
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::query::compare::{Change, Comparison, Shift};
use crate::query::pairing::Paired;
use crate::query::rule::Rule;
use crate::query::totals::Sum;

/// How many of the rows behind a breach are named.
const CULPRITS: usize = 5;

pub struct Breach {
    pub labels: Vec<Label>,
    pub shift: Shift,
    /// The finer rows that moved most in the same way.
    pub culprits: Vec<Cause>,
    /// The file that moved most in that way. It is empty if the rows do not say.
    pub file: Name,
    /// Of a depth, from its end.
    pub path: Label,
}

/// What a rule judges: one row for each value of the keys.
pub struct Rows<'a> {
    pub paired: &'a Paired<'a>,
    pub keys: &'a [Key],
    pub is_maximum: bool,
}

impl Rows<'_> {
    /// The largest first. With the noise of each row that is past the threshold, but within that.
    pub fn breaches(&self, rule: &Rule) -> (Vec<Breach>, Vec<Sum>) {
        // A namesake must hide nothing, and nor must many small steps under one name.
        let apart = self.paired.namesakes_apart(self.keys, |_, _| true);
        let (mut breaches, _) =
            apart.map(|it| breaches(rule, Comparison(it.as_ref()))).unwrap_or_default();
        let named: HashSet<_> = breaches.iter().map(|it| self.own(it).to_vec()).collect();
        let (together, doubts) = self::breaches(rule, Comparison::of(&self.paired.by(self.keys)));
        breaches.extend(together.into_iter().filter(|breach| !named.contains(&breach.labels)));
        // Nor may one program hide another.
        if breaches.is_empty() && self.paired.tables.as_ref().all(|it| it.has_several_programs()) {
            let apart = self.paired.by(&key::union(self.keys, &[Key::PROGRAM]));
            breaches = self::breaches(rule, Comparison::of(&apart)).0;
            breaches.retain(|it| it.shift.values.both().is_some());
        }
        (breaches, doubts)
    }

    /// Splits the breaches further, by the finer keys and by file, to show where each one moved.
    pub fn explain(&self, breaches: &mut [Breach], finer: &[Key], file: Option<Key>) {
        let has = |key: &Key| self.paired.tables.new.column(*key).is_some();
        if !finer.is_empty() && finer.iter().all(has) {
            self.each_part(breaches, finer, |breach, labels, delta| {
                if breach.culprits.len() < CULPRITS {
                    breach.culprits.push(Cause {
                        labels: labels[self.keys.len()..].into(),
                        delta,
                        ..Cause::default()
                    });
                }
            });
        }
        if let Some(file) = file.filter(has).or(Some(Key::UNIT).filter(has)) {
            let column = self.keys.iter().position(|&key| key == file).unwrap_or(self.keys.len());
            self.each_part(breaches, &[file], |breach, labels, _| {
                if breach.file.is_empty() {
                    breach.file = labels[column].name();
                }
            });
        }
    }

    /// Visits the parts of each breach that moved in its direction, the largest first.
    fn each_part(
        &self,
        breaches: &mut [Breach],
        further: &[Key],
        mut visit: impl FnMut(&mut Breach, &[Label], Sum),
    ) {
        let places: HashMap<_, _> =
            breaches.iter().enumerate().map(|(at, it)| (self.own(it).to_vec(), at)).collect();
        let tables = self.paired.by(&key::union(self.keys, further));
        let rows = Comparison::of(&tables);
        for change in rows.largest(|it| it.own().delta() != 0).into_iter().map(|it| rows.change(it))
        {
            let Some(&at) = places.get(&change.labels()[..self.keys.len()]) else { continue };
            let (part, whole) = (change.own(), breaches[at].shift);
            // A maximum is the doing of the rows that hold it.
            let top = |shift: Shift| shift.sums().into_iter().max();
            let is_behind = !self.is_maximum || top(part) == top(whole);
            if is_behind && part.delta().signum() == whole.delta().signum() {
                visit(&mut breaches[at], change.labels(), part.delta());
            }
        }
    }

    fn own<'a>(&self, breach: &'a Breach) -> &'a [Label] {
        &breach.labels[..self.keys.len()]
    }
}

fn breaches(rule: &Rule, rows: Comparison) -> (Vec<Breach>, Vec<Sum>) {
    let among = rows.all().count();
    let past = rows.largest(|change| rule.is_exceeded_by(change.own()));
    let (real, doubtful): (Vec<_>, Vec<_>) =
        past.into_iter().map(|places| rows.change(places)).partition(|it| it.own().is_real(among));
    let breach = |change: Change| {
        let (labels, file) = (change.labels().into(), change.row().name(Key::UNIT));
        Breach {
            labels,
            shift: change.own(),
            culprits: Vec::new(),
            file,
            path: change.details().new.deepest.1,
        }
    };
    let doubts = doubtful.into_iter().map(|change| change.own().noise(among));
    (real.into_iter().map(breach).collect(), doubts.collect())
}

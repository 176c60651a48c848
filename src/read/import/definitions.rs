//! Numbers the passes and counters of a format that repeats their names.

use dropstat::record::{CounterId, PassId, Record};
use foldhash::HashMap;

/// Each method defines its pass or counter through `visit` the first time that it sees it.
#[derive(Default)]
pub struct Definitions {
    passes: HashMap<(Vec<u8>, Vec<u8>), PassId>,
    counters: HashMap<(PassId, Vec<u8>), CounterId>,
}

impl Definitions {
    pub fn pass(&mut self, name: &[u8], instance: &[u8], visit: &mut impl FnMut(Record)) -> PassId {
        let next = PassId(self.passes.len() as u32);
        *self.passes.entry((name.into(), instance.into())).or_insert_with(|| {
            visit(Record::Pass { name, instance });
            next
        })
    }

    pub fn counter(
        &mut self,
        pass: PassId,
        name: &[u8],
        visit: &mut impl FnMut(Record),
    ) -> CounterId {
        let next = CounterId(self.counters.len() as u32);
        *self.counters.entry((pass, name.into())).or_insert_with(|| {
            visit(Record::Counter { pass, name });
            next
        })
    }
}

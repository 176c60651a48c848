//! Gives the records of one process, and defines each thing the first time that it is named.

use dropstat::record::{
    CounterId, Field, FrameId, Ids, Interner, Measure, MeasureId, Origin, PassId, Record, TextId,
    fact,
};

/// The only measure of an output that [`Output::of_measure`] made.
pub const ONLY_MEASURE: MeasureId = MeasureId(0);

pub struct Output<F> {
    visit: F,
    ids: Ids,
    measures: u32,
    passes: Interner<(Vec<u8>, Vec<u8>)>,
    counters: Interner<(u32, Vec<u8>)>,
}

impl<F: FnMut(Record)> Output<F> {
    pub fn new(host: &[u8], visit: F) -> Self {
        Self::of(Origin { host, program: b"", route: super::IMPORTED.as_bytes() }, visit)
    }

    pub fn of(origin: Origin, mut visit: F) -> Self {
        visit(Record::Origin(origin));
        let (ids, passes, counters) = Default::default();
        Self { visit, ids, measures: 0, passes, counters }
    }

    /// For a file that holds one declared measure, and no counts or times.
    pub fn of_measure(host: &[u8], measure: Measure, visit: F) -> Self {
        let mut output = Self::new(host, visit);
        output.fact(fact::MEASURES, measure.name.as_bytes());
        output.measure(measure);
        output
    }

    /// Passes on a record that defines no id.
    #[inline]
    pub fn add(&mut self, record: Record) {
        (self.visit)(record);
    }

    pub fn unit(&mut self, name: &[u8]) {
        self.add(Record::Unit(name));
    }

    pub fn fact(&mut self, name: &str, value: &[u8]) {
        self.add(Record::Fact { name, value });
    }

    pub fn measure(&mut self, measure: Measure) -> MeasureId {
        self.add(Record::Measure(measure));
        self.measures += 1;
        MeasureId(self.measures - 1)
    }

    pub fn row(&mut self, measure: MeasureId, fields: &[Field], value: i64) {
        self.add(Record::Row { measure, fields, value });
    }

    pub fn text(&mut self, text: &[u8]) -> TextId {
        let found = self.ids.text(text);
        self.define(found, Record::Text(text))
    }

    pub fn frame(&mut self, parent: FrameId, name: TextId) -> FrameId {
        let found = self.ids.frame(parent, name);
        self.define(found, Record::Frame { parent, name })
    }

    pub fn pass(&mut self, name: &[u8], instance: &[u8]) -> PassId {
        let found = self.passes.intern(&(name.into(), instance.into()));
        PassId(self.define(found, Record::Pass { name, instance }))
    }

    pub fn counter(&mut self, pass: PassId, name: &[u8]) -> CounterId {
        let found = self.counters.intern(&(pass.0, name.into()));
        CounterId(self.define(found, Record::Counter { pass, name }))
    }

    fn define<Id>(&mut self, (id, is_new): (Id, bool), definition: Record) -> Id {
        if is_new {
            self.add(definition);
        }
        id
    }
}

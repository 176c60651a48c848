//! What the six functions do.

use std::borrow::Cow;
use std::ffi::CStr;

use foldhash::HashSet;

use super::host::layout::{TDF_ASMNAME, TDF_DETAILS, TDF_STATS};
use super::host::{Function, Host, Id, Identity, Pass, Stream};
use super::recording::Recording;
use crate::record::{CounterId, Writer};
use crate::sys::image::Constants;
use crate::tally::{self, Cache, DumpMode, Dumps, EntryId, Event, Key};

/// Bits of a key's detail, above a histogram's value.
const IS_HISTOGRAM: u64 = 1 << 32;
/// GCC's dumps count only some events, so those are cached apart from the rest.
const IN_PASS_DUMP: u64 = 1 << 33;
/// Keeps a key from the fast path, which cannot print.
const PRINTS_EACH_EVENT: u64 = 1 << 34;

/// Where a key's counts go.
struct Target {
    recorded: Option<(CounterId, Option<i32>)>,
    dumped: Option<EntryId>,
}

/// One of GCC's own assertions, by function and line, that the caller has broken.
pub struct Assertion(pub &'static CStr, pub i32);

/// The state of the six functions. It starts as zero bytes, so it costs other processes nothing.
pub struct Statistics {
    /// Set once `early_init` has run.
    host: Option<Host>,
    /// The function that all pending counts belong to.
    function: Identity,
    /// Whether the end of a pass has anything to do, apart from writing that pass's own dump.
    busy: bool,
    compile: Option<Box<Compile>>,
    cache: Cache<Target>,
}

/// What only the slow paths need.
struct Compile {
    host: Host,
    dump_number: i32,
    dump: Option<Dump>,
    dumps: Dumps,
    recording: Option<Recording>,
    constants: Constants,
    /// Copies of the ids that are not constants, to give each text an address of its own.
    copied_ids: HashSet<Box<[u8]>>,
    text: Vec<u8>,
}

/// The open `-fdump-statistics` file.
struct Dump {
    stream: Stream,
    mode: DumpMode,
    assembler_names: bool,
}

impl Dump {
    fn name<'a>(&self, function: Function<'a>) -> Cow<'a, [u8]> {
        let symbol = self.assembler_names.then(|| function.assembler_name()).flatten();
        symbol.map_or_else(|| function.printed_name().into(), Cow::from)
    }
}

#[inline(always)]
fn key(host: Host, id: usize, event: Event) -> Key {
    let bucket = event.bucket().map_or(0, |value| IS_HISTOGRAM | u64::from(value as u32));
    let detail = bucket | if host.wants_pass_statistics() { IN_PASS_DUMP } else { 0 };
    Key { id, pass: host.current_pass().map_or(0, Pass::address), detail }
}

impl Statistics {
    pub const fn new() -> Self {
        Self {
            host: None,
            function: Identity::NO_FUNCTION,
            busy: false,
            compile: None,
            cache: Cache::new(),
        }
    }

    pub fn early_init(&mut self, host: Host, dump_number: i32) {
        self.host = Some(host);
        self.compile = Some(Box::new(Compile {
            host,
            dump_number,
            dump: None,
            dumps: Dumps::default(),
            recording: None,
            constants: Constants::default(),
            copied_ids: HashSet::default(),
            text: Vec::new(),
        }));
    }

    #[inline(always)]
    pub fn host(&self) -> Option<Host> {
        self.host
    }

    pub fn init(&mut self, recording: Option<Recording>) {
        let Some(compile) = &mut self.compile else { return };
        let host = compile.host;
        compile.dump = host.open_dump(compile.dump_number).map(|(stream, flags)| Dump {
            stream,
            mode: DumpMode { totals: flags & TDF_STATS != 0, events: flags & TDF_DETAILS != 0 },
            assembler_names: flags & TDF_ASMNAME != 0 && host.honours_asmname(),
        });
        compile.recording = recording;
        // Plugins are loaded by now, so their string literals count too.
        compile.constants = Constants::loaded();
        self.busy = true;
    }

    pub fn stop_recording(&mut self) {
        if let Some(compile) = &mut self.compile {
            compile.recording = None;
        }
    }

    /// Returns the recording's file, if there is one.
    pub fn fini(&mut self) -> Option<Writer> {
        let mut compile = self.compile.take()?;
        compile.flush(&mut self.cache);
        self.cache.clear();
        let host = compile.host;
        if let Some(dump) = compile.dump {
            if dump.mode.totals {
                let name_of = |number| host.pass(number).map(Pass::name);
                dump.stream
                    .write(&mut compile.text, |out| compile.dumps.write_totals(out, name_of));
            }
            host.close_dump(compile.dump_number, dump.stream);
        }
        compile.recording.map(Recording::finish)
    }

    /// Counts an event like one that is already pending, which is all the hot path does.
    #[inline(always)]
    pub fn count_again(&mut self, host: Host, function: Function, id: Id, event: Event) -> bool {
        function.identity() == self.function
            && self.cache.add_again(key(host, id.address(), event), event.amount())
    }

    #[inline]
    pub fn count(&mut self, function: Function, id: Id, event: Event) -> Result<(), Assertion> {
        let Some(compile) = self.compile.as_deref_mut() else { return Ok(()) };
        let host = compile.host;
        let is_dumped = compile.dump.is_some() || host.wants_pass_statistics();
        let is_recorded = compile.recording.as_ref().is_some_and(Recording::takes_counts);
        if !(is_dumped || is_recorded) || event.amount() == 0 {
            return Ok(());
        }
        let pass = host.current_pass();
        if let Some(pass) = pass.filter(|pass| pass.number() >= 0) {
            if function.identity() != self.function {
                compile.flush(&mut self.cache);
            }
            if let Some(recording) = &mut compile.recording {
                recording.enter(function);
            }
            self.function = function.identity();
            // A recording alone has no need to hear of the pass's end.
            self.busy |= is_dumped;
            compile.count(&mut self.cache, pass, id, event, is_dumped)?;
        } else if is_dumped && event.bucket().is_some() {
            return Err(Assertion(c"curr_statistics_hash", 94));
        }
        if let Some(dump) = compile.dump.as_ref().filter(|dump| dump.mode.events) {
            let pass = pass.map_or(tally::Pass::NONE, Pass::as_printed);
            let name = dump.name(function);
            dump.stream.write(&mut compile.text, |out| event.write(out, pass, id.text(), &name));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn is_idle(&self, host: Host) -> bool {
        !self.busy && !host.wants_pass_statistics()
    }

    /// GCC calls this just before each pass, and again just after it.
    pub fn fini_pass(&mut self) {
        let Some(compile) = self.compile.as_deref_mut() else { return };
        compile.flush(&mut self.cache);
        if let Some(pass) = compile.host.current_pass() {
            if let Some(recording) = &mut compile.recording {
                recording.cross_pass_boundary(pass);
            }
            if pass.number() >= 0 {
                let host = compile.host;
                host.with_pass_statistics(|pass_dump| compile.dump_pass(pass, pass_dump));
            }
        }
        self.busy = !compile.dumps.is_settled()
            || compile.recording.as_ref().is_some_and(Recording::is_timed);
    }
}

impl Compile {
    #[inline]
    fn count(
        &mut self,
        cache: &mut Cache<Target>,
        pass: Pass,
        id: Id,
        event: Event,
        is_dumped: bool,
    ) -> Result<(), Assertion> {
        let mut key = key(self.host, id.address(), event);
        if self.dump.as_ref().is_some_and(|dump| dump.mode.events) {
            key.detail |= PRINTS_EACH_EVENT;
        }
        if cache.is_full() {
            self.flush(cache);
            cache.clear();
        }
        if cache.add(key, event.amount()) {
            return Ok(());
        }
        // A caller may reuse one buffer for many ids, so only a constant's address can be a key.
        if !self.constants.contain(key.id) {
            key.id = self.address_of_copy(id.text());
            if cache.add(key, event.amount()) {
                return Ok(());
            }
        }
        let target = self.target(pass, id.text(), event, is_dumped)?;
        let awaits_lookup = target.dumped.is_some_and(|entry| self.dumps.awaits_lookup(entry));
        cache.insert(key, target);
        cache.add(key, event.amount());
        if awaits_lookup {
            self.flush(cache);
            cache.clear();
        }
        Ok(())
    }

    fn address_of_copy(&mut self, text: &[u8]) -> usize {
        if let Some(copy) = self.copied_ids.get(text) {
            return copy.as_ptr().addr();
        }
        let copy = Box::<[u8]>::from(text);
        let address = copy.as_ptr().addr();
        self.copied_ids.insert(copy);
        address
    }

    fn target(
        &mut self,
        pass: Pass,
        id: &[u8],
        event: Event,
        is_dumped: bool,
    ) -> Result<Target, Assertion> {
        let bucket = event.bucket();
        let dumped = is_dumped.then(|| self.dumps.look_up(pass.number() as u32, id, bucket));
        let dumped = dumped.transpose().map_err(|_| match event {
            Event::Counter(_) => Assertion(c"statistics_counter_event", 319),
            Event::Histogram(_) => Assertion(c"statistics_histogram_event", 350),
        })?;
        let recording = self.recording.as_mut().filter(|recording| recording.takes_counts());
        let recorded = recording.map(|recording| (recording.counter(pass, id), bucket));
        Ok(Target { recorded, dumped })
    }

    #[inline]
    fn flush(&mut self, cache: &mut Cache<Target>) {
        cache.drain(|target, amount| {
            if let (Some(recording), Some((counter, bucket))) =
                (&mut self.recording, target.recorded)
            {
                recording.count(counter, bucket, amount);
            }
            if let Some(entry) = target.dumped {
                self.dumps.add(entry, amount);
            }
        });
    }

    fn dump_pass(&mut self, pass: Pass, pass_dump: Option<&Stream>) {
        if pass_dump.is_none() && self.dumps.is_settled() {
            return;
        }
        let pass = pass.as_printed();
        // Counts go to one dump only, and the pass's own comes first.
        if let Some(stream) = pass_dump {
            let is_named = self.host.names_pass_in_heading();
            stream.write(&mut self.text, |out| self.dumps.write_pass_section(out, pass, is_named));
        } else if let Some(dump) = self.dump.as_ref().filter(|dump| dump.mode.per_function()) {
            self.host.with_current_function(|function| {
                let name = || dump.name(function);
                dump.stream
                    .write(&mut self.text, |out| self.dumps.write_function_rows(out, pass, name));
            });
        }
        self.dumps.settle(pass);
    }
}

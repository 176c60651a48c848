//! The begin and the end of a unit, and which threads work for it meanwhile.

use std::sync::Arc;
use std::time::SystemTime;

use super::spans_of;
use crate::counters::naming;
use crate::counters::process::{Pool, SharedShard};
use crate::counters::rows::{Kind, Rows};
use crate::counters::shared::Shared;
use crate::counters::thread::{with_pool, with_process};
use crate::counters::unit::{Gathering, Opened, origin};
use crate::job::handoff::{self, Name};
use crate::job::{facts, memory};
use crate::store::{self, Draft};
use crate::sys::lock;

/// A thread that has begun more units than this, and ended none, has lost the first by `longjmp`.
const MOST_NESTED: usize = 64;

pub fn begin(source: &[u8], output: &[u8]) {
    with_pool(|pool, own, shared| {
        if !shared.is_recording {
            return;
        }
        let gathering = Gathering::new(naming::unit(source, output), Some(source));
        let unit = &gathering.unit;
        // Nobody misses a probe.
        let is_announced = !unit.root.as_os_str().is_empty() && !unit.is_probe();
        let draft = store::folder()
            .filter(|_| is_announced)
            .and_then(|it| Draft::begin(&it, origin(), &unit.name, &unit.output));
        let mut shard = lock(own);
        let (owner, outer) =
            (shard.tenant, shard.context.has_chosen.then(|| shard.gathering.clone()));
        spans_of(&mut shard);
        shard.end_stretch();
        shard.work_for(&gathering);
        shard.set_function(b"");
        shard.context.has_chosen = true;
        shard.announce();
        let spans = spans_of(&mut shard);
        spans.is_in_unit = true;
        let first_span = spans.next_handle;
        drop(shard);
        let mut nested = pool.open.iter().enumerate().filter(|it| it.1.owner == owner);
        if let Some((first, _)) = nested.next().filter(|_| nested.count() >= MOST_NESTED) {
            pool.open.remove(first).abandon();
        }
        pool.open.push(Opened {
            gathering,
            output: output.into(),
            start: SystemTime::now(),
            draft,
            owner,
            outer,
            first_span,
        });
        lead_followers(pool);
    });
}

pub fn end(has_succeeded: bool) {
    let must_flush = with_pool(|pool, own, shared| {
        let (tenant, current) = {
            let shard = lock(own);
            (shard.tenant, shard.gathering.clone())
        };
        let begun_here = pool.open.iter().rposition(|it| it.owner == tenant);
        let Some(place) = begun_here
            .or_else(|| pool.open.iter().position(|it| Arc::ptr_eq(&it.gathering, &current)))
        else {
            return end_inherited(pool, own, has_succeeded);
        };
        let opened = pool.open.remove(place);
        leave(pool, &opened, tenant);
        let mut rows = opened.gathering.take_rows();
        if let Some(bytes) = memory::peak_bytes().filter(|_| shared.takes(Kind::Memory)) {
            rows.add(Kind::Memory, &[], bytes);
        }
        match opened {
            Opened { draft: Some(draft), .. } if !has_succeeded => draft.withdraw(),
            _ if !has_succeeded => {}
            _ if opened.gathering.unit.root.as_os_str().is_empty() => {
                shared.gather(&pool.waiting(opened.gathering.unit.clone()), rows);
            }
            _ => write(opened, rows, shared),
        }
        false
    });
    if must_flush {
        with_process(|process| process.flush());
    }
}

/// Ends a unit that the process got from its parent. Returns whether there is a file to write.
fn end_inherited(pool: &mut Pool, own: SharedShard, has_succeeded: bool) -> bool {
    let mut shard = lock(own);
    if !spans_of(&mut shard).is_in_unit {
        return false;
    }
    let inherited = shard.gathering.clone();
    shard.end_stretch();
    shard.work_for(&pool.program);
    spans_of(&mut shard).is_in_unit = false;
    if !has_succeeded {
        inherited.take_rows();
    }
    true
}

/// Has every thread that works for the unit hand over what it has.
fn leave(pool: &mut Pool, ended: &Opened, caller: u64) {
    let is_nested = pool.open.iter().any(|it| it.owner == ended.owner);
    let outer = ended.outer.clone().filter(|outer| {
        !outer.is_open || pool.open.iter().any(|it| Arc::ptr_eq(&it.gathering, outer))
    });
    for shard in &pool.shards {
        let mut shard = lock(shard);
        if shard.tenant == caller {
            shard.end_stretch();
            shard.set_function(b"");
        }
        if shard.tenant == ended.owner {
            if caller == ended.owner {
                let spans = spans_of(&mut shard);
                spans.end_from(spans.depth_from(ended.first_span));
            }
            shard.work_for(outer.as_ref().unwrap_or(&pool.program));
            spans_of(&mut shard).is_in_unit = is_nested;
        } else if shard.context.has_chosen && Arc::ptr_eq(&shard.gathering, &ended.gathering) {
            shard.work_for(&pool.program);
        }
    }
    lead_followers(pool);
}

/// While only one thread has a unit open, those that have chosen none work for it.
fn lead_followers(pool: &mut Pool) {
    let last = pool.open.last().filter(|last| pool.open.iter().all(|it| it.owner == last.owner));
    let followed = last.map_or(&pool.program, |last| &last.gathering).clone();
    if !Arc::ptr_eq(&followed, &pool.followed) {
        for shard in &pool.shards {
            let mut shard = lock(shard);
            if !shard.context.has_chosen {
                shard.work_for(&followed);
            }
        }
        pool.followed = followed;
    }
}

/// With no such unit open, the thread goes back to working for any.
pub fn join(source: &[u8]) {
    with_pool(|pool, own, _| {
        let joined =
            pool.open.iter().rfind(|it| it.gathering.source == source && !source.is_empty());
        let mut shard = lock(own);
        shard.end_stretch();
        shard.context.has_chosen = joined.is_some();
        shard.work_for(joined.map_or(&pool.followed, |it| &it.gathering));
    });
}

fn write(Opened { gathering, draft, start, output, .. }: Opened, mut rows: Rows, shared: &Shared) {
    let unit = &gathering.unit;
    let for_probe = || {
        Draft::begin(
            &store::folder().filter(|_| unit.is_probe())?,
            origin(),
            &unit.name,
            &unit.output,
        )
    };
    let Some(draft) = draft.or_else(for_probe) else { return };
    // An assembler that reads the output replaces our sizes by those of the object.
    let is_assembly = unit.output.ends_with(b".s") && handoff::is_wanted(&shared.measures);
    let assembly = is_assembly.then(|| Name::of_file(naming::path(&output))).flatten();
    if let Some(name) = assembly {
        let sizes = rows.split_off(Kind::Size);
        let mut apart =
            if sizes.len() == 0 { handoff::unassembled(unit) } else { facts::object_writer(unit) };
        sizes.write(&mut apart);
        name.leave(apart);
    }
    let mut writer = shared.file(&gathering, rows, assembly.map(|_| Kind::Size));
    facts::write_times(&mut writer, start);
    draft.complete(writer);
}

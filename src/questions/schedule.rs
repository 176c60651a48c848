//! The chain of compiles and links that a build could not finish without, and what more cores would give.
//!
//! A build tool does not say what waits for what. A link waits for its objects. Any other job waited
//! for the one that ended just before it, if there had long been room to start it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use dropstat::record::fact;
use foldhash::{HashMap, HashSet};

use crate::names::name::Name;
use crate::read::filter::Filter;
use crate::read::inventory::{Inventory, Process, optimised_program};

/// In nanoseconds, as all times are here. A build tool is never slower than this to use a free slot,
/// unless its usual gap between two jobs is more than one part in `GAPS_OF_PATIENCE` of it.
const LEAST_PATIENCE: u64 = 30_000_000;
const GAPS_OF_PATIENCE: u64 = 4;
const LATENESS: u64 = 10;
/// Jobs were held up if they took this many times the CPU time of the whole command.
const HELD_UP: u64 = 2;

pub struct Schedule {
    /// When the command started, since 1970.
    pub start: u64,
    pub elapsed: u64,
    pub cores: usize,
    /// The most jobs that ran at once.
    pub slots: usize,
    /// The cores' time that went to nothing of this build's.
    pub idle: u64,
    /// Whether the jobs spent much of their time waiting, as for cores that other work had.
    pub was_held_up: bool,
    /// Whether the waits take in the time of probes.
    pub hides_probes: bool,
    /// In order. With any number of cores the build takes as long as these and their waits.
    pub path: Vec<Link>,
    pub floor: u64,
    /// The time on the clock with each of some larger numbers of jobs at once, each on its own core.
    pub with_more: Vec<(usize, u64)>,
}

pub struct Link {
    pub unit: Name,
    pub is_link: bool,
    /// From the start of the command.
    pub start: u64,
    pub end: u64,
    /// With a core to itself.
    pub length: u64,
    /// The time before it that went to other programs, such as a generator.
    pub wait: u64,
}

/// The command that made a recording.
#[derive(Clone, Copy)]
pub struct Command {
    pub start: u64,
    pub end: u64,
    pub cpu: u64,
    cores: Option<usize>,
}

impl Command {
    /// `None` if the recording has since been updated or merged.
    pub fn only(inventory: &Inventory) -> Option<Self> {
        let mut runs = inventory.processes.iter().filter(|it| it.fact(fact::COMMAND_CPU).is_some());
        let run = runs.next().filter(|_| runs.next().is_none())?;
        let number = |name| run.fact(name)?.parse::<u64>().ok();
        let (start, end) = (number(fact::COMMAND_START)?, number(fact::COMMAND_END)?);
        let is_its_own =
            |it: &Process| it.span().is_some_and(|span| (start..=end).contains(&span.1));
        let cores = number(fact::CORES).filter(|&cores| cores > 0).map(|cores| cores as usize);
        let command = Self { start, end, cpu: number(fact::COMMAND_CPU)?, cores };
        (start <= end && inventory.compiles().all(is_its_own)).then_some(command)
    }
}

#[derive(Clone, Default)]
struct Job {
    unit: Name,
    is_link: bool,
    only_assembles: bool,
    start: u64,
    end: u64,
    length: u64,
    /// The jobs that must end first, each with the time that then passes. `None` is the command's start.
    needs: Vec<(Option<usize>, u64)>,
}

impl Schedule {
    /// `None` unless one command made all of the build, and the filter leaves all of it.
    pub fn new(inventory: &Inventory, filter: &Filter) -> Option<Self> {
        let is_whole = filter.keys().is_empty() && inventory.missing().next().is_none();
        let command = Command::only(inventory).filter(|_| is_whole)?;
        let (mut jobs, elapsed, cores) =
            (jobs(inventory, command.start), command.end - command.start, command.cores?);
        let slots = share_cores(&mut jobs, cores);
        let gap = find_waits(&mut jobs, slots)?;
        add_objects(&mut jobs, inventory);
        let after = elapsed.saturating_sub(jobs.iter().map(|job| job.end).max()?);
        let time = |slots| replay(&jobs, slots, gap).into_iter().max().unwrap_or(0) + after;
        let (ends, used) = (replay(&jobs, jobs.len(), gap), slots.min(cores));
        // What the model misses of the build as it ran, it is taken to miss of any other.
        let (floor, correction) =
            (time(jobs.len()).min(elapsed), elapsed as f64 / time(used).max(1) as f64);
        let with =
            |slots| (slots, ((time(slots) as f64 * correction) as u64).clamp(floor, elapsed));
        Some(Self {
            start: command.start,
            elapsed,
            cores,
            slots,
            idle: (cores as u64).saturating_mul(elapsed).saturating_sub(command.cpu),
            was_held_up: jobs.iter().map(|job| job.length).sum::<u64>() / HELD_UP > command.cpu,
            hides_probes: filter.no_probes,
            path: longest_path(&jobs, &ends),
            floor,
            with_more: [2 * used, 4 * used].map(with).into(),
        })
    }
}

/// In order of start. A compile takes in its assembler, and a link all that optimises for it.
fn jobs(inventory: &Inventory, zero: u64) -> Vec<Job> {
    let job = |process: &'_ Process| {
        let (start, end) = process.span().filter(|span| zero <= span.0 && span.0 <= span.1)?;
        let (unit, is_link) = (*process.units.first()?, process.is_from(b"ld"));
        let unit = optimised_program(unit.as_str().as_bytes()).map_or(unit, Name::new);
        let (start, end, only_assembles) = (start - zero, end - zero, process.is_from(b"as"));
        Some(Job { unit, is_link, only_assembles, start, end, ..Job::default() })
    };
    let mut steps =
        Vec::from_iter(inventory.processes.iter().filter(|it| !it.is_image()).filter_map(job));
    steps.sort_by_key(|job| (job.start, job.unit));
    let (mut jobs, mut latest) = (Vec::<Job>::new(), HashMap::<_, usize>::default());
    for step in steps {
        // With `-pipe` the assembler may start before its compiler.
        let takes_in = |job: &Job| (job.is_link || job.only_assembles) && step.start < job.end;
        match latest.get(&step.unit).map(|&it| &mut jobs[it]) {
            Some(job) if step.only_assembles || takes_in(job) => {
                job.end = job.end.max(step.end);
                job.only_assembles &= step.only_assembles;
            }
            _ => {
                latest.insert(step.unit, jobs.len());
                jobs.push(step);
            }
        }
    }
    jobs
}

/// Gives each job the length that it would have had with a core to itself. Returns the most at once.
fn share_cores(jobs: &mut [Job], cores: usize) -> usize {
    let moments = jobs
        .iter()
        .enumerate()
        .flat_map(|(at, job)| [(job.start, true, at), (job.end.max(job.start + 1), false, at)]);
    let mut moments = Vec::from_iter(moments);
    moments.sort_unstable();
    let (mut running, mut most, mut before, mut served) = (0, 0, 0, 0.0);
    for (now, is_start, job) in moments {
        served += (now - std::mem::replace(&mut before, now)) as f64
            * (cores as f64 / running as f64).min(1.0);
        jobs[job].length = served as u64 - if is_start { 0 } else { jobs[job].length };
        running = if is_start { running + 1 } else { running - 1 };
        most = most.max(running);
    }
    most
}

/// Returns the build tool's usual gap between two jobs. `None` if there are not two.
fn find_waits(jobs: &mut [Job], slots: usize) -> Option<u64> {
    let mut ends = Vec::from_iter(jobs.iter().enumerate().map(|(at, job)| (job.end, at)));
    ends.sort_unstable();
    let ended_before = |start| ends[..ends.partition_point(|it| it.0 <= start)].last().copied();
    let mut gaps =
        Vec::from_iter(jobs.iter().filter_map(|job| Some(job.start - ended_before(job.start)?.0)));
    gaps.sort_unstable();
    let gap =
        gaps.get(gaps.len().saturating_sub(1) / 2).map_or(0, |&it| it.min(4 * LEAST_PATIENCE));
    let patience = LEAST_PATIENCE.max(GAPS_OF_PATIENCE * gap);
    // A job that waited only for a slot could have started with the last one that waited for more.
    let (mut barrier, mut latest_end) = ((None, jobs.get(..2)?[0].start), 0);
    for (at, job) in jobs.iter_mut().enumerate() {
        let start = job.start;
        // There has been room for it since all but so many of the jobs before it had ended.
        let room_since = at.checked_sub(slots).map_or(0, |ended| ends[ended].0);
        let (end, releaser) = ended_before(start).map_or((0, None), |it| (it.0, Some(it.1)));
        // On a busy machine the tool is slow to fill one slot, while the jobs in the others go on.
        let is_only_late = end == room_since && start < latest_end.min(end + LATENESS * patience);
        latest_end = latest_end.max(job.end);
        if start > room_since + patience && !is_only_late {
            let need = (releaser.filter(|&it| it < at), (start - end).saturating_sub(gap));
            job.needs.push(need);
            barrier = if job.is_link { barrier } else { need };
        } else {
            job.needs.push(barrier);
        }
    }
    Some(gap)
}

fn add_objects(jobs: &mut [Job], inventory: &Inventory) {
    let images = inventory.processes.iter().filter(|it| it.is_image() && it.units.len() > 1);
    let objects =
        HashMap::from_iter(images.map(|it| (it.unit(), HashSet::from_iter(&it.units[1..]))));
    let (mut unlinked, mut library) = (Vec::new(), None);
    let mut by_unit = HashMap::<Name, Vec<usize>>::default();
    for at in 0..jobs.len() {
        let Job { unit, is_link, start, .. } = jobs[at];
        if !is_link {
            by_unit.entry(unit).or_default().push(at);
            unlinked.push(at);
            continue;
        }
        let has_ended = |job: &usize| jobs[*job].end <= start;
        let inputs = match objects.get(&unit) {
            Some(units) => {
                units.iter().flat_map(|&it| by_unit.get(it)).flatten().copied().collect()
            }
            None => Vec::from_iter(unlinked.extract_if(.., |it| has_ended(it))),
        };
        let needs = Vec::from_iter(
            inputs.into_iter().chain(library).filter(has_ended).map(|it| (Some(it), 0)),
        );
        jobs[at].needs.extend(needs);
        library = if unit.as_str().contains(".so") { Some(at) } else { library };
    }
}

fn earliest(need: (Option<usize>, u64), ends: &[u64]) -> u64 {
    need.0.map_or(0, |job| ends[job]) + need.1
}

/// When each job would end. They take slots in the order in which they did.
fn replay(jobs: &[Job], slots: usize, gap: u64) -> Vec<u64> {
    let (mut free, mut ends) = (BinaryHeap::from(vec![Reverse(0); slots]), Vec::new());
    for job in jobs {
        let ready = job.needs.iter().map(|&need| earliest(need, &ends)).max().unwrap_or(0);
        let (slot, length) = (free.pop().map_or(0, |it| it.0), gap + job.length);
        ends.push(ready.max(slot) + length);
        // While it waits, a later job uses the slot.
        free.push(Reverse(if job.is_link { slot + length } else { ready.max(slot) + length }));
    }
    ends
}

fn longest_path(jobs: &[Job], ends: &[u64]) -> Vec<Link> {
    let (mut path, mut next) = (Vec::new(), (0..jobs.len()).max_by_key(|&it| ends[it]));
    while let Some(&Job { unit, is_link, start, end, length, ref needs, .. }) =
        next.map(|it| &jobs[it])
    {
        let (before, wait) =
            needs.iter().copied().max_by_key(|&it| earliest(it, ends)).unwrap_or_default();
        path.push(Link { unit, is_link, start, end, length, wait });
        next = before;
    }
    path.reverse();
    path
}

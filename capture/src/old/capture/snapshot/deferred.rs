//! Launches that are finished after the application's call has returned.
//!
//! Reads into host memory go into the application's queue on both sides of the kernel. The kernel also waits for a
//! user event of ours, which is set once its inputs are in the spool.

use super::regions::Regions;
use super::{Enqueue, Entry, Failure, patience, stream};
use crate::lock;
use crate::old::entry::Handle;
use crate::old::entry::driver::{self, Event, Gate, State};
use crate::old::entry::transfer::Landing;
use crate::old::objects::queues::Queue;
use crate::old::os;
use clreplay_format::memory::{CHUNK, Contents};
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

static JOBS: Mutex<Vec<Arc<Job>>> = Mutex::new(Vec::new());
static COUNT: AtomicUsize = AtomicUsize::new(0);
static STAGED_BYTES: AtomicU64 = AtomicU64::new(0);
/// Whether our thread is running, and whether it may.
static WATCHING: AtomicBool = AtomicBool::new(false);
static EXITING: AtomicBool = AtomicBool::new(false);

/// Above this many staged bytes, a new launch gives the earlier ones time to finish.
const BACKLOG: u64 = 128 << 20;

pub struct Job {
    /// Dropped first, while the events still keep the context alive for postponed frees.
    progress: Mutex<Progress>,
    pub kernel: Event,
    /// Ends once the outputs have been read.
    pub outputs: Event,
    in_order: bool,
    started: AtomicBool,
    /// Whether a user event failed before it started.
    terminated: AtomicBool,
    /// Not retained: releasing a queue flushes it, which can block behind the application's own wait.
    queue: Handle,
}

struct Progress {
    entry: Entry,
    regions: Regions,
    /// How many regions are known to be the kernel's; the others count only if a pointer leads to them.
    certain: usize,
    inputs: Option<(Staged, Gate)>,
    outputs: Option<Staged>,
    /// Once the inputs are saved: the regions that were kept.
    kept: Option<Vec<usize>>,
    doubts: Vec<String>,
}

/// One side of a launch, on its way to host memory.
struct Staged(Vec<Landing>);

impl Staged {
    fn start(regions: &Regions, queue: &Queue, after: &[Handle]) -> driver::Result<Staged> {
        let mut staged = Staged(Vec::new());
        for region in &regions.list {
            if STAGED_BYTES.load(SeqCst) + region.size > os::memory_limit() / 2 {
                return Err(driver::Error(
                    "staging it in half of the host's memory",
                    opencl_sys::CL_OUT_OF_HOST_MEMORY,
                ));
            }
            let mut landing = Landing::heap(region.size as usize)?;
            region.read(0..region.size, &mut landing, 0, queue.ids, after)?;
            STAGED_BYTES.fetch_add(region.size, SeqCst);
            staged.0.push(landing);
        }
        Ok(staged)
    }

    fn events(&self) -> impl Iterator<Item = Handle> {
        self.0.iter().flat_map(Landing::events)
    }

    fn is_busy(&self) -> bool {
        self.0.iter().rev().any(Landing::is_busy)
    }

    fn store(&mut self, regions: &[usize], entry: &Entry) -> Result<Vec<Contents>, Failure> {
        let store = |&index: &usize| -> Result<Contents, Failure> {
            let runs = self.0[index]
                .finish()?
                .chunks(4 * CHUNK)
                .map(|run| Ok(entry.volume.store(&[run])?.concat()));
            Ok(runs.collect::<Result<Vec<_>, Failure>>()?.concat())
        };
        regions.iter().map(store).collect()
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        STAGED_BYTES.fetch_sub(
            self.0.iter().map(|landing| landing.size() as u64).sum(),
            SeqCst,
        );
    }
}

/// Defers a launch that cannot start yet.
pub(super) fn whole(
    entry: Entry,
    mut regions: Regions,
    queue: &Queue,
    wait_list: &[Handle],
    enqueue: &mut Enqueue,
) {
    if EXITING.load(SeqCst) {
        // Our thread has stopped, so nothing would open the gate.
        return enqueue(wait_list)
            .into_iter()
            .for_each(|_| entry.gap(Some("it was launched during exit".into())));
    }
    relieve_backlog();
    let certain = regions.list.len();
    regions.reach_all();
    let inputs = Staged::start(&regions, queue, wait_list)
        .and_then(|staged| Ok((staged, Gate::new(queue.ids.context)?)));
    let (staged, gate) = match inputs {
        Ok(inputs) => inputs,
        Err(error) if enqueue(wait_list).is_some() => return entry.inputs_failed(error.into()),
        Err(_) => return,
    };
    // Some drivers report a command's end only with that of its whole batch.
    super::flush(queue);
    let kernel = enqueue(&[wait_list, &[gate.handle()]].concat());
    if kernel.is_some() {
        entry.gap(Some(
            "the application ended before this launch could start".into(),
        ));
    }
    let progress = Progress {
        entry,
        regions,
        certain,
        inputs: Some((staged, gate)),
        outputs: None,
        kept: None,
        doubts: Vec::new(),
    };
    submit(progress, queue, kernel);
}

/// Defers the outputs of a kernel that is still running.
pub(super) fn outputs(entry: Entry, regions: Regions, queue: &Queue, kernel: Event) {
    let (certain, kept) = (regions.list.len(), Some((0..regions.list.len()).collect()));
    submit(
        Progress {
            entry,
            regions,
            certain,
            inputs: None,
            outputs: None,
            kept,
            doubts: Vec::new(),
        },
        queue,
        Some(kernel),
    );
}

fn submit(mut progress: Progress, queue: &Queue, kernel: Option<Event>) {
    let ends = kernel.and_then(|kernel| {
        let staged =
            Staged::start(&progress.regions, queue, &[kernel.handle()]).and_then(|staged| {
                let outputs = Event::marker(
                    queue.ids.handle,
                    &staged.events().chain([kernel.handle()]).collect::<Vec<_>>(),
                )?;
                Ok((staged, outputs))
            });
        let (staged, outputs) = staged
            .map_err(|error| progress.entry.inputs_failed(error.into()))
            .ok()?;
        progress.outputs = Some(staged);
        Some((kernel, outputs))
    });
    let Some((kernel, outputs)) = ends else {
        return;
    };
    if !queue.is_simulator() {
        driver::flush(queue.ids.handle);
    }
    progress
        .doubts
        .extend(super::turn::doubt().filter(|_| progress.inputs.is_none()));
    let others = lock(&JOBS).clone();
    let rivals = others
        .iter()
        .filter(|other| !queue.in_order || other.queue != queue.ids.handle);
    if rivals.rev().take(16).any(|other| {
        other
            .progress
            .try_lock()
            .is_ok_and(|other| other.regions.overlaps(&progress.regions))
    }) {
        progress
            .doubts
            .push("another launch on the same memory may have run at the same time".into());
    }
    progress.entry.session.begin();
    let (started, in_order) = (progress.inputs.is_none().into(), queue.in_order);
    let (terminated, progress) = (false.into(), Mutex::new(progress));
    let job = Job {
        kernel,
        outputs,
        in_order,
        started,
        terminated,
        progress,
        queue: queue.ids.handle,
    };
    let mut jobs = lock(&JOBS);
    // A child of `fork` finds its parent's jobs here, and must not touch their objects.
    if COUNT.fetch_add(1, SeqCst) == 0 {
        std::mem::forget(std::mem::take(&mut *jobs));
    }
    jobs.push(Arc::new(job));
    let unwatched = !WATCHING.swap(true, SeqCst);
    drop(jobs);
    if unwatched {
        static AT_EXIT: Once = Once::new();
        AT_EXIT.call_once(|| os::at_exit(exiting));
        if os::without_signals(|| {
            std::thread::Builder::new()
                .name("clreplay".into())
                .spawn(watch)
        })
        .is_err()
        {
            abandon_all();
        }
    }
}

impl Progress {
    /// Saves the inputs, leaving out the allocations that no pointer leads to.
    fn save_inputs(&mut self, staged: &mut Staged) -> Result<(), Failure> {
        let mut kept: Vec<usize> = (0..self.certain).collect();
        let mut seen: HashSet<usize> = kept.iter().copied().collect();
        let mut next = 0;
        while let Some(&index) = kept.get(next) {
            let tags: Vec<_> =
                stream::pointed_to(staged.0[index].finish()?, &self.regions.addresses).collect();
            kept.extend(
                tags.into_iter()
                    .map(|tag| self.regions.reach(tag))
                    .filter(|&index| seen.insert(index)),
            );
            next += 1;
        }
        let before = staged.store(&kept, &self.entry)?;
        self.entry.volume.count_launch();
        self.kept = self
            .entry
            .began(self.regions.allocations(kept.iter().copied(), before))
            .then_some(kept);
        Ok(())
    }
}

impl Job {
    /// Does what can be done without waiting, and says whether the job has ended.
    fn advance(self: &Arc<Self>) -> bool {
        let mut progress = lock(&self.progress);
        if let Some((mut staged, gate)) = progress.inputs.take_if(|(staged, _)| !staged.is_busy()) {
            if self.terminated.load(SeqCst) {
                progress
                    .entry
                    .gap(Some("a user event that it may depend on failed".into()));
            } else if let Err(failure) = progress.save_inputs(&mut staged) {
                progress.entry.inputs_failed(failure);
            }
            self.started.store(true, SeqCst);
            // Opening the gate may run callbacks, which come back here.
            drop(progress);
            drop(gate);
            return false;
        }
        if progress.inputs.is_some()
            || self.outputs.state() == State::Running
            || progress.outputs.as_ref().is_some_and(Staged::is_busy)
        {
            return false;
        }
        let Some(mut staged) = progress.outputs.take() else {
            return true;
        };
        if let Some(kept) = progress.kept.take() {
            let after = match self.kernel.state() {
                State::Failed(code) => Err(driver::Error("the kernel", code).into()),
                _ => staged.store(&kept, &progress.entry),
            };
            progress.entry.ended(after, progress.doubts.clone());
        }
        progress.entry.session.finish();
        drop(progress);
        let mut jobs = lock(&JOBS);
        jobs.retain(|job| !Arc::ptr_eq(job, self));
        COUNT.store(jobs.len(), SeqCst);
        drop(jobs);
        super::parked::sweep();
        true
    }
}

/// Advances the jobs in turn, after `prepare`. Those behind an unfinished one in its queue are passed over.
fn advance_all(prepare: impl Fn(&Job)) {
    let mut held = HashSet::new();
    let jobs = lock(&JOBS).clone();
    for job in jobs {
        if !held.contains(&job.queue) {
            prepare(&job);
            if !job.advance() && job.in_order {
                held.insert(job.queue);
            }
        }
    }
}

fn watch() {
    let (mut quiet_since, mut count) = (Instant::now(), 0);
    loop {
        let jobs = lock(&JOBS);
        if jobs.is_empty() || EXITING.load(SeqCst) {
            return WATCHING.store(false, SeqCst);
        }
        if std::mem::replace(&mut count, jobs.len()) != count {
            quiet_since = Instant::now();
        }
        drop(jobs);
        if std::panic::catch_unwind(|| advance_all(|_| {})).is_err() {
            crate::old::capture::session::give_up();
            return abandon_all();
        }
        std::thread::sleep(
            (quiet_since.elapsed() / 16).clamp(Duration::from_micros(20), Duration::from_millis(2)),
        );
    }
}

/// Lets every waiting kernel go, when nothing is left to save its inputs.
fn abandon_all() {
    WATCHING.store(false, SeqCst);
    if COUNT.swap(0, SeqCst) > 0 {
        let jobs = std::mem::take(&mut *lock(&JOBS));
        jobs.iter()
            .filter_map(|job| lock(&job.progress).inputs.take())
            .for_each(drop);
        // Their commands are still in the queues.
        std::mem::forget(jobs);
    }
}

#[inline]
pub fn any() -> bool {
    COUNT.load(SeqCst) > 0
}

/// Saves the outputs of every kernel that has ended, before the application can act on that.
#[inline]
pub fn catch_up() {
    if any() {
        advance_all(|job| {
            if job.started.load(SeqCst)
                && !patience::is_in_callback()
                && job.kernel.state() != State::Running
            {
                job.outputs.wait(Duration::from_secs(10));
            }
        });
    }
}

/// Waits while there is much staged and the jobs are getting on.
fn relieve_backlog() {
    let (mut since, mut bytes) = (Instant::now(), STAGED_BYTES.load(SeqCst));
    let patience = Duration::from_millis(if patience::user_events_pending() {
        20
    } else {
        1000
    });
    while bytes > BACKLOG && since.elapsed() < patience && !patience::is_in_callback() {
        std::thread::sleep(Duration::from_millis(1));
        if std::mem::replace(&mut bytes, STAGED_BYTES.load(SeqCst)) != bytes {
            since = Instant::now();
        }
    }
}

/// A user event is about to fail. Intel's driver then reports the commands behind it as complete, though none ran.
pub fn terminate() {
    if any() {
        lock(&JOBS)
            .iter()
            .for_each(|job| job.terminated.store(true, SeqCst));
    }
}

/// Whether an earlier launch in the queue has yet to start.
pub fn is_held_up(queue: Handle) -> bool {
    any()
        && lock(&JOBS)
            .iter()
            .rev()
            .any(|job| job.queue == queue && !job.started.load(SeqCst))
}

pub fn of_kernel(event: Handle) -> Option<Arc<Job>> {
    any().then(|| {
        lock(&JOBS)
            .iter()
            .rev()
            .find(|job| job.kernel.handle() == event)
            .cloned()
    })?
}

/// The wait list with the reads that follow its kernels, and the jobs that hold those events. `None` if unchanged.
pub fn extend(wait_list: &[Handle]) -> Option<(Vec<Handle>, Vec<Arc<Job>>)> {
    let jobs: Vec<_> = wait_list
        .iter()
        .filter_map(|&event| of_kernel(event))
        .collect();
    let reads = jobs.iter().map(|job| job.outputs.handle());
    (!jobs.is_empty())
        .then(|| wait_list.iter().copied().chain(reads).collect::<Vec<_>>())
        .map(|events| (events, jobs))
}

/// Gives running kernels a moment to end, and stops our thread before the driver is torn down.
extern "C" fn exiting() {
    let start = Instant::now();
    while any() && !patience::user_events_pending() && start.elapsed() < Duration::from_secs(2) {
        std::thread::sleep(Duration::from_millis(1));
    }
    EXITING.store(true, SeqCst);
    while WATCHING.load(SeqCst) && start.elapsed() < Duration::from_secs(10) {
        std::thread::sleep(Duration::from_millis(1));
    }
    // A driver may finish its queues as it goes, and would wait for our events.
    abandon_all();
}

pub fn after_fork() {
    COUNT.store(0, SeqCst);
    WATCHING.store(false, SeqCst);
}

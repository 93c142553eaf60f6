//! Implements the protocol's traits on the fake [`Device`].

use super::device::{Action, Device, EventId, Logged, QueueId};
use crate::api::{EventRef, Handle, QueueRef};
use crate::capture::ordering::activity::Mark;
use crate::capture::ordering::barrier::Turn;
use crate::capture::ordering::driver::{Driver, Event, Gate, Queue};
use crate::capture::ordering::host::Host;
use crate::capture::ordering::memory_set::MemorySet;
use crate::capture::ordering::snapshot::{
    Failure, Footprint, Milestone, Snapshot, StagedReads, StreamError, WaitForReads,
};
use crate::cl::{self, EventState};
use clreplay_format::memory::{ChunkId, Contents};
use clreplay_wire::mutex::lock;
use std::cell::Cell;
use std::io;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub const STAGING_LIMIT: u64 = 1 << 30;
/// The device's one byte, and memory that no launch uses.
pub const KERNEL_MEMORY: MemorySet = MemorySet::of(0);
pub const OTHER_MEMORY: MemorySet = MemorySet::of(1);
/// How much virtual time passes between two looks at an event.
const PAUSE: Duration = Duration::from_millis(1);
/// A test whose virtual clock gets this far is waiting for something that will never happen.
const END_OF_TIME: Duration = Duration::from_secs(300);

thread_local! {
    pub static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
    /// Whether a second passes each time that this thread looks at the clock. A thread in the
    /// barrier's line waits on a real condition variable, so its time must pass by itself.
    pub static TIME_FLIES: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy)]
pub struct Fake {
    device: &'static Mutex<Device>,
    start: Instant,
}

impl Fake {
    pub fn new() -> Fake {
        let mut device = Device::default();
        device.memory = 1;
        Fake {
            device: Box::leak(Box::new(Mutex::new(device))),
            start: Instant::now(),
        }
    }

    pub fn device(&self) -> MutexGuard<'static, Device> {
        lock(self.device)
    }

    pub fn enqueue(self, queue: QueueRef, action: Action, wait_list: &[EventRef]) -> FakeEvent {
        let id = self.device().enqueue(queue.into(), action, wait_list);
        FakeEvent { fake: self, id }
    }

    pub fn describe(&self, id: QueueId) -> Queue<'static> {
        Queue {
            object: id.to_ref(),
            context: Handle::NULL,
            in_order: self.device().is_in_order(id),
            is_simulator: false,
        }
    }

    fn log(&self, logged: Logged) {
        self.device().log.push(logged);
    }
}

impl Host for Fake {
    type Diversion = FakeDiversion;

    fn now(&self) -> Instant {
        if TIME_FLIES.get() {
            self.sleep(Duration::from_secs(1));
        }
        self.start + self.device().time
    }

    fn sleep(&self, duration: Duration) {
        let mut device = self.device();
        device.time += duration;
        assert!(device.time < END_OF_TIME, "the protocol waits for ever");
    }

    fn pause(&self, _waited: Duration) {
        self.sleep(PAUSE);
    }

    fn divert_callbacks(&self) -> FakeDiversion {
        self.device().diversions += 1;
        FakeDiversion(*self)
    }

    fn is_callback_running(&self) -> bool {
        self.device().running_callbacks > 0
    }

    fn is_in_callback(&self) -> bool {
        IN_CALLBACK.get()
    }

    fn has_pending_user_event(&self) -> bool {
        self.device().pending_user_events > 0
    }

    fn has_unseen_commands(&self) -> bool {
        self.device().has_unseen_commands
    }

    fn staging_limit(&self, _used_bytes: u64) -> u64 {
        STAGING_LIMIT
    }

    /// Starts nothing. A test runs the thread's work itself, when it chooses to.
    fn start_background_thread(&self) -> io::Result<()> {
        let mut device = self.device();
        if device.fails_to_start_threads {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        device.background_threads_started += 1;
        Ok(())
    }
}

impl Driver for Fake {
    type Event = FakeEvent;
    type Gate = FakeGate;
    type Snapshot = FakeSnapshot;

    fn marker(&self, queue: QueueRef, wait_list: &[EventRef]) -> cl::Result<FakeEvent> {
        Ok(self.enqueue(queue, Action::Nothing, wait_list))
    }

    fn after_all(&self, queue: Queue, commands: &[EventRef]) -> cl::Result<FakeEvent> {
        self.marker(queue.object, commands)
    }

    fn has_failed_user_event(&self, _events: &[EventRef]) -> bool {
        false
    }

    fn gate(&self, _queue: QueueRef) -> cl::Result<FakeGate> {
        let id = self.device().open_event();
        Ok(FakeGate { fake: *self, id })
    }

    fn flush(&self, _queue: QueueRef) {
        self.device().run();
    }

    fn flush_queues_of(&self, _events: &[EventRef]) {
        self.device().run();
    }

    fn context_of(&self, queue: Handle) -> Option<Handle> {
        let mut device = self.device();
        device.work += 1;
        device.queue(queue).map(|_| Handle::NULL)
    }

    fn queue<'a>(&self, queue: Handle, _mark: Mark, _turn: &'a Turn) -> Option<Queue<'a>> {
        let id = self.device().queue(queue)?;
        Some(self.describe(id))
    }

    fn release_abandoned_reads(&self) {}
}

pub struct FakeDiversion(Fake);

impl Drop for FakeDiversion {
    fn drop(&mut self) {
        self.0.device().diversions -= 1;
    }
}

pub struct FakeEvent {
    fake: Fake,
    pub id: EventId,
}

impl Event for FakeEvent {
    fn as_ref(&self) -> EventRef<'_> {
        self.fake.device().work += 1;
        self.id.to_ref()
    }

    fn state(&self) -> EventState {
        self.fake.device().state(self.id)
    }
}

/// A staged read is one command.
impl StagedReads for FakeEvent {
    fn events(&self) -> Vec<EventRef<'_>> {
        vec![self.id.to_ref()]
    }

    fn is_busy(&self) -> bool {
        self.state() == EventState::Running
    }
}

pub struct FakeGate {
    fake: Fake,
    id: EventId,
}

impl Gate for FakeGate {
    fn as_ref(&self) -> EventRef<'_> {
        self.id.to_ref()
    }
}

impl Drop for FakeGate {
    fn drop(&mut self) {
        self.fake.device().end(self.id, EventState::Complete);
    }
}

/// A launch on the device's one byte, which claims to have `bytes` of memory.
pub struct FakeSnapshot {
    pub fake: Fake,
    pub bytes: u64,
    pub talks_to_host: bool,
    pub reads_behind_kernel: bool,
}

impl FakeSnapshot {
    /// Reads the byte with a command in the queue.
    fn read(&self, queue: QueueRef, wait: &WaitForReads) -> Result<u8, StreamError> {
        let read = self.fake.enqueue(queue, Action::Read, &[]);
        wait(1, &|| !read.is_busy())?;
        Ok(self.fake.device().result(read.id))
    }
}

fn to_contents(value: u8) -> Vec<Contents> {
    vec![vec![Some(ChunkId::Fast([value; 16]))]]
}

fn from_contents(contents: &[Contents]) -> u8 {
    match contents[0][0] {
        Some(ChunkId::Fast([value, ..])) => value,
        _ => unreachable!("the fake makes no other chunk"),
    }
}

impl Snapshot for FakeSnapshot {
    type Reusable = u8;
    type Reads = FakeEvent;

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn bytes_if_staged(&self) -> u64 {
        self.bytes
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            memory: KERNEL_MEMORY,
            writes: KERNEL_MEMORY,
        }
    }

    fn talks_to_host(&self) -> bool {
        self.talks_to_host
    }

    fn can_queue_reads_behind_kernel(&self) -> bool {
        self.reads_behind_kernel
    }

    fn record(&self, milestone: Milestone) {
        match milestone {
            Milestone::Started | Milestone::Staged | Milestone::Unstaged => {}
            Milestone::Refused => self.fake.log(Logged::Refused),
            Milestone::Gap(gap) => self.fake.log(Logged::Gap(gap)),
            Milestone::InputsFailed(_) => self.fake.log(Logged::InputsFailed),
            Milestone::OutputsFailed(_) => self.fake.log(Logged::OutputsFailed),
            Milestone::Finished { outputs, doubts } => {
                self.fake.log(Logged::Outputs(from_contents(&outputs)));
                for doubt in doubts {
                    self.fake.log(Logged::Doubt(doubt));
                }
            }
        }
    }

    fn stream_inputs(
        &mut self,
        queue: QueueRef,
        reused: Option<&u8>,
        wait: &WaitForReads,
    ) -> Result<(), StreamError> {
        let value = match reused {
            Some(&value) => value,
            None => {
                self.fake.device().streamed_input_reads += 1;
                self.read(queue, wait)?
            }
        };
        self.fake.log(Logged::Inputs(value));
        Ok(())
    }

    fn stream_outputs(
        &self,
        queue: QueueRef,
        wait: &WaitForReads,
    ) -> Result<Vec<Contents>, StreamError> {
        Ok(to_contents(self.read(queue, wait)?))
    }

    fn to_reusable(&self, outputs: &[Contents]) -> u8 {
        from_contents(outputs)
    }

    fn can_reuse(&self, _outputs: &u8) -> bool {
        true
    }

    fn include_all_addressable(&mut self) {}

    fn stage(&self, queue: QueueRef, wait_list: &[EventRef]) -> cl::Result<FakeEvent> {
        Ok(self.fake.enqueue(queue, Action::Read, wait_list))
    }

    fn save_staged_inputs(&mut self, read: &mut FakeEvent) -> Result<(), Failure> {
        let value = self.fake.device().result(read.id);
        self.fake.log(Logged::Inputs(value));
        Ok(())
    }

    fn store_staged_outputs(&self, read: &mut FakeEvent) -> Result<Vec<Contents>, Failure> {
        Ok(to_contents(self.fake.device().result(read.id)))
    }
}

//! A fake application, whose calls inform the protocol as the hooks do.

use super::device::{Action, EventId, Logged, QueueId};
use super::driver::{Fake, FakeEvent, FakeSnapshot, IN_CALLBACK, KERNEL_MEMORY, OTHER_MEMORY};
use crate::api::EventRef;
use crate::capture::ordering::calls::{Admission, Command};
use crate::capture::ordering::memory_set::MemorySet;
use crate::capture::ordering::protocol::Protocol;
use crate::cl::EventState;
use std::time::Duration;

pub struct Application {
    pub fake: Fake,
    pub protocol: &'static Protocol<Fake>,
    /// An in-order queue.
    pub queue: QueueId,
    /// The size that its launches claim to have.
    pub launch_bytes: u64,
    /// Whether they claim to share atomics with the host.
    pub talks_to_host: bool,
    /// Whether their outputs may be read without a wait for the kernel first.
    pub reads_behind_kernel: bool,
}

impl Application {
    pub fn new() -> Application {
        let fake = Fake::new();
        let queue = fake.device().add_queue(true);
        Application {
            fake,
            protocol: Box::leak(Box::new(Protocol::new(fake))),
            queue,
            launch_bytes: 1,
            talks_to_host: false,
            reads_behind_kernel: false,
        }
    }

    pub fn in_order_queue(&self) -> QueueId {
        self.fake.device().add_queue(true)
    }

    pub fn out_of_order_queue(&self) -> QueueId {
        self.fake.device().add_queue(false)
    }

    /// Makes a selected launch in the first queue, and returns the kernel's event.
    pub fn launch(&self) -> EventId {
        self.launch_in(self.queue, &[])
    }

    pub fn launch_in(&self, queue: QueueId, wait_list: &[EventId]) -> EventId {
        let mut kernel = None;
        self.launch_with(queue, wait_list, |wait_list| {
            let event = self.fake.enqueue(queue.to_ref(), Action::Kernel, wait_list);
            kernel = Some(event.id);
            Some(event)
        });
        kernel.expect("the kernel is always enqueued")
    }

    /// Makes a selected launch whose kernel runs until the returned event is [ended](Self::end).
    pub fn launch_slow_kernel(&self) -> EventId {
        let delay = self.delay();
        self.launch_with(self.queue, &[], |wait_list| {
            let wait_list = [wait_list, &[delay.to_ref()]].concat();
            Some(self.enqueue_kernel(&wait_list))
        });
        delay
    }

    /// Makes a selected launch for which `enqueue` stands in for the driver's call. Checks that it
    /// is called exactly once.
    pub fn launch_with(
        &self,
        queue: QueueId,
        wait_list: &[EventId],
        mut enqueue: impl FnMut(&[EventRef]) -> Option<FakeEvent>,
    ) {
        let snapshot = self.snapshot();
        let mut calls = 0;
        let mut counted_enqueue = |wait_list: &[EventRef]| {
            calls += 1;
            enqueue(wait_list)
        };
        let queue = self.fake.describe(queue);
        self.protocol
            .capture(snapshot, queue, &to_refs(wait_list), &mut counted_enqueue);
        assert_eq!(calls, 1);
    }

    fn snapshot(&self) -> FakeSnapshot {
        FakeSnapshot {
            fake: self.fake,
            bytes: self.launch_bytes,
            talks_to_host: self.talks_to_host,
            reads_behind_kernel: self.reads_behind_kernel,
        }
    }

    /// Puts a kernel in the first queue, as the driver's call would.
    pub fn enqueue_kernel(&self, wait_list: &[EventRef]) -> FakeEvent {
        self.fake
            .enqueue(self.queue.to_ref(), Action::Kernel, wait_list)
    }

    /// Enqueues a write to the launches' memory, which is not captured.
    pub fn write(&self, queue: QueueId, value: u8, wait_list: &[EventId]) -> EventId {
        self.enqueue(queue, Action::Write(value), KERNEL_MEMORY, wait_list)
    }

    /// Enqueues a write to memory that no launch uses.
    pub fn write_elsewhere(&self, queue: QueueId, wait_list: &[EventId]) -> EventId {
        self.enqueue(queue, Action::Read, OTHER_MEMORY, wait_list)
    }

    fn enqueue(
        &self,
        queue: QueueId,
        action: Action,
        writes: MemorySet,
        wait_list: &[EventId],
    ) -> EventId {
        let wait_list = to_refs(wait_list);
        let extended = self.protocol.extend_wait_list(&wait_list);
        let wait_list = extended
            .as_ref()
            .map_or(wait_list.clone(), |it| it.events());
        let _admission = self.protocol.admit(Command {
            queue: queue.to_ref().handle(),
            wait_list: &wait_list,
            writes,
        });
        self.fake.enqueue(queue.to_ref(), action, &wait_list).id
    }

    /// Begins a call that may write to `writes`, and that lasts until the result is dropped.
    pub fn begin_call(&self, queue: QueueId, writes: MemorySet) -> Admission<'static> {
        self.protocol.admit(Command {
            queue: queue.to_ref().handle(),
            wait_list: &[],
            writes,
        })
    }

    /// Makes the `clFinish` of a queue whose commands have ended.
    pub fn finish(&self, queue: QueueId) {
        self.protocol.finish_queue(queue.to_ref().handle(), || true);
    }

    /// Returns an event that stands for slow work in the driver, until it is [ended](Self::end).
    pub fn delay(&self) -> EventId {
        self.fake.device().open_event()
    }

    pub fn end(&self, delay: EventId) {
        self.fake.device().end(delay, EventState::Complete);
    }

    pub fn user_event(&self) -> EventId {
        let mut device = self.fake.device();
        device.pending_user_events += 1;
        device.open_event()
    }

    pub fn set_user_event(&self, event: EventId, state: EventState) {
        if state != EventState::Complete {
            self.protocol.user_event_will_fail();
        }
        let mut device = self.fake.device();
        device.pending_user_events -= 1;
        device.end(event, state);
    }

    /// Runs `callback` as a callback on a thread of the driver's, and waits for it.
    pub fn in_callback(&self, callback: impl FnOnce() + Send) {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                IN_CALLBACK.set(true);
                self.fake.device().running_callbacks += 1;
                callback();
                self.fake.device().running_callbacks -= 1;
            });
        });
    }

    /// Returns whether any launch has been saved with a doubt.
    pub fn has_doubt(&self) -> bool {
        let is_doubt = |logged: &Logged| matches!(logged, Logged::Doubt(_));
        self.log().iter().any(is_doubt)
    }

    pub fn log(&self) -> Vec<Logged> {
        self.fake.device().log.clone()
    }

    /// Returns how much virtual time `work` takes.
    pub fn time<T>(&self, work: impl FnOnce() -> T) -> Duration {
        let start = self.fake.device().time;
        work();
        self.fake.device().time - start
    }
}

fn to_refs(events: &[EventId]) -> Vec<EventRef<'static>> {
    events.iter().map(|event| event.to_ref()).collect()
}

//! A command that the application has enqueued, and the order among all of a process's commands.

use super::order::{Clock, Queue, Stamp};
use clreplay_wire::trace::step::{Enqueue, Progress, Role, Site};
use clreplay_wire::trace::{Action, Party};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A command that waits for more lanes than this counts as ended, so that its cost has a bound.
const MAX_LANES: usize = 1024;

/// A command, or a user event.
pub struct Command {
    pub site: Arc<Site>,
    /// The handle of its queue.
    pub queue: Option<u64>,
    /// The number of the last launch that the driver had accepted before it.
    after_launch: Option<u64>,
    pub stamp: Stamp,
    /// What must end before it starts.
    pub waits_for: Clock,
    is_refused: AtomicBool,
}

impl Command {
    pub fn user_event(site: Arc<Site>) -> Arc<Command> {
        Arc::new(Command {
            site,
            queue: None,
            after_launch: None,
            stamp: Stamp::of_gate(),
            waits_for: Clock::default(),
            is_refused: AtomicBool::new(false),
        })
    }

    /// Returns whether it may be running, or yet to run, for all that the host knows.
    pub fn is_in_flight(&self) -> bool {
        !self.stamp.is_seen() && !self.is_refused()
    }

    pub fn is_refused(&self) -> bool {
        self.is_refused.load(Relaxed)
    }

    pub fn refuse(&self) {
        self.is_refused.store(true, Relaxed);
    }

    /// Notes that the host knows how far it has come.
    pub fn see(&self, progress: Progress) {
        self.waits_for.see();
        if progress == Progress::Ended {
            self.stamp.see();
        }
    }

    /// Returns it as a party to a hazard.
    pub fn party(&self, action: Action) -> Party {
        Party {
            queue: self.queue,
            after_launch: self.after_launch,
            ..party_at(&self.site, action)
        }
    }
}

/// Returns a call that is no command as a party to a hazard.
pub fn party_at(site: &Site, action: Action) -> Party {
    Party {
        function: site.function.clone(),
        action,
        queue: None,
        launch: None,
        after_launch: None,
        callers: site.callers.clone(),
    }
}

/// The queues of a process, by their handles.
#[derive(Default)]
pub struct Queues {
    queues: HashMap<u64, Queue>,
    /// Whether a command has had too many lanes.
    pub has_overflowed: bool,
    /// The highest number of a launch that the driver has accepted.
    last_launch: Option<u64>,
}

impl Queues {
    /// Adds a queue, in place of any that had its handle.
    pub fn insert(&mut self, handle: u64, is_in_order: bool) {
        self.queues.insert(handle, Queue::new(is_in_order));
    }

    pub fn remove(&mut self, handle: u64) {
        self.queues.remove(&handle);
    }

    pub fn is_in_order(&self, handle: u64) -> bool {
        self.queues.get(&handle).is_none_or(|it| it.is_in_order)
    }

    /// Adds a command, which waits for some others.
    pub fn add(
        &mut self,
        enqueue: &Enqueue,
        site: Arc<Site>,
        awaited: &[Arc<Command>],
    ) -> Arc<Command> {
        let mut clock = Clock::default();
        let stamps = awaited.iter().flat_map(|it| it.waits_for.stamps());
        clock.extend(stamps.chain(awaited.iter().map(|it| &it.stamp)));

        let queue = self.queues.entry(enqueue.queue);
        let queue = queue.or_insert_with(|| Queue::new(true));
        let is_marker = matches!(enqueue.role, Role::Marker | Role::Barrier);
        let (stamp, waits_for) = queue.add(clock, is_marker && enqueue.waits_for.is_empty());
        if enqueue.role == Role::Barrier {
            queue.set_barrier(&stamp, &waits_for);
        }
        if waits_for.lanes() > MAX_LANES {
            waits_for.see();
            self.has_overflowed = true;
        }
        Arc::new(Command {
            site,
            queue: Some(enqueue.queue),
            after_launch: self.last_launch,
            stamp,
            waits_for,
            is_refused: AtomicBool::new(false),
        })
    }

    /// Notes that the driver has accepted a command, and the last launch that it makes.
    pub fn accept(&mut self, last_launch: Option<u64>) {
        self.last_launch = self.last_launch.max(last_launch);
    }

    /// Notes that the host knows all the commands of a queue to have ended.
    pub fn finish(&self, handle: u64) {
        if let Some(queue) = self.queues.get(&handle) {
            queue.all().see();
        }
    }

    /// Takes every command so far to have ended, since something unknown may have waited for any.
    pub fn finish_all(&self) {
        for queue in self.queues.values() {
            queue.all().see();
        }
    }
}

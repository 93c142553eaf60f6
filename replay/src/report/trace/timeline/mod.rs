//! The timeline of a trace: a track of calls for each thread, tracks of commands for each queue,
//! and an arrow from each enqueue to its execution.

mod chrome;

use super::output::Document;
use anyhow::Result;
use chrome::{Detail, Track};
use clreplay_recorder::trace::Event;
use clreplay_wire::trace::{Command, DeviceTimes, Span};
use std::collections::HashMap;
use std::path::Path;

/// The device's tracks are numbered from here, above any thread's id.
const FIRST_DEVICE_TRACK: u64 = 1 << 23;

/// Which tracks a timeline has.
#[derive(Clone, Copy, Default)]
pub struct Tracks {
    /// A track for each thread.
    pub host: bool,
    /// Tracks for each queue.
    pub device: bool,
    /// The device's tracks are for each kernel, and not for each queue.
    pub per_kernel: bool,
}

/// A timeline that is written as the events come.
pub struct Timeline {
    writer: chrome::Writer,
    tracks: Tracks,
    /// The queues, by process id and handle.
    queues: HashMap<(u32, u64), Queue>,
    queues_created: u64,
    /// A group has one lane, and more where its commands overlap.
    lanes: HashMap<Group, Vec<Lane>>,
    lanes_created: u64,
}

/// The commands that are shown together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    Queue { pid: u32, handle: u64 },
    Name { pid: u32, name: u32 },
}

/// A track of the device, on which no two commands overlap.
struct Lane {
    track: Track,
    /// When its last command ended, by the device's clock.
    device_end: u64,
    /// The same by the host's clock, as it was drawn.
    host_end: u64,
}

#[derive(Default)]
struct Queue {
    title: String,
    /// The host's clock minus the device's, as it was last estimated.
    clock_offset: Option<i64>,
}

impl Queue {
    /// Returns when a command began, by the host's clock.
    ///
    /// The device's time for "queued" lies within the host's call. That bounds the offset between
    /// the clocks. The estimate moves only as far as each command forces it, which follows drift.
    fn host_start(&mut self, call: Span, times: DeviceTimes) -> u64 {
        let queued = match times.queued {
            0 => times.start,
            queued => queued.min(times.start),
        };
        let least = call.start.wrapping_sub(queued) as i64;
        let greatest = least.saturating_add(call.duration as i64);
        let offset = self.clock_offset.unwrap_or(least).clamp(least, greatest);
        self.clock_offset = Some(offset);
        times.start.wrapping_add_signed(offset)
    }
}

impl Timeline {
    pub fn create(path: &Path, tracks: Tracks) -> Result<Timeline> {
        Ok(Timeline {
            writer: chrome::Writer::new(Document::create(path)?),
            tracks,
            queues: HashMap::new(),
            queues_created: 0,
            lanes: HashMap::new(),
            lanes_created: 0,
        })
    }

    /// Draws an event, if it is of a kind that this timeline shows.
    pub fn add(&mut self, event: &Event) {
        match *event {
            Event::ProcessStarted { pid, program } => self.writer.name_process(pid, program),
            Event::QueueCreated {
                pid,
                handle,
                device,
            } => self.add_queue(pid, handle, device),
            Event::CallTimed {
                thread,
                function,
                span,
            } if self.tracks.host => {
                let track = thread_track(thread.pid, thread.id);
                self.writer.call(track, function, span);
            }
            Event::CommandTimed {
                pid,
                name,
                command,
                times,
            } if self.tracks.device => {
                self.add_command(pid, name, command, times);
            }
            _ => {}
        }
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish()
    }

    fn add_queue(&mut self, pid: u32, handle: u64, device: &str) {
        let queue = Queue {
            title: format!("queue {} on {device}", self.queues_created),
            clock_offset: None,
        };
        self.queues.insert((pid, handle), queue);
        self.queues_created += 1;
        // An earlier queue may have had this handle.
        self.lanes.remove(&Group::Queue { pid, handle });
    }

    fn add_command(&mut self, pid: u32, name: &str, command: &Command, times: DeviceTimes) {
        let queue = self.queues.entry((pid, command.queue)).or_default();
        // The arrow leaves just inside the call, before any call that a callback makes within it.
        let sent = command.call.start.saturating_add(1);
        let estimated_start = queue.host_start(command.call, times).max(sent);

        let lane = self.free_lane(pid, name, command, times.start);
        let span = Span {
            // The estimate may have moved back since the lane's last command.
            start: estimated_start.max(lane.host_end),
            // No arrow can end on a slice without length.
            duration: (times.end - times.start).max(1),
        };
        lane.device_end = times.end;
        lane.host_end = span.start.saturating_add(span.duration);
        let track = lane.track;

        let detail = match command.launch {
            Some(launch) => Detail::Launch(launch),
            None => Detail::Bytes(command.bytes),
        };
        self.writer.command(track, name, span, detail);
        if self.tracks.host {
            let caller = thread_track(pid, command.thread);
            self.writer.arrow(caller, sent, track, span.start);
        }
    }

    /// Returns the first lane of a command's group that is free at `device_start`, or a new one.
    fn free_lane(
        &mut self,
        pid: u32,
        name: &str,
        command: &Command,
        device_start: u64,
    ) -> &mut Lane {
        let group = if self.tracks.per_kernel {
            Group::Name {
                pid,
                name: command.name,
            }
        } else {
            Group::Queue {
                pid,
                handle: command.queue,
            }
        };
        let lanes = self.lanes.entry(group).or_default();
        if let Some(index) = lanes
            .iter()
            .position(|lane| lane.device_end <= device_start)
        {
            return &mut lanes[index];
        }

        let track = Track {
            pid,
            id: FIRST_DEVICE_TRACK + self.lanes_created,
        };
        self.lanes_created += 1;
        let group_title = match group {
            Group::Name { .. } => name,
            Group::Queue { handle, .. } => &self.queues[&(pid, handle)].title,
        };
        let index = lanes.len();
        let title = match index {
            0 => group_title.into(),
            _ => format!("{group_title} ({})", index + 1),
        };
        self.writer.name_track(track, &title);
        lanes.push(Lane {
            track,
            device_end: 0,
            host_end: 0,
        });
        &mut lanes[index]
    }
}

fn thread_track(pid: u32, thread: u32) -> Track {
    Track {
        pid,
        id: thread.into(),
    }
}

//! Chrome's trace JSON, written as the records come.

use super::Tracks;
use super::output::Whole;
use anyhow::Result;
use clreplay_wire::trace::Command;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

/// Tracks of the device are numbered from here, above any thread's id.
const FIRST_TRACK: u64 = 1 << 23;

/// One track, on which no two commands overlap.
struct Lane {
    track: u64,
    device_end: u64,
    host_end: u64,
}

#[derive(Default)]
struct Queue {
    title: String,
    /// Host time minus device time.
    offset: Option<i64>,
}

pub struct Timeline {
    file: Whole,
    written: io::Result<()>,
    pending: Vec<u8>,
    tracks: Tracks,
    origin: Option<u64>,
    /// By process and handle.
    queues: HashMap<(u32, u64), Queue>,
    /// By process, and by queue or name.
    lanes: HashMap<(u32, u64), Vec<Lane>>,
    queue_count: u64,
    track_count: u64,
    flow_count: u64,
}

/// Text as a JSON string.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl Timeline {
    pub fn create(path: &Path, tracks: Tracks) -> Result<Timeline> {
        let pending = br#"{"displayTimeUnit":"ns","traceEvents":["#.to_vec();
        let (queues, lanes, queue_count, track_count, flow_count) = Default::default();
        let file = Whole::create(path)?;
        Ok(Timeline {
            file,
            written: Ok(()),
            pending,
            tracks,
            origin: None,
            queues,
            lanes,
            queue_count,
            track_count,
            flow_count,
        })
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.pending.extend_from_slice(text.as_bytes());
        self
    }

    /// `write!` would take most of the launcher's time.
    fn digits(&mut self, mut number: u64, decimals: usize) -> &mut Self {
        let (mut digits, mut at) = ([0; 24], 24);
        while number > 0 || at + decimals + usize::from(decimals > 0) >= 24 {
            at -= 1;
            if decimals > 0 && at + decimals == 23 {
                digits[at] = b'.';
            } else {
                digits[at] = b'0' + (number % 10) as u8;
                number /= 10;
            }
        }
        self.pending.extend_from_slice(&digits[at..]);
        self
    }

    /// Begins an event, after the one before it. Times are written in microseconds.
    fn event(&mut self, head: &str, name: &str, pid: u32, track: u64, time: u64) -> &mut Self {
        if self.pending.len() > 1 << 16 {
            if self.written.is_ok() {
                self.written = self.file.out.write_all(&self.pending);
            }
            self.pending.clear();
        }
        // Rings are read in turn, so a later record may tell of a slightly earlier time.
        let origin = *self
            .origin
            .get_or_insert(time.saturating_sub(1_000_000_000));
        self.text(head)
            .text(r#","name":"#)
            .text(name)
            .text(r#","pid":"#)
            .digits(pid.into(), 0);
        self.text(r#","tid":"#)
            .digits(track, 0)
            .text(r#","ts":"#)
            .digits(time.saturating_sub(origin), 3)
    }

    fn title(&mut self, what: &str, pid: u32, track: u64, title: &str) {
        let title = quoted(title);
        self.text(&format!(
            "{{\"ph\":\"M\",\"name\":\"{what}\",\"pid\":{pid},\"tid\":{track},\"args\":{{\"name\":{title}}}}},\n"
        ));
    }

    pub fn process(&mut self, pid: u32, name: &str) {
        self.title("process_name", pid, pid.into(), name);
    }

    pub fn queue(&mut self, pid: u32, handle: u64, device: &str) {
        self.queues.insert(
            (pid, handle),
            Queue {
                title: format!("queue {} on {device}", self.queue_count),
                offset: None,
            },
        );
        self.queue_count += 1;
        self.lanes.remove(&(pid, handle));
    }

    /// `name` is quoted, here and below.
    pub fn call(&mut self, pid: u32, thread: u32, name: &str, start: u64, duration: u64) {
        if self.tracks.host {
            self.event(r#"{"ph":"X""#, name, pid, thread.into(), start)
                .text(r#","dur":"#)
                .digits(duration, 3)
                .text("},\n");
        }
    }

    /// `times`: when it was queued, began and ended, by the device's clock.
    pub fn command(
        &mut self,
        pid: u32,
        command: &Command,
        name: &str,
        [queued, start, end]: [u64; 3],
    ) {
        if !self.tracks.device {
            return;
        }
        // The command was queued during its call. That ties the clocks together, and follows their drift.
        let queue = self.queues.entry((pid, command.queue)).or_default();
        let earliest = command.called.wrapping_sub(if queued == 0 {
            start
        } else {
            queued.min(start)
        }) as i64;
        let offset = queue
            .offset
            .unwrap_or(earliest)
            .clamp(earliest, earliest.saturating_add(command.duration as i64));
        queue.offset = Some(offset);
        let key = if self.tracks.per_kernel {
            command.name.into()
        } else {
            command.queue
        };
        let lanes = self.lanes.entry((pid, key)).or_default();
        let (at, mut new_title) = (
            lanes
                .iter()
                .position(|lane| lane.device_end <= start)
                .unwrap_or(lanes.len()),
            None,
        );
        if at == lanes.len() {
            let title = if self.tracks.per_kernel {
                name.trim_matches('"')
            } else {
                &queue.title
            };
            new_title = Some(if at == 0 {
                title.into()
            } else {
                format!("{title} ({})", at + 1)
            });
            lanes.push(Lane {
                track: FIRST_TRACK + self.track_count,
                device_end: 0,
                host_end: 0,
            });
            self.track_count += 1;
        }
        let lane = &mut lanes[at];
        let (track, began) = (
            lane.track,
            start.wrapping_add_signed(offset).max(lane.host_end),
        );
        (lane.device_end, lane.host_end) = (end, began.saturating_add(end - start));
        new_title.inspect(|title| self.title("thread_name", pid, track, title));
        if self.tracks.host {
            self.flow_count += 1;
            let (id, during) = (
                self.flow_count,
                (command.called + command.duration / 2).min(began),
            );
            self.event(
                r#"{"ph":"s","cat":"cl""#,
                r#""enqueue""#,
                pid,
                command.thread.into(),
                during,
            );
            self.text(r#","id":"#).digits(id, 0).text("},\n");
            // Without a binding point, an arrow ends at the next slice to begin on the track.
            self.event(r#"{"ph":"f","cat":"cl""#, r#""enqueue""#, pid, track, began)
                .text(r#","id":"#)
                .digits(id, 0)
                .text("},\n");
        }
        self.event(r#"{"ph":"X","cat":"device""#, name, pid, track, began)
            .text(r#","dur":"#)
            .digits(end - start, 3);
        match command.launch {
            Some(launch) => self.text(r#","args":{"launch":"#).digits(launch, 0),
            None => self.text(r#","args":{"bytes":"#).digits(command.bytes, 0),
        };
        self.text("}},\n");
    }

    pub fn finish(mut self) -> Result<()> {
        if self.pending.ends_with(b",\n") {
            self.pending.truncate(self.pending.len() - 2);
        }
        self.text("\n]}\n");
        let written = self
            .written
            .and_then(|()| self.file.out.write_all(&self.pending));
        self.file.finish(written)
    }
}

//! Writes Chrome's trace event format, which Perfetto reads.
//!
//! A busy application makes millions of events, so they are streamed, and their JSON is put
//! together by hand. `write!` would take most of the collector's time.

use crate::report::trace::output::{BUFFER_BYTES, Document};
use anyhow::Result;
use clreplay_wire::trace::Span;

/// How far before the first event the timeline starts, in nanoseconds. The processes' records are
/// read in turn, so a later event may have a slightly earlier time.
const LEAD_TIME: u64 = 1_000_000_000;
const NANOSECONDS_PER_MICROSECOND: u64 = 1000;
/// The decimal digits of the largest `u64`.
const MAX_DIGITS: usize = 20;

/// One row of the timeline. The format calls it a thread, whether or not it is one.
#[derive(Clone, Copy)]
pub struct Track {
    pub pid: u32,
    pub id: u64,
}

/// The figure that Perfetto shows when a command is clicked.
pub enum Detail {
    Launch(u64),
    Bytes(u64),
}

/// A file of events. Every time that it is given is in nanoseconds on the host's clock.
pub struct Writer {
    document: Document,
    /// What has not been handed to the document yet.
    buffer: Vec<u8>,
    has_events: bool,
    /// The time that is written as 0.
    origin: Option<u64>,
    arrows: u64,
}

impl Writer {
    pub fn new(document: Document) -> Writer {
        Writer {
            document,
            buffer: br#"{"displayTimeUnit":"ns","traceEvents":["#.to_vec(),
            has_events: false,
            origin: None,
            arrows: 0,
        }
    }

    pub fn name_process(&mut self, pid: u32, name: &str) {
        let track = Track {
            pid,
            id: pid.into(),
        };
        self.metadata("process_name", track, name);
    }

    pub fn name_track(&mut self, track: Track, name: &str) {
        self.metadata("thread_name", track, name);
    }

    /// Adds the slice for a call on a thread's track.
    pub fn call(&mut self, track: Track, name: &str, span: Span) {
        self.begin(r#""ph":"X""#, name, track);
        self.span(span);
        self.raw("}");
    }

    /// Adds the slice for a command on a track of the device.
    pub fn command(&mut self, track: Track, name: &str, span: Span, detail: Detail) {
        self.begin(r#""ph":"X","cat":"device""#, name, track);
        self.span(span);
        match detail {
            Detail::Launch(launch) => self.number_field(r#","args":{"launch":"#, launch),
            Detail::Bytes(bytes) => self.number_field(r#","args":{"bytes":"#, bytes),
        }
        self.raw("}}");
    }

    /// Adds an arrow from the slice that `from` has at `from_time`, to the one that `to` has at
    /// `to_time`. Both must have been added, since Perfetto takes events of one time in order.
    pub fn arrow(&mut self, from: Track, from_time: u64, to: Track, to_time: u64) {
        self.arrows += 1;
        self.arrow_end(r#""ph":"s","cat":"cl""#, from, from_time);
        // Without this binding point, the arrow would end on the slice that begins next.
        self.arrow_end(r#""ph":"f","bp":"e","cat":"cl""#, to, to_time);
    }

    pub fn finish(mut self) -> Result<()> {
        self.raw("\n]}\n");
        self.document.write(&self.buffer);
        self.document.finish()
    }

    fn metadata(&mut self, kind: &str, track: Track, name: &str) {
        self.begin(r#""ph":"M""#, kind, track);
        self.raw(r#","args":{"name":"#);
        self.string(name);
        self.raw("}}");
    }

    fn arrow_end(&mut self, phase: &str, track: Track, time: u64) {
        self.begin(phase, "enqueue", track);
        self.timestamp(time);
        self.number_field(r#","id":"#, self.arrows);
        self.raw("}");
    }

    /// Opens an event with the fields that every event has. `phase` is the JSON of its kind.
    fn begin(&mut self, phase: &str, name: &str, track: Track) {
        if self.buffer.len() > BUFFER_BYTES {
            self.document.write(&self.buffer);
            self.buffer.clear();
        }
        if self.has_events {
            self.raw(",\n");
        }
        self.has_events = true;
        self.raw("{");
        self.raw(phase);
        self.raw(r#","name":"#);
        self.string(name);
        self.number_field(r#","pid":"#, track.pid.into());
        self.number_field(r#","tid":"#, track.id);
    }

    fn span(&mut self, span: Span) {
        self.timestamp(span.start);
        self.microseconds_field(r#","dur":"#, span.duration);
    }

    fn timestamp(&mut self, time: u64) {
        let origin = *self.origin.get_or_insert(time.saturating_sub(LEAD_TIME));
        self.microseconds_field(r#","ts":"#, time.saturating_sub(origin));
    }

    fn microseconds_field(&mut self, key: &str, nanoseconds: u64) {
        self.number_field(key, nanoseconds / NANOSECONDS_PER_MICROSECOND);
        self.raw(".");
        let decimals = NANOSECONDS_PER_MICROSECOND.ilog10() as usize;
        self.digits(nanoseconds % NANOSECONDS_PER_MICROSECOND, decimals);
    }

    fn number_field(&mut self, key: &str, number: u64) {
        self.raw(key);
        self.digits(number, 1);
    }

    /// Writes a number in decimal, with leading zeros up to `min_digits`.
    fn digits(&mut self, mut number: u64, min_digits: usize) {
        let mut digits = [b'0'; MAX_DIGITS];
        let mut first = MAX_DIGITS;
        while number > 0 {
            first -= 1;
            digits[first] += (number % 10) as u8;
            number /= 10;
        }
        let first = first.min(MAX_DIGITS - min_digits);
        self.buffer.extend_from_slice(&digits[first..]);
    }

    fn string(&mut self, text: &str) {
        serde_json::to_writer(&mut self.buffer, text).expect("memory takes every write");
    }

    fn raw(&mut self, json: &str) {
        self.buffer.extend_from_slice(json.as_bytes());
    }
}

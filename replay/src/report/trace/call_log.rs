//! The log of calls, for `--calls` and `--errors`.
//!
//! A call has one line with its result. If it is still running when something else must be said,
//! it has two: `clFinish(queue=0x1) ...` and later `... clFinish -> CL_SUCCESS`.

use super::output::Text;
use clreplay_format::text::{escape, indent};
use clreplay_recorder::trace::Thread;
use clreplay_wire::trace::{CallText, Refusal};
use std::time::Duration;

/// How far a build log or a reason is indented.
const DETAIL_INDENT: usize = 4;

/// Writes the log, and keeps each call until it returns.
pub struct CallLog {
    pub output: Text,
    /// The time of the first call, from which the log counts its seconds.
    first_call: Option<u64>,
    /// The calls that have not returned, oldest first. A thread can have several, since a
    /// callback's calls lie inside another.
    running: Vec<RunningCall>,
}

struct RunningCall {
    thread: Thread,
    /// How each of its lines begins: the time, the thread, and perhaps the enqueue number.
    prefix: String,
    call: CallText,
    /// Whether its first line has been written.
    is_shown: bool,
}

impl CallLog {
    pub fn new(output: Text) -> CallLog {
        CallLog {
            output,
            first_call: None,
            running: Vec::new(),
        }
    }

    /// Notes a call that is about to be made, at `time` nanoseconds.
    pub fn enter(&mut self, thread: Thread, time: u64, enqueue: Option<u64>, call: CallText) {
        self.show_running();
        let first_call = *self.first_call.get_or_insert(time);
        let seconds = Duration::from_nanos(time.saturating_sub(first_call)).as_secs_f64();
        let mut prefix = format!("{seconds:10.6} {}", label(thread));
        if let Some(enqueue) = enqueue {
            prefix += &format!(" enqueue {enqueue}:");
        }
        self.running.push(RunningCall {
            thread,
            prefix,
            call,
            is_shown: false,
        });
    }

    /// Logs the result of the call that the thread entered last, and why it was refused.
    pub fn leave(&mut self, thread: Thread, result: &str, refusal: Option<&Refusal>) {
        let Some(index) = self.running.iter().rposition(|call| call.thread == thread) else {
            return;
        };
        let returned = self.running.remove(index);
        self.show_running();
        let call = if returned.is_shown {
            format!("... {}", escape(&returned.call.function))
        } else {
            escape(&returned.call)
        };
        let line = format!("{} {call} -> {}", returned.prefix, escape(result));
        self.output.line(&line);
        if let Some(reason) = refusal.and_then(reason_with_place) {
            self.output.line(&indent(&escape(reason), DETAIL_INDENT));
        }
    }

    /// Writes the first line of the call that was entered last, unless that has been done.
    pub fn show_running(&mut self) {
        if let Some(running) = self.running.last_mut()
            && !running.is_shown
        {
            running.is_shown = true;
            let line = format!("{} {} ...", running.prefix, escape(&running.call));
            self.output.line(&line);
        }
    }

    pub fn build_log(&mut self, device: &str, log: &str) {
        let log = indent(log, DETAIL_INDENT);
        let lines = format!("  build log on {}:\n{log}", escape(device));
        self.output.line(&lines);
    }

    /// Logs the calls that never returned, and returns their text.
    pub fn finish(&mut self) -> Vec<String> {
        let mut unfinished = Vec::new();
        for running in self.running.drain(..) {
            let call = escape(&running.call);
            let line = format!("{} {call} did not return", running.prefix);
            self.output.line(&line);
            unfinished.push(call);
        }
        self.output.flush();
        unfinished
    }
}

/// Words why a call was refused, and when and where it was made, if there is a reason.
fn reason_with_place(refusal: &Refusal) -> Option<String> {
    let mut words = refusal.reason.clone()?;
    if let Some(number) = refusal.launch {
        words += &format!("; it would have been launch {number}");
    }
    if !refusal.caller.is_empty() {
        words += &format!("; called from {}", refusal.caller);
    }
    Some(words)
}

/// Returns `[pid]` for a process's first thread, and `[pid/thread]` for any other.
fn label(Thread { pid, id }: Thread) -> String {
    if id == pid {
        format!("[{pid}]")
    } else {
        format!("[{pid}/{id}]")
    }
}

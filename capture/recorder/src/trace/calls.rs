//! The log of calls. A call has one line, unless it is still running when something else must be said.

use super::Text;
use crate::ui;

/// A process and a thread in it.
pub type Thread = (u32, u32);

struct Open {
    thread: Thread,
    prefix: String,
    call: String,
    is_shown: bool,
}

pub struct Log {
    pub out: Text,
    enqueue_numbers: bool,
    began: Option<u64>,
    /// Calls that have not returned, oldest first. A callback's calls lie inside another on the same thread.
    open: Vec<Open>,
}

fn prefix((pid, thread): Thread) -> String {
    if pid == thread {
        format!("[{pid}]")
    } else {
        format!("[{pid}/{thread}]")
    }
}

impl Log {
    pub fn new(out: Text, enqueue_numbers: bool) -> Log {
        Log {
            out,
            enqueue_numbers,
            began: None,
            open: Vec::new(),
        }
    }

    pub fn enter(&mut self, thread: Thread, time: u64, enqueue: u64, call: &str) {
        self.show_running();
        let seconds = time.saturating_sub(*self.began.get_or_insert(time)) as f64 / 1e9;
        let enqueue = if self.enqueue_numbers {
            format!(" enqueue {enqueue}:")
        } else {
            String::new()
        };
        let prefix = format!("{seconds:10.6} {}{enqueue}", prefix(thread));
        self.open.push(Open {
            thread,
            prefix,
            call: ui::escape(call),
            is_shown: false,
        });
    }

    pub fn leave(&mut self, thread: Thread, result: &str) {
        let Some(at) = self.open.iter().rposition(|open| open.thread == thread) else {
            return;
        };
        let Open {
            prefix,
            call,
            is_shown,
            ..
        } = self.open.remove(at);
        self.show_running();
        let call = if is_shown {
            format!("... {}", call.split('(').next().unwrap_or_default())
        } else {
            call
        };
        self.out
            .line(&format!("{prefix} {call} -> {}", ui::escape(result)));
    }

    /// Shows the call that was entered last, if it has not been.
    pub fn show_running(&mut self) {
        if let Some(open) = self.open.last_mut().filter(|open| !open.is_shown) {
            open.is_shown = true;
            self.out.line(&format!("{} {} ...", open.prefix, open.call));
        }
    }

    pub fn build_log(&mut self, device: &str, log: &str) {
        self.out.line(&format!(
            "  build log on {}:\n{}",
            ui::escape(device),
            ui::indent(log, 4)
        ));
    }

    /// Logs the calls that never returned, and returns them.
    pub fn end(&mut self) -> Vec<String> {
        let unfinished = std::mem::take(&mut self.open);
        unfinished.iter().for_each(|open| {
            self.out
                .line(&format!("{} {} did not return", open.prefix, open.call))
        });
        unfinished.into_iter().map(|open| open.call).collect()
    }
}

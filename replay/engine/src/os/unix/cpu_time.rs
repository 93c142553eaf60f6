//! How much of the CPU a process has used, as Linux's `/proc` tells it.

use std::fs;
use std::time::Duration;

/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);
/// How many fields of `stat` lie between the process's name and its times.
const FIELDS_BEFORE_TIMES: usize = 11;
/// The times are those in user and in kernel mode, of the process and of its children that ended.
const TIME_FIELDS: usize = 4;

/// Returns the CPU time of a process, with all its threads and descendants, if that can be known.
/// Some drivers compile or link in a child.
pub(crate) fn cpu_time(process: u32) -> Option<Duration> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // The name stands in brackets, and may hold anything.
    let (_, after_name) = stat.rsplit_once(')')?;
    let fields = after_name.split_whitespace().skip(FIELDS_BEFORE_TIMES);
    let ticks = fields.take(TIME_FIELDS).flat_map(str::parse::<u32>);
    let own: Duration = ticks.map(|count| TICK * count).sum();
    let of_children: Duration = children(process).into_iter().flat_map(cpu_time).sum();
    Some(own + of_children)
}

/// Returns the living children of all of a process's threads.
fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task"));
    let mut children = Vec::new();
    for thread in threads.into_iter().flatten().flatten() {
        let list = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        children.extend(list.split_whitespace().flat_map(str::parse::<u32>));
    }
    children
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::{Command, Stdio};
    use std::thread;

    /// Far more looks, a tick apart, than any machine needs.
    const MOST_LOOKS: usize = 10_000;

    #[test]
    fn a_process_that_only_waits_has_the_time_of_its_busy_child() {
        let mut command = Command::new("sh");
        command.args(["-c", "while :; do :; done & read end_of_input; kill $!"]);
        let mut parent = command.stdin(Stdio::piped()).spawn().unwrap();
        let is_seen = (0..MOST_LOOKS).any(|_| {
            thread::sleep(TICK);
            cpu_time(parent.id()) >= Some(10 * TICK)
        });
        // This closes its input.
        parent.wait().unwrap();
        assert!(is_seen);
    }
}

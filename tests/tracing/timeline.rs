//! The timeline, which is a list of events in Chrome's trace format.

use super::traced;
use crate::harness::Sandbox;
use serde_json::Value;

// The kinds of event, as the field `ph` gives them.
const METADATA: &str = "M";
/// A call on the host or a command on the device, with its start and its duration.
const SLICE: &str = "X";
/// The two ends of an arrow, each of which lies on a slice.
const ARROW_START: &str = "s";
const ARROW_END: &str = "f";

struct Timeline(Value);

impl Timeline {
    /// Returns the events of one kind, in the order of the file.
    fn events(&self, kind: &str) -> Vec<&Value> {
        let events = self.0["traceEvents"].as_array().unwrap();
        events.iter().filter(|event| event["ph"] == kind).collect()
    }

    /// Returns the slices that one end of an arrow lies on.
    fn slices_under(&self, point: &Value) -> Vec<&Value> {
        let mut slices = self.events(SLICE);
        slices.retain(|slice| slice["pid"] == point["pid"] && slice["tid"] == point["tid"]);
        slices.retain(|slice| (start(slice)..=end(slice)).contains(&start(point)));
        slices
    }

    /// Returns the host's call of `clEnqueueReadBuffer` in a process.
    fn read_call(&self, pid: &Value) -> &Value {
        let is_read_call = |slice: &&Value| {
            let is_on_host = slice["cat"].is_null();
            is_on_host && slice["pid"] == *pid && slice["name"] == "clEnqueueReadBuffer"
        };
        self.events(SLICE).into_iter().find(is_read_call).unwrap()
    }
}

/// Converts the file's microseconds to whole nanoseconds, which can be added and compared exactly.
fn nanoseconds(microseconds: &Value) -> u64 {
    (microseconds.as_f64().unwrap() * 1e3).round() as u64
}

fn start(event: &Value) -> u64 {
    nanoseconds(&event["ts"])
}

fn end(slice: &Value) -> u64 {
    start(slice) + nanoseconds(&slice["dur"])
}

#[test]
fn the_timeline_joins_each_enqueue_to_its_execution_in_every_process() {
    const PROCESSES: usize = 2;
    const COMMANDS_IN_EACH: usize = 4;
    let sandbox = Sandbox::new();
    let twice = format!("sh -c '{0} && {0}'", traced("sequence"));
    sandbox.trace("--timeline t.json", &twice).exits(0);
    let timeline = Timeline(sandbox.json("t.json"));

    let mut process_names = timeline.events(METADATA);
    process_names.retain(|event| event["name"] == "process_name");
    assert_eq!(process_names.len(), PROCESSES);

    let arrow_starts = timeline.events(ARROW_START);
    let arrow_ends = timeline.events(ARROW_END);
    assert_eq!(arrow_starts.len(), PROCESSES * COMMANDS_IN_EACH);
    assert_eq!(arrow_ends.len(), PROCESSES * COMMANDS_IN_EACH);
    for (from, to) in arrow_starts.into_iter().zip(arrow_ends) {
        assert_eq!(from["id"], to["id"]);
        assert!(start(from) <= start(to));
        // Only then does a viewer end the arrow on the slice under it, and not on the next.
        assert_eq!(to["bp"], "e");

        let [call] = timeline.slices_under(from)[..] else {
            panic!("{from} is not on exactly one slice");
        };
        assert!(call["name"].as_str().unwrap().starts_with("clEnqueue"));
        // Any later, it could lie on a call that a callback makes inside this one.
        assert_eq!(start(from), start(call) + 1);
        let [.., command] = timeline.slices_under(to)[..] else {
            panic!("{to} is on no slice");
        };
        assert_eq!(command["cat"], "device");
        // The blocking read returns after every command, if host and device share one clock.
        assert!(start(command) <= end(timeline.read_call(&call["pid"])));
    }
}

//! The hazards of a trace, as text and as JSON. `docs/hazards.md` documents both.

use clreplay_format::kernel_name;
use clreplay_format::text::{count, escape, join, size};
use clreplay_recorder::trace::{Caller, FoundHazard, Hazards, Summary};
use clreplay_wire::trace::{Action, Certainty, HazardKind, HazardMemory, Party, PartyLaunch};
use serde::Serialize;

/// How many of the things that were not watched the text lists. The JSON has them all.
const UNWATCHED_LISTED: usize = 12;

/// Returns the section of the report that lists the hazards, or says that there are none.
pub fn text(summary: &Summary) -> String {
    let hazards = &summary.hazards;
    let names_processes = summary.processes > 1;
    let found = hazards.found.iter();
    let mut sections: Vec<_> = found
        .map(|it| hazard_text(it, hazards, names_processes))
        .collect();
    if !hazards.unwatched.is_empty() {
        sections.push(unwatched(hazards));
    }
    sections.push(totals(hazards));
    sections.join("\n\n")
}

fn unwatched(hazards: &Hazards) -> String {
    let mut lines = vec!["not watched:".to_owned()];
    lines.extend(hazards.unwatched.iter().take(UNWATCHED_LISTED).map(escape));
    if let more @ 1.. = hazards.unwatched.len().saturating_sub(UNWATCHED_LISTED) {
        lines.push(format!("and {more} more, which --json lists"));
    }
    lines.join("\n  ")
}

fn totals(hazards: &Hazards) -> String {
    let is_certain = |found: &&FoundHazard| found.first.certainty == Certainty::Certain;
    let certain = hazards.found.iter().filter(is_certain).count();
    let possible = hazards.found.len() - certain;
    let mut text = match hazards.found.len() {
        0 => "no hazards found".to_owned(),
        all => format!(
            "{}: {certain} certain, {possible} possible",
            count(all, "hazard")
        ),
    };
    if hazards.unlisted > 0 {
        text += &format!("; {} more not listed", hazards.unlisted);
    }
    if hazards.suppressed > 0 {
        text += &format!("; {} suppressed", hazards.suppressed);
    }
    text
}

fn hazard_text(found: &FoundHazard, hazards: &Hazards, names_process: bool) -> String {
    let hazard = &found.first;
    let mut heading = format!(
        "{} hazard [{}]: {}",
        certainty_word(hazard.certainty),
        hazard.kind.code(),
        message(hazard.kind)
    );
    if found.count > 1 {
        heading += &format!(" ({} times; this is the first)", found.count);
    }
    let mut lines = vec![heading];
    if names_process {
        lines.push(match found.process {
            Some(number) => format!("  in process {number} (pid {})", found.pid),
            None => format!("  in pid {}", found.pid),
        });
    }
    lines.extend(hazard.memory.as_ref().map(memory_line));
    for party in &hazard.parties {
        lines.push(party_line(party));
        lines.extend(hazards.callers_of(party).iter().map(caller_line));
    }
    join(lines.iter().map(escape), "\n")
}

fn message(kind: HazardKind) -> &'static str {
    match kind {
        HazardKind::Race => "nothing orders two commands that use the same bytes",
        HazardKind::HostMemory => {
            "host memory is changed or freed before a non-blocking transfer is known to have run"
        }
        HazardKind::Released => "a command uses an object that was released",
        HazardKind::Mapped => "a command uses memory that is still mapped",
        HazardKind::Unset => "a command reads memory that nothing wrote",
        HazardKind::ReadOnlyWrite => "a kernel writes to read-only memory",
        HazardKind::Overflow => "a kernel writes past the end of its memory",
    }
}

fn certainty_word(certainty: Certainty) -> &'static str {
    match certainty {
        Certainty::Certain => "certain",
        Certainty::Possible => "possible",
    }
}

fn memory_line(memory: &HazardMemory) -> String {
    let mut line = format!(
        "  bytes {} to {} of {} {:#x} ({})",
        memory.bytes.start,
        memory.bytes.end - 1,
        memory.kind.noun(),
        memory.handle,
        size(memory.size)
    );
    if let Ok(excess @ 1..) = u64::try_from(memory.bytes.end - memory.size as i64) {
        line += &format!(", up to {} past its end", count(excess, "byte"));
    }
    line
}

fn party_line(party: &Party) -> String {
    let mut line = format!("  {} ", action_words(party.action));
    if let Some(launch) = &party.launch {
        line += &format!("{}, ", launch_words(launch));
    }
    line += &party.function;
    if let Some(queue) = party.queue {
        line += &format!(" in queue {queue:#x}");
    }
    if let (None, Some(number)) = (&party.launch, party.after_launch) {
        line += &format!(", after launch {number}");
    }
    line
}

fn caller_line(caller: &Caller) -> String {
    let place = match &caller.line {
        Some((file, line)) => format!("{file}:{line}"),
        None => caller.place.to_string(),
    };
    match &caller.function {
        Some(function) => format!("    at {function} ({place})"),
        None => format!("    at {place}"),
    }
}

fn launch_words(launch: &PartyLaunch) -> String {
    let kernel = kernel_name::readable(&launch.kernel);
    let mut words = match launch.number {
        Some(number) => format!("launch {number} of {kernel}"),
        None => format!("kernel {kernel}"),
    };
    if let Some(index) = launch.argument {
        words += &format!(", argument {index}");
    }
    if let Some(name) = &launch.argument_name {
        words += &format!(" ({name})");
    }
    words
}

fn action_words(action: Action) -> &'static str {
    match action {
        Action::Creates => "made by",
        Action::Reads => "read by",
        Action::Writes => "written by",
        Action::MayRead => "may be read by",
        Action::MayWrite => "may be written by",
        Action::Uses => "used by",
        Action::Maps => "mapped by",
        Action::Releases => "released by",
        Action::FindsChanged => "changed by the host before",
        Action::FindsFreed => "freed by the host before",
    }
}

fn action_code(action: Action) -> &'static str {
    match action {
        Action::Creates => "creates",
        Action::Reads => "reads",
        Action::Writes => "writes",
        Action::MayRead => "may_read",
        Action::MayWrite => "may_write",
        Action::Uses => "uses",
        Action::Maps => "maps",
        Action::Releases => "releases",
        Action::FindsChanged => "finds_changed",
        Action::FindsFreed => "finds_freed",
    }
}

/// The fields that `--hazards` adds to the JSON report.
#[derive(Serialize)]
pub struct Fields<'a> {
    hazards: Vec<HazardRow<'a>>,
    hazards_suppressed: u64,
    hazards_unlisted: u64,
    unwatched: Vec<String>,
}

impl<'a> Fields<'a> {
    pub fn new(hazards: &'a Hazards) -> Self {
        let row = |found| HazardRow::new(found, hazards);
        Fields {
            hazards: hazards.found.iter().map(row).collect(),
            hazards_suppressed: hazards.suppressed,
            hazards_unlisted: hazards.unlisted,
            unwatched: hazards.unwatched.iter().map(ToString::to_string).collect(),
        }
    }
}

#[derive(Serialize)]
struct HazardRow<'a> {
    code: &'static str,
    certainty: &'static str,
    message: &'static str,
    count: u64,
    pid: u32,
    process: Option<u32>,
    memory: Option<MemoryRow>,
    calls: Vec<CallRow<'a>>,
}

impl<'a> HazardRow<'a> {
    fn new(found: &'a FoundHazard, hazards: &Hazards) -> Self {
        let hazard = &found.first;
        let call_row = |party| CallRow::new(party, hazards.callers_of(party));
        HazardRow {
            code: hazard.kind.code(),
            certainty: certainty_word(hazard.certainty),
            message: message(hazard.kind),
            count: found.count,
            pid: found.pid,
            process: found.process,
            memory: hazard.memory.as_ref().map(MemoryRow::new),
            calls: hazard.parties.iter().map(call_row).collect(),
        }
    }
}

#[derive(Serialize)]
struct MemoryRow {
    kind: &'static str,
    handle: String,
    size: u64,
    start: i64,
    end: i64,
}

impl MemoryRow {
    fn new(memory: &HazardMemory) -> Self {
        MemoryRow {
            kind: memory.kind.noun(),
            handle: format!("{:#x}", memory.handle),
            size: memory.size,
            start: memory.bytes.start,
            end: memory.bytes.end,
        }
    }
}

#[derive(Serialize)]
struct CallRow<'a> {
    function: &'a str,
    action: &'static str,
    queue: Option<String>,
    kernel: Option<&'a str>,
    launch: Option<u64>,
    after_launch: Option<u64>,
    argument: Option<u32>,
    argument_name: Option<&'a str>,
    callers: Vec<CallerRow>,
}

impl<'a> CallRow<'a> {
    fn new(party: &'a Party, callers: Vec<Caller>) -> Self {
        let launch = party.launch.as_ref();
        CallRow {
            function: &party.function,
            action: action_code(party.action),
            queue: party.queue.map(|queue| format!("{queue:#x}")),
            kernel: launch.map(|launch| launch.kernel.as_str()),
            launch: launch.and_then(|launch| launch.number),
            after_launch: party.after_launch,
            argument: launch.and_then(|launch| launch.argument),
            argument_name: launch.and_then(|launch| launch.argument_name.as_deref()),
            callers: callers.into_iter().map(CallerRow::new).collect(),
        }
    }
}

#[derive(Serialize)]
struct CallerRow {
    place: String,
    function: Option<String>,
    file: Option<String>,
    line: Option<u32>,
}

impl CallerRow {
    fn new(caller: Caller) -> Self {
        let (file, line) = caller.line.unzip();
        CallerRow {
            place: caller.place.to_string(),
            function: caller.function,
            file,
            line,
        }
    }
}

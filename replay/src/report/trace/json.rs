//! A trace's report as JSON. `docs/tracing.md` documents the fields, and scripts depend on them.

use super::hazards;
use super::report::Report;
use clreplay_recorder::trace::{
    CallTotals, KernelTotals, Leak, Refused, Statistics, TransferTotals, UnfinishedCommand,
};
use serde::Serialize;
use std::collections::BTreeSet;

/// Returns the JSON for a report and the words of its `problems`.
pub fn render(report: &Report, problems: &BTreeSet<String>) -> serde_json::Result<String> {
    let summary = report.summary;
    let kernel_row = |kernel| KernelRow::new(kernel, report);
    let unfinished_commands = summary.unfinished_commands.iter();
    let leak_rows = || summary.leaks.iter().map(LeakRow::new).collect();
    let hazard_fields = || hazards::Fields::new(&summary.hazards);
    let root = Root {
        command: report.application,
        status: report.ending.map(|ending| ending.status),
        calls: summary.calls.iter().map(CallRow::new).collect(),
        kernels: summary.kernels.iter().map(kernel_row).collect(),
        transfers: summary.transfers.iter().map(TransferRow::new).collect(),
        untimed: summary.untimed,
        refusals: summary.refusals.iter().map(RefusalRow::new).collect(),
        unfinished_calls: report.ending.map_or(&[], |ending| &ending.unfinished_calls),
        unfinished_commands: unfinished_commands.map(UnfinishedRow::new).collect(),
        leaks: report.covers_leaks().then(leak_rows),
        hazards: report.config.hazards.then(hazard_fields),
        problems,
    };
    Ok(serde_json::to_string_pretty(&root)? + "\n")
}

#[derive(Serialize)]
struct Root<'a> {
    command: &'a [String],
    status: Option<u8>,
    calls: Vec<CallRow<'a>>,
    kernels: Vec<KernelRow<'a>>,
    transfers: Vec<TransferRow<'a>>,
    untimed: u64,
    refusals: Vec<RefusalRow<'a>>,
    unfinished_calls: &'a [String],
    unfinished_commands: Vec<UnfinishedRow<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    leaks: Option<Vec<LeakRow<'a>>>,
    #[serde(flatten)]
    hazards: Option<hazards::Fields<'a>>,
    problems: &'a BTreeSet<String>,
}

/// The fields that every row of times has.
#[derive(Serialize)]
struct Times<'a> {
    name: &'a str,
    count: u64,
    total_ns: u64,
    min_ns: u64,
    median_ns: u64,
    max_ns: u64,
}

impl<'a> Times<'a> {
    fn new(name: &'a str, times: Statistics) -> Self {
        Times {
            name,
            count: times.count,
            total_ns: times.total,
            min_ns: times.minimum,
            median_ns: times.median,
            max_ns: times.maximum,
        }
    }
}

#[derive(Serialize)]
struct CallRow<'a> {
    #[serde(flatten)]
    times: Times<'a>,
    failed: u64,
}

impl<'a> CallRow<'a> {
    fn new(call: &'a CallTotals) -> Self {
        CallRow {
            times: Times::new(&call.name, call.times),
            failed: call.failed,
        }
    }
}

#[derive(Serialize)]
struct KernelRow<'a> {
    #[serde(flatten)]
    times: Times<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    slowest: Option<Slowest>,
}

impl<'a> KernelRow<'a> {
    fn new(kernel: &'a KernelTotals, report: &Report) -> Self {
        KernelRow {
            times: Times::new(&kernel.name, kernel.times),
            slowest: Slowest::of(kernel, report),
        }
    }
}

#[derive(Serialize)]
struct Slowest {
    process: u32,
    launch: u64,
    capture: String,
}

impl Slowest {
    fn of(kernel: &KernelTotals, report: &Report) -> Option<Slowest> {
        let slowest = kernel.slowest?;
        Some(Slowest {
            process: slowest.process,
            launch: slowest.number,
            capture: report.capture_command(kernel)?,
        })
    }
}

#[derive(Serialize)]
struct TransferRow<'a> {
    #[serde(flatten)]
    times: Times<'a>,
    bytes: u64,
}

impl<'a> TransferRow<'a> {
    fn new(transfer: &'a TransferTotals) -> Self {
        TransferRow {
            times: Times::new(&transfer.name, transfer.times),
            bytes: transfer.bytes,
        }
    }
}

#[derive(Serialize)]
struct RefusalRow<'a> {
    call: &'a str,
    status: &'a str,
    kernel: Option<&'a str>,
    launch: Option<u64>,
    reason: Option<&'a str>,
    caller: &'a str,
    count: u64,
}

impl<'a> RefusalRow<'a> {
    fn new(refused: &'a Refused) -> Self {
        let refusal = &refused.refusal;
        RefusalRow {
            call: &refusal.function,
            status: &refused.status,
            kernel: refusal.kernel.as_deref(),
            launch: refusal.launch,
            reason: refusal.reason.as_deref(),
            caller: &refusal.caller,
            count: refused.count,
        }
    }
}

#[derive(Serialize)]
struct UnfinishedRow<'a> {
    name: &'a str,
    launch: Option<u64>,
}

impl<'a> UnfinishedRow<'a> {
    fn new(command: &'a UnfinishedCommand) -> Self {
        UnfinishedRow {
            name: &command.name,
            launch: command.launch,
        }
    }
}

#[derive(Serialize)]
struct LeakRow<'a> {
    pid: u32,
    kind: &'static str,
    handle: String,
    references: u64,
    bytes: u64,
    call: String,
    caller: &'a str,
}

impl<'a> LeakRow<'a> {
    fn new(leak: &'a Leak) -> Self {
        LeakRow {
            pid: leak.pid,
            kind: leak.object.kind.noun(),
            handle: format!("{:#x}", leak.handle),
            references: leak.references,
            bytes: leak.object.bytes,
            call: leak.object.call.to_string(),
            caller: &leak.object.caller,
        }
    }
}

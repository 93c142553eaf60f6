//! Histories in JSON. Values have the form that `show --print` gives them.

use super::text::ending;
use crate::report::show::{JsonValue, type_name};
use clreplay_engine::internal::history::{End, Phase, Spot, Step, Trail, Writer};
use clreplay_format::launch::Launch;
use serde_json::{Value, json};

/// Returns the fields of the report on some values of a launch.
pub fn json(launch: &Launch, trails: &[Trail]) -> Value {
    let values = trails.iter().map(|trail| of_trail(launch.process, trail));
    json!({
        "process": launch.process,
        "number": launch.number,
        "kernel": launch.kernel,
        "values": Vec::from_iter(values),
    })
}

fn of_trail(process: u32, trail: &Trail) -> Value {
    let whole = 0..trail.size;
    json!({
        "name": trail.name,
        "type": type_name(trail.of_type),
        "value": trail.value.as_ref().map(|bytes| JsonValue(trail.read(&whole, bytes))),
        "steps": Vec::from_iter(trail.steps.iter().map(|step| of_step(trail, step))),
        "end": trail.end.map(|end| of_end(process, end)),
    })
}

fn of_step(trail: &Trail, step: &Step) -> Value {
    let [value, previous] = [&step.value, &step.previous].map(|bytes| {
        let bytes = bytes.as_ref();
        bytes.map(|bytes| JsonValue(trail.read(&step.part, bytes)))
    });
    let command = match step.moment.phase {
        Phase::Command(index) => Some(index),
        Phase::Start | Phase::Kernel => None,
    };
    let mut fields = json!({
        "kind": kind(step.writer),
        "launch": step.moment.launch,
        "command": command,
        "by": step.by,
        "bytes": [step.part.start, step.part.end],
        "target": of_spot(&step.target),
        "source": step.source.as_ref().map(of_spot),
        "value": value,
        "previous": previous,
        "certain": step.is_certain,
        "unordered": step.is_unordered,
    });
    match step.writer {
        Writer::Unexplained { seen } => {
            fields["launch"] = seen.launch.into();
            fields["command"] = Value::Null;
            fields["since"] = step.moment.launch.into();
        }
        Writer::Unchanged {
            since,
            launches,
            calls,
        } => {
            fields["since"] = since.launch.into();
            fields["launches"] = launches.into();
            fields["calls"] = calls.into();
        }
        _ => {}
    }
    fields
}

fn kind(writer: Writer) -> &'static str {
    match writer {
        Writer::Launch => "launch",
        Writer::Copy => "copy",
        Writer::Write => "write",
        Writer::Map => "map",
        Writer::Pointer => "pointer",
        Writer::Fill => "fill",
        Writer::Argument => "argument",
        Writer::OtherCall => "call",
        Writer::Creation => "create",
        Writer::Unexplained { .. } => "unexplained",
        Writer::Unchanged { .. } => "unchanged",
        Writer::Earlier => "earlier",
    }
}

fn of_spot(spot: &Spot) -> Value {
    json!({
        "object": spot.address.map(|it| it.object),
        "offset": spot.address.map(|it| it.offset),
        "name": spot.name,
        "named_by": spot.sighting.map(|it| it.launch),
    })
}

fn of_end(process: u32, end: End) -> Value {
    let (code, launch) = match end {
        End::FirstOfProcess => ("first_of_process", 0),
        End::FirstSaved(launch) => ("first_saved", launch),
        End::Hole(launch) => ("missing_launch", launch),
        End::UnknownCommands(launch) => ("unknown_commands", launch),
        End::NoIdentity(launch) => ("no_identities", launch),
        End::Limit(launch) => ("limit", launch),
    };
    json!({ "code": code, "launch": launch, "text": ending(process, end) })
}

//! `clreplay devices`: lists the OpenCL devices that a replay can use.

use super::reports::write_json;
use crate::{open, ui};
use anyhow::Result;
use clreplay_engine::{DeviceInfo, DeviceKind, Options, Status};
use std::path::PathBuf;

const HEADINGS: [&str; 7] = [
    "index", "device", "kind", "platform", "driver", "memory", "features",
];

#[derive(clap::Args)]
pub struct Args {
    /// Write the list as JSON instead; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Status> {
    let replayer = open::replayer(&Options::default())?;
    let devices = replayer.devices();
    match args.json {
        Some(path) => write_json(&path, &serde_json::json!({ "devices": devices }))?,
        None => ui::out(table(devices)),
    }
    Ok(Status::Passed)
}

fn table(devices: &[DeviceInfo]) -> String {
    let mut rows = vec![HEADINGS.map(String::from).to_vec()];
    for (index, info) in devices.iter().enumerate() {
        rows.push(vec![
            index.to_string(),
            ui::escape(&info.device.name),
            kind_name(info.kind),
            ui::escape(&info.device.platform),
            ui::escape(&info.device.driver),
            ui::size(info.memory),
            features(info),
        ]);
    }
    ui::table(&rows)
}

fn kind_name(kind: DeviceKind) -> String {
    format!("{kind:?}").to_lowercase()
}

/// Names the optional features that launches most often need, and that the device has.
fn features(info: &DeviceInfo) -> String {
    let features = [
        ("fp64", info.has("cl_khr_fp64")),
        ("fp16", info.has("cl_khr_fp16")),
        ("images", info.images),
        ("svm", info.svm != 0),
        ("usm", info.has("cl_intel_unified_shared_memory")),
        ("spir-v", info.spirv),
    ];
    let present = features.into_iter().filter(|&(_, is_present)| is_present);
    ui::join(present.map(|(name, _)| name), " ")
}

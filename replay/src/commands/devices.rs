//! `clreplay devices`

use super::reports::write_json;
use crate::ui;
use clreplay_engine::verdict::Status;
use clreplay_engine::worker::{DeviceInfo, Runner};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// Write the list as JSON instead; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

fn features(info: &DeviceInfo) -> String {
    let all = [
        (info.has("cl_khr_fp64"), "fp64"),
        (info.has("cl_khr_fp16"), "fp16"),
        (info.images, "images"),
        (info.svm != 0, "svm"),
        (info.has("cl_intel_unified_shared_memory"), "usm"),
        (info.spirv, "spir-v"),
    ];
    all.iter()
        .filter(|feature| feature.0)
        .map(|feature| feature.1)
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let runner = Runner::start(Duration::from_secs(60), Vec::new())?;
    if let Some(path) = args.json {
        return write_json(&path, &serde_json::json!({"devices": runner.devices()}))
            .map(|()| Status::Passed);
    }
    let mut rows = vec![
        [
            "index", "device", "kind", "platform", "driver", "memory", "features",
        ]
        .map(String::from)
        .to_vec(),
    ];
    for (index, info) in runner.devices().iter().enumerate() {
        let (device, kind) = (&info.device, format!("{:?}", info.kind).to_lowercase());
        let cells = [
            &index.to_string(),
            &device.name,
            &kind,
            &device.platform,
            &device.driver,
            &ui::size(info.memory),
            &features(info),
        ];
        rows.push(cells.map(ui::escape).to_vec());
    }
    ui::out(ui::table(&rows));
    Ok(Status::Passed)
}

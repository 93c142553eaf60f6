//! Running launches on a device. Only the worker process calls OpenCL, so a driver's crash or hang is a verdict,
//! and the next launch still runs.

#[allow(unsafe_code)]
mod cl;
mod needs;
mod placement;
mod protocol;
mod runner;
mod server;
mod types;

pub use needs::{OTHER_DEVICE, VENDOR_OPTIONS, without_foreign_options};
pub use protocol::{DeviceInfo, Failure, Job, Obstacle, Ran};
pub use runner::Runner;
pub use server::serve;

pub const WORKER_COMMAND: &str = "internal-worker";

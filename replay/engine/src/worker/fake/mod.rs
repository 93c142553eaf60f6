//! Devices for tests, whose compilers and kernels are closures.
//!
//! Everything else is real: the client, the server, the checks of what a device lacks, the cache of
//! builds and the placement of memory all run, in the test's own process and thread. A crash or a
//! hang is only reported, so no test waits for one.
//!
//! ```ignore
//! let device = FakeDevice::new("doubler").on_launch(|launch| {
//!     let doubled: Vec<f32> = launch.read::<f32>(0).iter().map(|x| x * 2.0).collect();
//!     launch.write(0, &doubled);
//!     Ok(())
//! });
//! let worker = Worker::start(&fake::command([device]))?;
//! ```

mod connection;
mod driver;
mod launch;
mod ledger;
mod memory;
mod scan;
mod script;

pub(crate) use connection::command;
pub(crate) use launch::FakeLaunch;
pub(crate) use ledger::Traffic;
pub(crate) use scan::Scans;
pub(crate) use script::{FakeDevice, Fault};

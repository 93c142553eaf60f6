//! What the tests of kept memory share: launches that change little of much memory.

use super::support::{Rig, launch_on, set_arguments};
use crate::worker::DeviceKind;
use crate::worker::fake::{FakeDevice, FakeLaunch};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{Access, Allocation, CHUNK, Storage};

/// The size of the pool, which ends in a short chunk.
pub(super) const POOL_BYTES: usize = 3 * CHUNK + 64;
pub(super) const LOG_BYTES: usize = 2 * CHUNK;
/// The indices of the arguments, and of the first two's allocations.
pub(super) const POOL: usize = 0;
pub(super) const LOG: usize = 1;
const STEP: usize = 2;

/// Returns bytes whose chunks all differ, as do those for different seeds.
pub(super) fn pattern(size: usize, seed: u8) -> Vec<u8> {
    let period: Vec<u8> = (1..=251).collect();
    let mut bytes = period.repeat(size.div_ceil(period.len()));
    bytes.truncate(size);
    for chunk in bytes.chunks_mut(CHUNK) {
        chunk[0] = seed;
    }
    bytes
}

pub(super) fn pool() -> Vec<u8> {
    pattern(POOL_BYTES, 0)
}

/// Returns what the log holds before a step: a 1 for each earlier step.
pub(super) fn log_before(step: u8) -> Vec<u8> {
    let mut log = vec![0; LOG_BYTES];
    log[..step.into()].fill(1);
    log
}

/// Makes a device whose kernel marks its step in the log, and then calls `misbehave` with the step.
pub(super) fn logging(
    kind: DeviceKind,
    misbehave: impl Fn(&FakeLaunch, u8) + Send + Sync + 'static,
) -> FakeDevice {
    let mut device = FakeDevice::new("here").on_launch(move |launch| {
        let step = launch.read::<u8>(STEP)[0];
        launch.write_at(LOG, step.into(), &[1u8]);
        misbehave(launch, step);
        Ok(())
    });
    device.info.kind = kind;
    device
}

impl Rig {
    /// Returns the recording of one step, over a pool that is promised to be read-only.
    pub(super) fn step(&self, device: &FakeDevice, step: u8) -> Launch {
        let mut pool = self.unchanging(Storage::Buffer, &pool());
        pool.access = Access::ReadOnly;
        let mut log = self.allocation(Storage::Buffer, &log_before(step));
        let after = self.allocation(Storage::Buffer, &log_before(step + 1));
        log.after = Some(after.before);

        let mut launch = launch_of(device, [pool, log]);
        launch
            .arguments
            .push(Value::Bytes { bytes: vec![step] }.into());
        launch
    }

    /// Makes an allocation that holds these bytes before the launch and after it.
    pub(super) fn unchanging(&self, storage: Storage, bytes: &[u8]) -> Allocation {
        let mut allocation = self.allocation(storage, bytes);
        allocation.after = Some(allocation.before.clone());
        allocation
    }

    /// Runs a launch until the worker has tried to build its fingerprint kernel.
    pub(super) fn run_until_scanning(&mut self, device: &FakeDevice, launch: &Launch) {
        while device.info.kind != DeviceKind::Cpu && device.scan_builds() == 0 {
            self.run(launch).unwrap();
        }
    }
}

/// Makes a launch with an argument for the whole of each allocation.
pub(super) fn launch_of(
    device: &FakeDevice,
    allocations: impl IntoIterator<Item = Allocation>,
) -> Launch {
    let mut launch = launch_on(device.identity());
    launch.allocations = allocations.into_iter().collect();
    let argument = |(allocation, memory): (usize, &Allocation)| match memory.storage {
        Storage::Addressed { .. } => Value::Pointer {
            allocation,
            offset: 0,
        },
        _ => Value::Buffer {
            allocation,
            offset: 0,
            size: memory.size,
        },
    };
    let arguments: Vec<_> = launch
        .allocations
        .iter()
        .enumerate()
        .map(argument)
        .collect();
    set_arguments(&mut launch, arguments);
    launch
}

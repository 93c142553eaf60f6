//! A worker on one fake device, and launches to give it.

use crate::memory::ChunkStore;
use crate::testing::TestBundle;
use crate::worker::fake::{self, FakeDevice};
use crate::worker::protocol::RunOutput;
use crate::worker::{Job, RunFailure, Timeouts, Worker};
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{self, Launch, Value, Work};
use clreplay_format::memory::{Access, AddressApi, Allocation, CHUNK, Storage};
use clreplay_format::program::{Code, Program, Source};
use opencl3::memory::{CL_RGBA, CL_UNORM_INT8};
use std::sync::Arc;
use std::time::Duration;

pub(super) const TIMEOUTS: Timeouts = Timeouts {
    kernel: Duration::from_secs(5),
    step: Duration::from_secs(600),
    stall: Duration::from_secs(600),
};

/// A worker, with a store for the memory of its launches.
pub(super) struct Rig {
    pub worker: Worker,
    /// The program of every launch.
    pub program: Arc<Program>,
    chunks: ChunkStore,
    _bundle: TestBundle,
}

impl Rig {
    pub(super) fn new(device: &FakeDevice) -> Rig {
        let mut bundle = TestBundle::new(&device.identity());
        Rig {
            worker: Worker::start(&fake::command([device.clone()])).unwrap(),
            program: Arc::new(program_with_options("")),
            chunks: bundle.open().chunks().with_scratch().unwrap(),
            _bundle: bundle,
        }
    }

    pub(super) fn with_program(device: &FakeDevice, program: Program) -> Rig {
        Rig {
            program: Arc::new(program),
            ..Rig::new(device)
        }
    }

    pub(super) fn job(&self, launch: &Launch) -> Job {
        Job {
            chunks: self.chunks.locations().clone(),
            device: 0,
            launch: launch.clone(),
            keeps_variables: false,
            read_all: false,
            shares_device: false,
        }
    }

    pub(super) fn run_job(&mut self, job: Job) -> Result<RunOutput, RunFailure> {
        self.worker.run(&self.program, job, TIMEOUTS)
    }

    pub(super) fn run(&mut self, launch: &Launch) -> Result<RunOutput, RunFailure> {
        self.run_job(self.job(launch))
    }

    /// Makes an allocation that holds these bytes before the launch.
    pub(super) fn allocation(&self, storage: Storage, bytes: &[u8]) -> Allocation {
        let chunks = bytes.chunks(CHUNK);
        Allocation {
            storage,
            access: Access::ReadWrite,
            size: bytes.len() as u64,
            identity: None,
            before: chunks
                .map(|chunk| self.chunks.store(chunk).unwrap())
                .collect(),
            after: None,
        }
    }

    /// Runs a launch, and returns the bytes of each of its allocations afterwards.
    pub(super) fn outputs(&mut self, launch: &Launch) -> Vec<Vec<u8>> {
        let output = self.run(launch).unwrap();
        let mut outputs = Vec::new();
        for (allocation, contents) in launch.allocations.iter().zip(&output.after) {
            let mut bytes = Vec::new();
            let mut reader = self.chunks.reader(allocation, contents);
            reader.read(0..allocation.size, &mut bytes).unwrap();
            outputs.push(bytes);
        }
        outputs
    }
}

pub(super) fn program_with_options(options: &str) -> Program {
    Program {
        options: Some(options.into()),
        variables: false,
        code: Code::Source(Source::new(b"kernel void k() {}".as_slice().into())),
    }
}

/// Makes a launch of one work-item and no arguments, which was captured on `device`.
pub(super) fn launch_on(device: launch::Device) -> Launch {
    Launch {
        kernel: "k".into(),
        device,
        work: Work {
            global: vec![1],
            ..Work::default()
        },
        ..Launch::default()
    }
}

/// Returns a device of another platform than any fake's, for a launch to have been captured on.
pub(super) fn elsewhere() -> launch::Device {
    launch::Device {
        platform: "NVIDIA CUDA".into(),
        ..FakeDevice::new("far away").identity()
    }
}

pub(super) fn set_arguments(launch: &mut Launch, values: impl IntoIterator<Item = Value>) {
    launch.arguments = values.into_iter().map(Into::into).collect();
}

pub(super) fn svm_at(address: u64) -> Storage {
    let api = AddressApi::Svm;
    Storage::Addressed { address, api }
}

/// Makes the shape of an image with four bytes to a pixel.
pub(super) fn rgba(width: u64, height: u64) -> ImageShape {
    ImageShape {
        kind: ImageKind::D2,
        order: CL_RGBA,
        channel_type: CL_UNORM_INT8,
        pixel_size: 4,
        region: [width, height, 1],
    }
}

//! How a test describes a fake device.

use super::launch::FakeLaunch;
use super::ledger::{Ledger, Traffic};
use super::scan::{Scans, StaleSums};
use crate::worker::device_info::{DeviceInfo, DeviceKind};
use clreplay_format::image::ImageShape;
use clreplay_format::launch;
use clreplay_format::program::Program;
use clreplay_format::signature::Signature;
use opencl3::device::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
use std::fmt;
use std::sync::{Arc, Mutex};

/// A way for a step on a fake device to go wrong.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// The worker is killed by `SIGSEGV`.
    Crash,
    /// The worker never answers.
    Hang,
    /// The build fails with this log.
    Log(String),
    /// The call returns this error code.
    Refuse(i32),
    /// The kernel is enqueued, and ends with this error code.
    Abort(i32),
}

type OnBuild = dyn Fn(&Program) -> Result<(), Fault> + Send + Sync;
type OnArgument = dyn Fn(&Program, usize) -> Result<(), Fault> + Send + Sync;
type OnLaunch = dyn Fn(&mut FakeLaunch) -> Result<(), Fault> + Send + Sync;
type OnSignature = dyn Fn(&Program, &str) -> Option<Signature> + Send + Sync;

/// A device whose behaviour a test chooses. Its clones share one record of what it was asked.
#[derive(Clone)]
pub(crate) struct FakeDevice {
    pub info: DeviceInfo,
    /// The images whose format it lacks.
    pub unsupported_images: Vec<ImageShape>,
    /// The most work-items in a work-group of any of its kernels, if that is below its own limit.
    pub kernel_work_group: Option<u64>,
    /// The bytes of local memory that each of its kernels uses.
    pub kernel_local_memory: u64,
    /// How many bytes it can allocate at once, whatever `info` says.
    pub room: usize,
    pub scans: Scans,
    pub(super) ledger: Arc<Mutex<Ledger>>,
    pub(super) on_build: Arc<OnBuild>,
    pub(super) on_argument: Arc<OnArgument>,
    pub(super) on_launch: Arc<OnLaunch>,
    pub(super) on_signature: Arc<OnSignature>,
    pub(super) history: Arc<Mutex<History>>,
}

/// What a fake device has been asked to do.
#[derive(Default)]
pub(super) struct History {
    pub builds: usize,
    /// The kernel of each launch.
    pub launched: Vec<String>,
    /// How often it was asked to build the fingerprint kernel, which `builds` leaves out.
    pub scan_builds: usize,
    pub stale_sums: StaleSums,
}

impl FakeDevice {
    /// Makes a CPU with doubles, images and SVM. It builds anything, tells no signature, and has
    /// kernels that do nothing.
    pub(crate) fn new(name: &str) -> FakeDevice {
        FakeDevice {
            info: default_info(name),
            unsupported_images: Vec::new(),
            kernel_work_group: None,
            kernel_local_memory: 0,
            room: usize::MAX,
            scans: Scans::Right,
            ledger: Arc::default(),
            on_build: Arc::new(|_| Ok(())),
            on_argument: Arc::new(|_, _| Ok(())),
            on_launch: Arc::new(|_| Ok(())),
            on_signature: Arc::new(|_, _| None),
            history: Arc::default(),
        }
    }

    /// Sets its compiler.
    pub(crate) fn on_build(
        mut self,
        build: impl Fn(&Program) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> FakeDevice {
        self.on_build = Arc::new(build);
        self
    }

    /// Sets what happens when the argument with some index is set.
    pub(crate) fn on_argument(
        mut self,
        set: impl Fn(&Program, usize) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> FakeDevice {
        self.on_argument = Arc::new(set);
        self
    }

    /// Sets its kernels.
    pub(crate) fn on_launch(
        mut self,
        run: impl Fn(&mut FakeLaunch) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> FakeDevice {
        self.on_launch = Arc::new(run);
        self
    }

    /// Sets what it tells of the parameters of the kernel with some name.
    pub(crate) fn on_signature(
        mut self,
        tell: impl Fn(&Program, &str) -> Option<Signature> + Send + Sync + 'static,
    ) -> FakeDevice {
        self.on_signature = Arc::new(tell);
        self
    }

    /// Returns the device as a launch that was captured on it records it.
    pub(crate) fn identity(&self) -> launch::Device {
        self.info.device.clone()
    }

    /// Returns how often its compiler has run.
    pub(crate) fn builds(&self) -> usize {
        self.history.lock().unwrap().builds
    }

    /// Returns how often its compiler has been given the fingerprint kernel.
    pub(crate) fn scan_builds(&self) -> usize {
        self.history.lock().unwrap().scan_builds
    }

    /// Returns what has been copied to it and from it since the last call.
    pub(crate) fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.ledger.lock().unwrap().traffic)
    }

    /// Returns how many bytes of its memory are allocated.
    pub(crate) fn memory_in_use(&self) -> usize {
        self.ledger.lock().unwrap().in_use()
    }

    /// Returns the most bytes that have been allocated at once.
    pub(crate) fn peak_memory(&self) -> usize {
        self.ledger.lock().unwrap().peak
    }

    /// Returns how many launches it has had.
    pub(crate) fn launches(&self) -> usize {
        self.launched().len()
    }

    /// Returns the kernel of each launch that it has had, in order.
    pub(crate) fn launched(&self) -> Vec<String> {
        self.history.lock().unwrap().launched.clone()
    }
}

impl fmt::Debug for FakeDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FakeDevice")
            .field(&self.info.device.name)
            .finish()
    }
}

fn default_info(name: &str) -> DeviceInfo {
    DeviceInfo {
        device: launch::Device {
            name: name.into(),
            platform: "Fake".into(),
            driver: "1.0".into(),
            version: "OpenCL 3.0".into(),
            address_bits: 64,
            big_endian: false,
        },
        kind: DeviceKind::Cpu,
        memory: 1 << 30,
        max_allocation: 1 << 28,
        local_memory: 1 << 16,
        max_work_group: 1024,
        max_work_items: vec![1024, 1024, 64],
        sub_buffer_alignment: 128,
        images: true,
        svm: CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        spirv: true,
        program_scope_variables: true,
        extensions: vec!["cl_khr_fp64".into()],
        capabilities: Arc::default(),
    }
}

//! The traits of `device`, played by a test's closures.

use super::launch::FakeLaunch;
use super::memory::FakeMemory;
use super::scan::{self, Scans};
use super::script::{FakeDevice, Fault};
use crate::plan::Alignment;
use crate::worker::connection::Disconnect;
use crate::worker::device::{Argument, Device, Driver, Kernel, LaunchError, PinnedBytes};
use crate::worker::device_info::DeviceInfo;
use crate::worker::failure::{BuildStep, Call, Cause, ClError, ProcessEnd, RunFailure, Stage};
use clreplay_fingerprint::kernel as fingerprint_kernel;
use clreplay_format::image::ImageShape;
use clreplay_format::launch::Work;
use clreplay_format::memory::{Access, AddressApi};
use clreplay_format::program::{Code, Program};
use clreplay_format::signature::Signature;
use clreplay_source::tokens;
use opencl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES,
};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

/// The address of a worker's first allocation of shared memory.
const FIRST_ADDRESS: u64 = 0x7a00_0000_0000;
/// How far apart the addresses of allocations are.
const ADDRESS_STEP: u64 = 1 << 32;
/// The time of a launch whose closure sets none.
const DEFAULT_TIME: Duration = Duration::from_micros(10);

/// What stands for the process of one fake worker.
pub(super) struct FakeProcess {
    pub environment: Vec<(OsString, OsString)>,
    pub output: File,
    /// How it has crashed or hung. From then on the parent hears nothing more from it.
    pub death: OnceLock<Disconnect>,
    /// How many allocations of shared memory it has made.
    pub shared_allocations: AtomicU64,
}

impl FakeProcess {
    /// Lets a fault happen, and returns the error code of the call that it happens in.
    fn suffer(&self, fault: &Fault) -> i32 {
        let death = match fault {
            Fault::Log(_) => return CL_BUILD_PROGRAM_FAILURE,
            Fault::Refuse(code) | Fault::Abort(code) => return *code,
            Fault::Crash => Disconnect::Ended(ProcessEnd::Killed("SIGSEGV".into())),
            Fault::Hang => Disconnect::TimedOut,
        };
        self.death.get_or_init(|| death);
        // Any error makes the server return, and its answer is never delivered.
        CL_OUT_OF_RESOURCES
    }
}

pub(super) struct FakeDriver {
    pub devices: Vec<FakeDevice>,
    pub process: Arc<FakeProcess>,
}

impl Driver for FakeDriver {
    type Device = OpenFake;

    fn devices(&self) -> Vec<DeviceInfo> {
        self.devices
            .iter()
            .map(|device| device.info.clone())
            .collect()
    }

    fn open(&self, index: usize) -> Result<OpenFake, ClError> {
        Ok(OpenFake {
            script: Arc::new(self.devices[index].clone()),
            process: self.process.clone(),
        })
    }
}

/// A fake device, as one worker has opened it.
#[derive(Clone)]
pub(super) struct OpenFake {
    script: Arc<FakeDevice>,
    process: Arc<FakeProcess>,
}

impl OpenFake {
    fn allocate(&self, size: u64, address: Option<u64>) -> Result<FakeMemory, ClError> {
        if self.script.memory_in_use() + size as usize > self.script.room {
            return Err(Call::CreateBuffer.failed_with(CL_MEM_OBJECT_ALLOCATION_FAILURE));
        }
        Ok(FakeMemory::new(size, address, &self.script.ledger))
    }

    /// Counts a build, and returns how it ends.
    fn compile(&self, program: &Program) -> Result<(), Fault> {
        let script = &self.script;
        let is_scan = matches!(&program.code, Code::Source(source)
            if *source.text == *fingerprint_kernel::SOURCE.as_bytes());
        if !is_scan {
            script.history.lock().unwrap().builds += 1;
            return (script.on_build)(program);
        }
        script.history.lock().unwrap().scan_builds += 1;
        match script.scans {
            Scans::Unbuilt => Err(Fault::Log("no".into())),
            Scans::Crashing => Err(Fault::Crash),
            Scans::Right | Scans::Wrong | Scans::Stale => Ok(()),
        }
    }
}

pub(super) struct FakeProgram {
    recipe: Program,
    variables: Mutex<Vec<u8>>,
}

impl Device for OpenFake {
    type Program = Arc<FakeProgram>;
    type Kernel = FakeKernel;
    type Memory = FakeMemory;

    fn info(&self) -> &DeviceInfo {
        &self.script.info
    }

    fn supports_image(&self, shape: &ImageShape) -> bool {
        !self.script.unsupported_images.contains(shape)
    }

    fn build(&self, program: &Program, _folder: &Path) -> Result<Arc<FakeProgram>, RunFailure> {
        if let Err(fault) = self.compile(program) {
            let cause = Cause::Compiler {
                step: BuildStep::Build,
                code: self.process.suffer(&fault),
            };
            let mut failure = RunFailure::new(Stage::Building, cause);
            if let Fault::Log(log) = fault {
                failure.log = log;
            }
            return Err(failure);
        }
        Ok(Arc::new(FakeProgram {
            recipe: program.clone(),
            variables: Mutex::default(),
        }))
    }

    /// Returns the word after each `void` of the source.
    fn kernel_names(&self, program: &Arc<FakeProgram>) -> Result<Vec<String>, ClError> {
        let mut names = Vec::new();
        for (_, file) in program.recipe.files() {
            let text = tokens::clean(file);
            let code = tokens::code(&text);
            let functions = code.array_windows().filter(|[first, _]| *first == "void");
            names.extend(functions.map(|[_, name]| name.to_string()));
        }
        Ok(names)
    }

    fn create_kernel(&self, program: &Arc<FakeProgram>, name: &str) -> Result<FakeKernel, ClError> {
        Ok(FakeKernel {
            device: self.clone(),
            program: program.clone(),
            name: name.into(),
            arguments: BTreeMap::new(),
        })
    }

    fn create_buffer(&self, size: u64, _access: Access) -> Result<FakeMemory, ClError> {
        self.allocate(size, None)
    }

    fn create_buffer_on_host(
        &self,
        size: u64,
        access: Access,
        _alignment: Alignment,
    ) -> Result<FakeMemory, ClError> {
        self.create_buffer(size, access)
    }

    fn create_image(&self, shape: &ImageShape, _access: Access) -> Result<FakeMemory, ClError> {
        self.allocate(shape.bytes(), None)
    }

    fn create_addressed(&self, size: u64, _api: AddressApi) -> Result<FakeMemory, ClError> {
        let earlier = self
            .process
            .shared_allocations
            .fetch_add(1, Ordering::Relaxed);
        self.allocate(size, Some(FIRST_ADDRESS + earlier * ADDRESS_STEP))
    }

    fn create_pinned(&self, size: usize) -> Option<PinnedBytes> {
        Some(Box::new(vec![0; size]))
    }
}

pub(super) struct FakeKernel {
    device: OpenFake,
    program: Arc<FakeProgram>,
    name: String,
    arguments: BTreeMap<usize, FakeMemory>,
}

impl Kernel for FakeKernel {
    type Memory = FakeMemory;

    fn parameter_count(&self) -> Option<usize> {
        Some(self.signature()?.len())
    }

    fn signature(&self) -> Option<Signature> {
        (self.device.script.on_signature)(&self.program.recipe, &self.name)
    }

    fn max_work_group(&self) -> Option<u64> {
        self.device.script.kernel_work_group
    }

    fn local_memory(&self) -> Option<u64> {
        Some(self.device.script.kernel_local_memory)
    }

    fn set_argument(
        &mut self,
        index: usize,
        argument: Argument<FakeMemory>,
    ) -> Result<(), ClError> {
        (self.device.script.on_argument)(&self.program.recipe, index)
            .map_err(|fault| Call::SetKernelArg.failed_with(self.device.process.suffer(&fault)))?;
        let memory = match argument {
            Argument::Bytes(bytes) => FakeMemory::of_value(bytes),
            Argument::Object(memory) => memory.clone(),
            Argument::Pointer { memory, offset } => {
                memory.slice(offset, memory.size() as u64 - offset)
            }
            Argument::Local { .. } | Argument::Null | Argument::Sampler { .. } => return Ok(()),
        };
        self.arguments.insert(index, memory);
        Ok(())
    }

    fn allow_indirect_access(&mut self, _allocations: &[FakeMemory]) -> Result<(), ClError> {
        Ok(())
    }

    fn launch(&self, work: &Work) -> Result<Option<Duration>, LaunchError> {
        let OpenFake { script, process } = &self.device;
        let earlier_launches = script.launches();
        let mut launch = FakeLaunch {
            kernel: &self.name,
            program: &self.program.recipe,
            work,
            earlier_launches,
            variables: &mut self.program.variables.lock().unwrap(),
            time: DEFAULT_TIME,
            arguments: &self.arguments,
            ledger: &script.ledger,
            environment: &process.environment,
            output: &process.output,
        };
        let mut history = script.history.lock().unwrap();
        if self.name == fingerprint_kernel::NAME {
            scan::run(&launch, script.scans, &mut history.stale_sums);
            return Ok(None);
        }
        history.launched.push(self.name.clone());
        drop(history);
        match (script.on_launch)(&mut launch) {
            Ok(()) => Ok(Some(launch.time)),
            Err(Fault::Refuse(code)) => Err(LaunchError::Refused(
                Call::EnqueueNdRangeKernel.failed_with(code),
            )),
            Err(fault) => Err(LaunchError::Failed(process.suffer(&fault))),
        }
    }
}

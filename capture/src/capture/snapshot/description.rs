//! Describes a selected launch: all that the bundle holds of it but the contents of memory, and
//! what about it cannot be captured.

use super::arguments;
use super::regions::Regions;
use crate::api::{Handle, QueueRef};
use crate::cl;
use crate::objects::Recipe;
use crate::objects::programs::Program;
use crate::objects::queues::{self, Queue};
use crate::objects::{extensions, launches};
use clreplay_format::launch::{Doubt, Gap, Launch, Work};
use clreplay_wire::spool::Listed;
use opencl_sys::{CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, CL_KERNEL_EXEC_INFO_SVM_PTRS};
use std::collections::BTreeMap;
use std::sync::Arc;

const CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL: u32 = 0x4203;
const CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT: u32 = 0x5002;
const CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM: u32 = 0x40B8;
const CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM_ARM: u32 = 0x40B9;
/// The kinds of `clSetKernelExecInfo` that list pointers which the kernel uses indirectly.
const POINTER_LISTS: [u32; 4] = [
    CL_KERNEL_EXEC_INFO_SVM_PTRS,
    CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM,
    CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL,
    CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT,
];

/// The kinds whose flag says that the kernel uses system SVM.
const SYSTEM_SVM_FLAGS: [u32; 2] = [
    CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
    CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM_ARM,
];

/// What `clSetKernelExecInfo` was given, by kind.
type ExecInfo = BTreeMap<u32, Vec<u8>>;

/// A selected launch, as a hook hands it over.
pub struct Request<'a> {
    pub queue: QueueRef<'a>,
    pub launch: &'a launches::Launch<'a>,
    pub work: Work,
}

/// What is known of a launch before any of its memory is read.
pub struct Description {
    /// The launch as the bundle holds it, without its allocations.
    pub launch: Launch,
    pub regions: Regions,
    pub recipe: Arc<Recipe>,
}

impl Description {
    /// Describes a launch of the process with the number `process`.
    pub fn of(request: &Request, process: u32, queue: Result<&Queue, &cl::Error>) -> Description {
        let kernel = &request.launch.kernel;
        let mut gaps = Vec::new();
        if let Err(error) = queue {
            gaps.push(Gap::QueueUnknown(error.to_string()));
        }
        let queue = queue.ok();
        let recipe = kernel.program.recipe_for(queue);
        if recipe.is_none() {
            gaps.push(Gap::ProgramUnknown);
        }
        if !kernel.is_described() {
            gaps.push(Gap::KernelUnknown);
        }

        let recipe = recipe.unwrap_or_else(Recipe::empty);
        let numbers = request.launch.number;
        let mut launch = Launch {
            process,
            number: numbers.number,
            kernel: kernel.name().into(),
            occurrence: numbers.occurrence,
            program: recipe.key.clone(),
            device: queue.map(|queue| queue.device.clone()).unwrap_or_default(),
            capabilities: queue.map(|queue| queue.capabilities.clone()),
            work: request.work.clone(),
            // Threads that launch at once can get their numbers and predecessors in opposite order.
            follows: numbers.follows.filter(|&earlier| earlier < numbers.number),
            gaps,
            ..Launch::default()
        };
        let context = queue.map_or(Handle::NULL, |queue| queue.context);
        let mut regions = Regions::new(context);
        let given = request.launch.arguments();
        arguments::describe(request.launch, &given.values, &mut launch, &mut regions);

        let mut description = Description {
            launch,
            regions,
            recipe,
        };
        description.follow_listed_pointers(&given.exec_info);
        description.add_gaps_beyond_arguments(&given.exec_info, context);
        description.add_doubts_beyond_arguments();
        if let Some(queue) = queue
            && description.recipe.program.variables
        {
            description.add_doubts_about_variables(&kernel.program, queue);
        }
        description
    }

    fn follow_listed_pointers(&mut self, exec_info: &ExecInfo) {
        let lists = POINTER_LISTS.iter().filter_map(|kind| exec_info.get(kind));
        for &word in lists.flat_map(|list| list.as_chunks().0) {
            let address = u64::from_ne_bytes(word);
            let is_known = self.regions.reach(address);
            if !is_known && address != 0 {
                self.launch.doubts.push(Doubt::DanglingIndirectPointer);
            }
        }
        self.launch.doubts.dedup();
    }

    fn add_gaps_beyond_arguments(&mut self, exec_info: &ExecInfo, context: Handle) {
        let flags = SYSTEM_SVM_FLAGS
            .iter()
            .filter_map(|kind| exec_info.get(kind));
        if flags.flatten().any(|&byte| byte != 0) {
            self.launch.gaps.push(Gap::SystemSvm);
        }
        // A kernel can use the context's default device queue without an argument for it.
        if queues::has_device_queue(context) && self.recipe.may_enqueue() {
            self.launch.gaps.push(Gap::DeviceSideEnqueue);
        }
    }

    fn add_doubts_beyond_arguments(&mut self) {
        if let Some(name) = extensions::first_to_act() {
            self.launch.doubts.push(Doubt::UnknownCall(name.into()));
        }
        if self.regions.has_svm_atomics() {
            self.launch.doubts.push(Doubt::SvmAtomics);
        }
    }

    /// Adds what may keep a replay of the earlier launches from restoring the program's variables.
    fn add_doubts_about_variables(&mut self, program: &Program, queue: &Queue) {
        if program.note_device(queue) {
            self.launch.doubts.push(Doubt::VariablesAcrossDevices);
        }
        // Only the address of SVM and its like stays valid from one launch to the next.
        if self.launch.follows.is_some() && !self.regions.addresses.is_empty() {
            self.launch.doubts.push(Doubt::PointerInVariable);
        }
    }

    /// Returns what `clreplay list` shows of the launch.
    pub fn into_listed(self) -> Listed {
        Listed {
            process: self.launch.process,
            number: self.launch.number,
            kernel: self.launch.kernel,
            program: self.launch.program,
            work: self.launch.work,
            bytes: self.regions.bytes(),
        }
    }
}

//! Kernels. Every launch and every setting of an argument passes through here, selected or not.

use super::arguments::{Argument, ArgumentStore, Arguments};
use super::index::Index;
use super::programs::{self, PROGRAMS, Program};
use super::table::Table;
use crate::api::{Handle, KernelRef, ProgramRef, Ref};
use crate::cl::{self, Info, ParameterOf, Version};
use clreplay_wire::mutex::lock;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

static KERNELS: Table<Kernel> = Table::new();
/// The same kernels again, which keeps launching threads off the table's lock.
static INDEX: Index<Kernel> = Index::new();
static NAMES: Mutex<BTreeMap<String, Arc<Name>>> = Mutex::new(BTreeMap::new());

/// The name of a kernel that the driver would not describe. Its launches are still counted.
const UNDESCRIBED: &str = "?";

/// One kernel object.
pub struct Kernel {
    pub handle: Handle,
    pub program: Arc<Program>,
    pub selection: SelectionCache,
    pub(super) name: Arc<Name>,
    /// Whether its program has program-scope variables.
    pub(super) has_variables: bool,
    pub(super) arguments: ArgumentStore,
    parameters: Box<[ParameterFacts]>,
    /// A command buffer keeps this entry after the application has released the kernel.
    is_released: AtomicBool,
}

/// What all the kernels of one name share.
pub(super) struct Name {
    text: String,
    pub launches: AtomicU64,
}

/// What capture has worked out about whether it wants a kernel's launches. It is kept with the
/// kernel so that a launch that is not wanted costs no look-up and no lock.
#[derive(Default)]
pub struct SelectionCache {
    /// The state of capture's selectors for which the rest holds.
    pub generation: AtomicU64,
    /// The lowest launch number that may be wanted, and one past the highest.
    pub first: AtomicU64,
    pub end: AtomicU64,
    /// The selectors that may yet want one.
    pub selectors: Mutex<Vec<usize>>,
}

/// What the driver says of a parameter, if the build kept that.
#[derive(Default)]
pub struct Parameter {
    pub name: Option<String>,
    pub type_name: Option<String>,
    /// A `cl_kernel_arg_address_qualifier`.
    pub address_space: Option<u32>,
}

/// What has been found out about a parameter so far.
#[derive(Default)]
struct ParameterFacts {
    declared: OnceLock<Parameter>,
    takes_null: OnceLock<Option<bool>>,
}

impl Kernel {
    pub fn name(&self) -> &str {
        &self.name.text
    }

    /// Returns whether the driver told its name and how many arguments it has.
    pub fn is_described(&self) -> bool {
        self.name() != UNDESCRIBED
    }

    /// Returns how many launches there have been of kernels of its name.
    pub fn launches_of_its_name(&self) -> u64 {
        self.name.launches.load(Relaxed)
    }

    /// Returns a copy of its arguments as they are now.
    pub fn arguments(&self) -> Arguments {
        self.arguments.current()
    }

    /// Returns the declaration of a parameter.
    pub fn parameter(&self, index: usize) -> &Parameter {
        self.parameters[index].declared.get_or_init(|| {
            if self.is_released.load(Relaxed) {
                return Parameter::default();
            }
            // SAFETY: the application has not released the kernel.
            let kernel: KernelRef = unsafe { Ref::assume_alive(self.handle) };
            if kernel.version() < Version::V1_2 {
                return Parameter::default();
            }
            let index = index as u32;
            Parameter::ask(ParameterOf { kernel, index }).unwrap_or_default()
        })
    }

    /// Returns whether a parameter that was given a buffer's handle is a pointer to global or
    /// constant memory, if that can be found out. `program` is this kernel's.
    pub(super) fn takes_pointer(&self, index: usize, program: ProgramRef) -> Option<bool> {
        if let Some(space) = self.parameter(index).address_space {
            let pointers = [CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_CONSTANT];
            return Some(pointers.contains(&space));
        }
        // The build kept no declarations, so a kernel of ours is offered NULL.
        *self.parameters[index].takes_null.get_or_init(|| {
            let probe = program.private_kernel(self.name()).ok()?;
            probe.takes_null(index as u32)
        })
    }
}

impl Parameter {
    /// Returns whether it is declared as an image, or as a pointer to global or constant memory.
    pub fn is_memory(&self) -> bool {
        let is_image = |name: &str| name.starts_with("image") && name.ends_with("_t");
        let is_pointer = matches!(
            self.address_space,
            Some(CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT)
        );
        is_pointer || self.type_name.as_deref().is_some_and(is_image)
    }

    /// Returns whether it is declared as a sampler.
    pub fn is_sampler(&self) -> bool {
        self.type_name.as_deref() == Some("sampler_t")
    }

    fn ask(parameter: ParameterOf) -> cl::Result<Parameter> {
        let address_space = parameter.uint(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?;
        let text = |name| parameter.text(name).ok().filter(|text| !text.is_empty());
        Ok(Parameter {
            name: text(CL_KERNEL_ARG_NAME),
            type_name: text(CL_KERNEL_ARG_TYPE_NAME),
            address_space: Some(address_space),
        })
    }
}

/// Returns the kernel that has a handle, unless the application has released it.
pub fn get(handle: Handle) -> Option<Arc<Kernel>> {
    KERNELS.get(handle)
}

/// Does the same without a lock or a count, and misses a kernel now and then.
///
/// # Safety
/// The result is not used once the application could release the kernel. So it is not used after a
/// launch has been forwarded, since that may tell another thread to.
#[inline(always)]
pub unsafe fn borrow(kernel: KernelRef<'_>) -> Option<&Kernel> {
    // SAFETY: a kernel's cell changes only when it is made or released.
    unsafe { INDEX.get(kernel.handle()) }
}

/// Adds a new kernel of a program.
pub(super) fn add(kernel: KernelRef, program: ProgramRef) {
    let described = name_and_arity(kernel);
    let (text, arity) = described.unwrap_or_else(|_| (UNDESCRIBED.into(), 0));
    let arguments = Arguments {
        values: vec![Argument::Unset; arity],
        ..Arguments::default()
    };
    insert(kernel, shared_name(text), program, arguments);
}

/// Returns the entry of a kernel, which is added if we have not seen the kernel made.
///
/// Its references so far are unknown, and count as one. So the entry may go early, and is then made
/// again without its arguments.
pub(super) fn get_or_adopt(kernel: KernelRef) -> Option<Arc<Kernel>> {
    /// Two threads may launch one kernel, and its entry must not change under either.
    static ADOPTING: Mutex<()> = Mutex::new(());

    get(kernel.handle()).or_else(|| {
        let program = kernel.program().ok()?;
        let _one_thread = lock(&ADOPTING);
        if get(kernel.handle()).is_none() {
            add(kernel, program);
        }
        get(kernel.handle())
    })
}

fn name_and_arity(kernel: KernelRef) -> cl::Result<(String, usize)> {
    let name = kernel.text(CL_KERNEL_FUNCTION_NAME)?;
    let arity = kernel.uint(CL_KERNEL_NUM_ARGS)?;
    Ok((name, arity as usize))
}

fn shared_name(text: String) -> Arc<Name> {
    let mut names = lock(&NAMES);
    let name = names.entry(text).or_insert_with_key(|text| {
        Arc::new(Name {
            text: text.clone(),
            launches: AtomicU64::new(0),
        })
    });
    name.clone()
}

/// Adds a copy of a kernel, which starts with the original's arguments.
pub(super) fn add_clone(copy: KernelRef, original: KernelRef) {
    let Some(original) = get_or_adopt(original) else {
        return;
    };
    // SAFETY: the copy keeps the program alive.
    let program = unsafe { Ref::assume_alive(original.program.handle) };
    insert(copy, original.name.clone(), program, original.arguments());
}

fn insert(kernel: KernelRef, name: Arc<Name>, program: ProgramRef, arguments: Arguments) {
    let handle = kernel.handle();
    let program = programs::retain_for_kernel(program);
    let kernel = Kernel {
        handle,
        has_variables: program.has_variables(),
        program,
        selection: SelectionCache::default(),
        name,
        parameters: arguments
            .values
            .iter()
            .map(|_| Default::default())
            .collect(),
        arguments: ArgumentStore::new(arguments),
        is_released: AtomicBool::new(false),
    };
    let kernel = KERNELS.insert(handle, kernel);
    INDEX.set(handle, Some(kernel));
}

pub(super) fn retain(handle: Handle) {
    KERNELS.retain(handle);
}

pub(super) fn release(handle: Handle) {
    if let Some(kernel) = KERNELS.release_and_take(handle) {
        INDEX.set(handle, None);
        kernel.is_released.store(true, Relaxed);
        PROGRAMS.release(kernel.program.handle);
    }
}

/// Counts the launches of each name from 0 again.
pub(super) fn restart_counts() {
    for name in lock(&NAMES).values() {
        name.launches.store(0, Relaxed);
    }
}

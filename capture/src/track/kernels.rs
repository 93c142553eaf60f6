//! Kernels, and the arguments that they were last given. Every launch passes through here, selected or not.

use super::Table;
use super::programs::{self, PROGRAMS, Program};
use crate::ffi::Handle;
use crate::ffi::driver::{self, About};
use crate::lock;
use crate::session::Interest;
use opencl_sys::*;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

static KERNELS: Table<Kernel> = Table::new();
static NAMES: Mutex<BTreeMap<String, Arc<Name>>> = Mutex::new(BTreeMap::new());

/// The name of a kernel that the driver would not describe. It is still counted, and saved with a gap.
pub const UNKNOWN: &str = "?";
const CACHED: usize = 64;

thread_local! {
    /// Keeps launching threads off the table's lock.
    static CACHE: [Cell<Option<Arc<Kernel>>>; CACHED] = const { [const { Cell::new(None) }; CACHED] };
}

/// What the kernels of one name share.
pub struct Name {
    pub text: String,
    pub launches: AtomicU64,
}

pub struct Kernel {
    handle: Handle,
    alive: AtomicBool,
    pub name: Arc<Name>,
    pub program: Arc<Program>,
    /// Whether its program has program-scope variables.
    pub stateful: bool,
    state: Mutex<State>,
    /// The length and value of each argument of 4 or 8 bytes. With a length of 0, `state` has the argument.
    words: Vec<[AtomicU64; 2]>,
    pub interest: Interest,
    parameters: Vec<OnceLock<Parameter>>,
    /// For each parameter, once probed: whether it is a pointer.
    probed: Vec<OnceLock<Option<bool>>>,
}

#[derive(Clone, Default)]
pub struct State {
    pub args: Vec<Arg>,
    pub exec_info: BTreeMap<u32, Vec<u8>>,
}

/// An argument as it was set. What its bytes mean is worked out only for a selected launch.
#[derive(Clone)]
pub enum Arg {
    Unset,
    /// A size with a NULL value.
    Empty(u64),
    Bytes(Vec<u8>),
    Pointer(u64),
}

/// What the driver says of a parameter, if the build kept that.
#[derive(Default)]
pub struct Parameter {
    pub name: Option<String>,
    pub type_name: Option<String>,
    pub space: Option<u32>,
}

impl Kernel {
    /// Most arguments fit a word, and setting those takes no lock.
    #[inline]
    pub fn set_bytes(&self, index: u64, bytes: &[u8]) {
        let word = match *bytes {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            _ => return self.set_other_bytes(index, bytes),
        };
        if let Some([length, value]) = self.words.get(index as usize) {
            value.store(word, Ordering::Relaxed);
            length.store(bytes.len() as u64, Ordering::Relaxed);
        }
    }

    #[inline(never)]
    fn set_other_bytes(&self, index: u64, bytes: &[u8]) {
        self.update(index, |arg| match arg {
            Arg::Bytes(old) if old.len() == bytes.len() => old.copy_from_slice(bytes),
            _ => *arg = Arg::Bytes(bytes.into()),
        });
    }

    #[inline(never)]
    pub fn set(&self, index: u64, new: Arg) {
        self.update(index, |arg| *arg = new);
    }

    fn update(&self, index: u64, change: impl FnOnce(&mut Arg)) {
        if let Some([length, _]) = self.words.get(index as usize) {
            change(&mut lock(&self.state).args[index as usize]);
            length.store(0, Ordering::Relaxed);
        }
    }

    pub fn set_exec_info(&self, name: u32, value: &[u8]) {
        lock(&self.state).exec_info.insert(name, value.into());
    }

    pub fn state(&self) -> State {
        let mut state = lock(&self.state).clone();
        for (arg, [length, value]) in state.args.iter_mut().zip(&self.words) {
            if let length @ 1.. = length.load(Ordering::Relaxed) as usize {
                *arg = Arg::Bytes(value.load(Ordering::Relaxed).to_le_bytes()[..length].into());
            }
        }
        state
    }

    pub fn parameter(&self, index: usize) -> &Parameter {
        self.parameters[index].get_or_init(|| {
            let about = About::Argument { kernel: self.handle, index: index as u32 };
            // A command buffer may outlive the application's handle.
            let space =
                self.alive.load(Ordering::Relaxed).then(|| about.uint(CL_KERNEL_ARG_ADDRESS_QUALIFIER).ok()).flatten();
            let text = |name| space.and_then(|_| about.text(name).ok()).filter(|text| !text.is_empty());
            Parameter { name: text(CL_KERNEL_ARG_NAME), type_name: text(CL_KERNEL_ARG_TYPE_NAME), space }
        })
    }

    /// Whether the parameter is a pointer to global or constant memory, if that can be found out.
    pub fn takes_pointer(&self, index: usize) -> Option<bool> {
        let probe =
            || driver::takes_null(&driver::private_kernel(self.program.handle, &self.name.text).ok()?, index as u32);
        match self.parameter(index).space {
            Some(space) => Some(matches!(space, CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT)),
            None => *self.probed[index].get_or_init(probe),
        }
    }
}

pub fn add(handle: Handle, program: Handle) {
    let about = About::Kernel(handle);
    let (name, count) = (about.text(CL_KERNEL_FUNCTION_NAME), about.uint(CL_KERNEL_NUM_ARGS));
    let (text, count) = name.and_then(|name| Ok((name, count? as usize))).unwrap_or((UNKNOWN.into(), 0));
    let name = lock(&NAMES).entry(text.clone()).or_insert_with(|| Arc::new(Name { text, launches: 0.into() })).clone();
    insert(handle, name, programs::for_kernel(program), State { args: vec![Arg::Unset; count], ..State::default() });
}

pub fn add_clone(handle: Handle, original: Handle) {
    if let Some(original) = KERNELS.get(original) {
        insert(handle, original.name.clone(), programs::for_kernel(original.program.handle), original.state());
    }
}

fn insert(handle: Handle, name: Arc<Name>, program: Arc<Program>, state: State) {
    let kernel = Kernel {
        handle,
        alive: true.into(),
        name,
        stateful: program.has_variables(),
        program,
        interest: Interest::default(),
        parameters: state.args.iter().map(|_| OnceLock::new()).collect(),
        probed: state.args.iter().map(|_| OnceLock::new()).collect(),
        words: state.args.iter().map(|_| Default::default()).collect(),
        state: Mutex::new(state),
    };
    KERNELS.insert(handle, kernel);
}

pub fn retain(handle: Handle) {
    KERNELS.retain(handle);
}

pub fn release(handle: Handle) {
    if let Some(kernel) = KERNELS.release(handle) {
        kernel.alive.store(false, Ordering::Release);
        PROGRAMS.release(kernel.program.handle);
    }
}

#[inline(always)]
pub fn with<T>(handle: Handle, work: impl FnOnce(&Arc<Kernel>) -> T) -> Option<T> {
    // The cache is gone while a thread's destructors run.
    let cached = CACHE.try_with(|cache| cache[handle.slot(CACHED)].take()).ok().flatten();
    let kernel = match cached {
        Some(kernel) if kernel.handle == handle && kernel.alive.load(Ordering::Acquire) => kernel,
        stale => look_up(handle, stale)?,
    };
    let result = work(&kernel);
    let _ = CACHE.try_with(|cache| cache[handle.slot(CACHED)].set(Some(kernel)));
    Some(result)
}

#[cold]
fn look_up(handle: Handle, _stale: Option<Arc<Kernel>>) -> Option<Arc<Kernel>> {
    KERNELS.get(handle)
}

/// The child of a `fork` counts its launches afresh.
pub fn restart_counts() {
    lock(&NAMES).values().for_each(|name| name.launches.store(0, Ordering::Relaxed));
}

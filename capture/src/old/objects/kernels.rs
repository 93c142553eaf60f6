//! Kernels, and the arguments that they were last given. Every launch passes through here, selected or not.

use super::Table;
use super::programs::{self, PROGRAMS, Program};
use crate::lock;
use crate::old::capture::session::Interest;
use crate::old::entry::Handle;
use crate::old::entry::driver::{self, About};
use crate::old::entry::index::Index;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

static KERNELS: Table<Kernel> = Table::new();
/// Keeps launching threads off the table's lock.
pub static INDEX: Index<Kernel> = Index::new();
static NAMES: Mutex<BTreeMap<String, Arc<Name>>> = Mutex::new(BTreeMap::new());

/// The name of a kernel that the driver would not describe. It is still counted, and saved with a gap.
pub const UNKNOWN: &str = "?";

/// The tags of arguments that fit a word, beside the lengths 4 and 8. With `IN_STATE`, `Kernel::state` has the argument.
const IN_STATE: u64 = 0;
const EMPTY: u64 = 1;
const POINTER: u64 = 2;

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
    /// The tag and value of each argument.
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
    #[inline(always)]
    fn set_word(&self, index: u64, new_tag: u64, word: u64) {
        if let Some([tag, value]) = self.words.get(index as usize) {
            value.store(word, Ordering::Relaxed);
            tag.store(new_tag, Ordering::Relaxed);
        }
    }

    #[inline(always)]
    pub fn set_empty(&self, index: u64, size: u64) {
        self.set_word(index, EMPTY, size);
    }

    #[inline(always)]
    pub fn set_pointer(&self, index: u64, address: u64) {
        self.set_word(index, POINTER, address);
    }

    #[inline(always)]
    pub fn set_bytes(&self, index: u64, bytes: &[u8]) {
        if let Ok(&word) = bytes.try_into() {
            self.set_word(index, 8, u64::from_le_bytes(word));
        } else if let Ok(&word) = bytes.try_into() {
            self.set_word(index, 4, u32::from_le_bytes(word).into());
        } else {
            self.set_other_bytes(index, bytes);
        }
    }

    #[inline(never)]
    fn set_other_bytes(&self, index: u64, bytes: &[u8]) {
        match lock(&self.state).args.get_mut(index as usize) {
            Some(Arg::Bytes(old)) if old.len() == bytes.len() => old.copy_from_slice(bytes),
            Some(arg) => *arg = Arg::Bytes(bytes.into()),
            None => {}
        }
        self.set_word(index, IN_STATE, 0);
    }

    pub fn set_exec_info(&self, name: u32, value: &[u8]) {
        lock(&self.state).exec_info.insert(name, value.into());
    }

    pub fn state(&self) -> State {
        let mut state = lock(&self.state).clone();
        for (arg, [tag, value]) in state.args.iter_mut().zip(&self.words) {
            let value = value.load(Ordering::Relaxed);
            match tag.load(Ordering::Relaxed) {
                IN_STATE => {}
                EMPTY => *arg = Arg::Empty(value),
                POINTER => *arg = Arg::Pointer(value),
                length => *arg = Arg::Bytes(value.to_le_bytes()[..length as usize].into()),
            }
        }
        state
    }

    pub fn parameter(&self, index: usize) -> &Parameter {
        self.parameters[index].get_or_init(|| {
            let about = About::Argument {
                kernel: self.handle,
                index: index as u32,
            };
            // A command buffer may outlive the application's handle.
            let space = self
                .alive
                .load(Ordering::Relaxed)
                .then(|| about.uint(CL_KERNEL_ARG_ADDRESS_QUALIFIER).ok())
                .flatten();
            let text = |name| {
                space
                    .and_then(|_| about.text(name).ok())
                    .filter(|text| !text.is_empty())
            };
            Parameter {
                name: text(CL_KERNEL_ARG_NAME),
                type_name: text(CL_KERNEL_ARG_TYPE_NAME),
                space,
            }
        })
    }

    /// Whether the parameter is a pointer to global or constant memory, if that can be found out.
    pub fn takes_pointer(&self, index: usize) -> Option<bool> {
        let probe = || {
            driver::takes_null(
                &driver::private_kernel(self.program.handle, &self.name.text).ok()?,
                index as u32,
            )
        };
        match self.parameter(index).space {
            Some(space) => Some(matches!(
                space,
                CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT
            )),
            None => *self.probed[index].get_or_init(probe),
        }
    }
}

pub fn add(handle: Handle, program: Handle) {
    let about = About::Kernel(handle);
    let (name, count) = (
        about.text(CL_KERNEL_FUNCTION_NAME),
        about.uint(CL_KERNEL_NUM_ARGS),
    );
    let (text, count) = name
        .and_then(|name| Ok((name, count? as usize)))
        .unwrap_or((UNKNOWN.into(), 0));
    let name = lock(&NAMES)
        .entry(text.clone())
        .or_insert_with(|| {
            Arc::new(Name {
                text,
                launches: 0.into(),
            })
        })
        .clone();
    insert(
        handle,
        name,
        programs::for_kernel(program),
        State {
            args: vec![Arg::Unset; count],
            ..State::default()
        },
    );
}

pub fn add_clone(handle: Handle, original: Handle) {
    if let Some(original) = KERNELS.get(original) {
        insert(
            handle,
            original.name.clone(),
            programs::for_kernel(original.program.handle),
            original.state(),
        );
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
    INDEX.set(handle, KERNELS.get(handle));
}

pub fn retain(handle: Handle) {
    KERNELS.retain(handle);
}

pub fn release(handle: Handle) {
    if let Some(kernel) = KERNELS.release(handle) {
        INDEX.set(handle, None);
        kernel.alive.store(false, Ordering::Release);
        PROGRAMS.release(kernel.program.handle);
    }
}

pub fn get(handle: Handle) -> Option<Arc<Kernel>> {
    KERNELS.get(handle)
}

/// The child of a `fork` counts its launches afresh.
pub fn restart_counts() {
    lock(&NAMES)
        .values()
        .for_each(|name| name.launches.store(0, Ordering::Relaxed));
}

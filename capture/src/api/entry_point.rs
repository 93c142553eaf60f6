//! A row of the table, as it is known at run time.

use super::effect::Effect;
use super::kind::Kind;
use super::pointers::Out;
use super::routes::Routes;
use super::word::{Value, Word};
use opencl_sys::CL_INVALID_OPERATION;

/// No entry point has more parameters than this.
pub(super) const MAX_PARAMETERS: usize = 16;

/// One function of the OpenCL API.
pub struct EntryPoint {
    /// Its place in `ENTRIES`.
    pub(super) index: u16,
    pub name: &'static str,
    /// Its place in the loader's dispatch table, where an extension's function has none.
    pub slot: Option<usize>,
    pub parameters: &'static [Parameter],
    pub result: Kind,
    /// For a function that records a transfer in a command buffer: the one that enqueues the same.
    pub recorded_command: Option<&'static EntryPoint>,
    pub routes: &'static Routes,
    /// A bit for each of its effects.
    pub(super) effects: u32,
    /// A bit for each kind among its parameters.
    pub(super) kinds: u128,
    pub(super) invoke: unsafe fn(function: usize, words: &[u64]) -> u64,
}

/// One parameter of an entry point.
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    /// For a pointer to several items: the position of the parameter that counts them.
    pub counted_by: Option<usize>,
}

impl EntryPoint {
    /// Returns its place in `ENTRIES`.
    #[inline(always)]
    pub fn index(&self) -> u16 {
        self.index
    }

    #[inline(always)]
    pub fn has(&self, effect: Effect) -> bool {
        self.effects & (1 << effect as u32) != 0
    }

    /// Returns whether it has a parameter of this kind.
    #[inline(always)]
    pub fn takes(&self, kind: Kind) -> bool {
        self.kinds & (1 << kind as u32) != 0
    }

    /// Returns the position of its first parameter of this kind.
    #[inline]
    pub fn position(&self, kind: Kind) -> Option<usize> {
        if !self.takes(kind) {
            return None;
        }
        let mut parameters = self.parameters.iter();
        parameters.position(|parameter| parameter.kind == kind)
    }

    /// Calls a function, and returns its result as a word.
    ///
    /// # Safety
    /// `function` implements this entry point, and `words` are arguments that suit it.
    #[inline]
    pub unsafe fn invoke(&self, function: usize, words: &[u64]) -> u64 {
        // SAFETY: as the caller promises.
        unsafe { (self.invoke)(function, words) }
    }

    /// Makes a call of our own, which no hook sees. It fails if the loader lacks the function.
    ///
    /// # Safety
    /// `words` are arguments that suit this entry point.
    pub unsafe fn call_driver(&self, words: &[u64]) -> u64 {
        // SAFETY: a route leads to this entry point, and the caller vouches for the arguments.
        unsafe {
            match self.routes.first() {
                Some(function) => self.invoke(function, words),
                None => self.fail(words, CL_INVALID_OPERATION),
            }
        }
    }

    /// Reports an error the way this entry point does, and returns what it would then return.
    ///
    /// # Safety
    /// `words` are arguments that suit this entry point.
    pub unsafe fn fail(&self, words: &[u64], status: i32) -> u64 {
        if let Some(position) = self.position(Kind::ErrorOut) {
            // SAFETY: the argument is NULL or points to a `cl_int`.
            let error = unsafe { Out::from_raw(words[position], 0) };
            error.set(status);
        }
        match self.result {
            Kind::Status => status.to_word(),
            _ => 0,
        }
    }
}

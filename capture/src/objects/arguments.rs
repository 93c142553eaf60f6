//! The arguments that a kernel was last given.
//!
//! They are kept as bytes, and what they mean is worked out only for a selected launch.

use clreplay_wire::mutex::lock;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One argument, as it was set.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Unset,
    /// A size with a NULL value: local memory, or a NULL buffer.
    Empty(u64),
    /// A value, or the handle of an object. The call does not say which.
    Bytes(Vec<u8>),
    /// An SVM, USM or device address.
    Pointer(u64),
}

/// All that had been set for a kernel at some moment.
#[derive(Clone, Default)]
pub struct Arguments {
    pub values: Vec<Argument>,
    /// The values given to `clSetKernelExecInfo`, by name.
    pub exec_info: BTreeMap<u32, Vec<u8>>,
}

/// A kernel's current arguments. Most fit a word, and setting those takes no lock.
pub(super) struct ArgumentStore {
    short: Box<[ShortArgument]>,
    /// Of its values, only those count whose tag is `LONG`.
    long: Mutex<Arguments>,
}

/// An argument that fits a word. OpenCL forbids setting one kernel's arguments from two threads
/// at once, so the two fields need no ordering.
#[derive(Default)]
struct ShortArgument {
    /// One of the constants in [`tag`].
    tag: AtomicU64,
    word: AtomicU64,
}

/// What the word of a [`ShortArgument`] holds.
mod tag {
    /// Nothing: the argument is among the long ones.
    pub const LONG: u64 = 0;
    pub const EMPTY: u64 = 1;
    pub const POINTER: u64 = 2;
    pub const FOUR_BYTES: u64 = 3;
    pub const EIGHT_BYTES: u64 = 4;
}

impl ArgumentStore {
    pub fn new(arguments: Arguments) -> ArgumentStore {
        ArgumentStore {
            short: arguments
                .values
                .iter()
                .map(|_| Default::default())
                .collect(),
            long: Mutex::new(arguments),
        }
    }

    #[inline(always)]
    fn set_short(&self, index: u32, tag: u64, word: u64) {
        if let Some(argument) = self.short.get(index as usize) {
            argument.word.store(word, Relaxed);
            argument.tag.store(tag, Relaxed);
        }
    }

    #[inline(always)]
    pub fn set_empty(&self, index: u32, size: u64) {
        self.set_short(index, tag::EMPTY, size);
    }

    #[inline(always)]
    pub fn set_pointer(&self, index: u32, address: u64) {
        self.set_short(index, tag::POINTER, address);
    }

    #[inline(always)]
    pub fn set_bytes(&self, index: u32, bytes: &[u8]) {
        if let Ok(&bytes) = bytes.try_into() {
            self.set_short(index, tag::EIGHT_BYTES, u64::from_ne_bytes(bytes));
        } else if let Ok(&bytes) = bytes.try_into() {
            self.set_short(index, tag::FOUR_BYTES, u32::from_ne_bytes(bytes).into());
        } else {
            self.set_long(index, bytes);
        }
    }

    #[inline(never)]
    fn set_long(&self, index: u32, bytes: &[u8]) {
        match lock(&self.long).values.get_mut(index as usize) {
            // Reusing the allocation keeps a loop of launches cheap.
            Some(Argument::Bytes(kept)) if kept.len() == bytes.len() => kept.copy_from_slice(bytes),
            Some(argument) => *argument = Argument::Bytes(bytes.into()),
            None => {}
        }
        self.set_short(index, tag::LONG, 0);
    }

    pub fn set_exec_info(&self, name: u32, value: &[u8]) {
        lock(&self.long).exec_info.insert(name, value.into());
    }

    /// Returns a copy of the arguments as they are now.
    pub fn current(&self) -> Arguments {
        let mut arguments = lock(&self.long).clone();
        for (value, short) in arguments.values.iter_mut().zip(&self.short) {
            let word = short.word.load(Relaxed);
            *value = match short.tag.load(Relaxed) {
                tag::EMPTY => Argument::Empty(word),
                tag::POINTER => Argument::Pointer(word),
                tag::FOUR_BYTES => Argument::Bytes((word as u32).to_ne_bytes().into()),
                tag::EIGHT_BYTES => Argument::Bytes(word.to_ne_bytes().into()),
                _ => continue,
            };
        }
        arguments
    }
}

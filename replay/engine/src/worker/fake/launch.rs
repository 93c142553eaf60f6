//! What the closure that plays a kernel can see and do.

use super::ledger::Ledger;
use super::memory::FakeMemory;
use bytemuck::Pod;
use clreplay_format::launch::Work;
use clreplay_format::program::{Code, Program};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Write;
use std::sync::Mutex;
use std::time::Duration;

/// One launch on a fake device.
pub(crate) struct FakeLaunch<'a> {
    pub kernel: &'a str,
    /// The program, with the options that it was really built with.
    pub program: &'a Program,
    pub work: &'a Work,
    /// How many launches the device has had before this one, in any worker.
    pub earlier_launches: usize,
    /// The program-scope variables, which start empty and last as long as the built program.
    pub variables: &'a mut Vec<u8>,
    /// The time that the device reports for the launch.
    pub time: Duration,
    /// The bytes of each argument that has any, by its index.
    pub(super) arguments: &'a BTreeMap<usize, FakeMemory>,
    pub(super) ledger: &'a Mutex<Ledger>,
    pub(super) environment: &'a [(OsString, OsString)],
    pub(super) output: &'a File,
}

impl FakeLaunch<'_> {
    /// Returns the program's main text, which is empty unless it is made from source.
    pub(crate) fn source(&self) -> String {
        match &self.program.code {
            Code::Source(source) => String::from_utf8_lossy(&source.text).into(),
            _ => String::new(),
        }
    }

    pub(crate) fn options(&self) -> &str {
        self.program.options_text()
    }

    /// Returns all the whole elements of a memory argument or a by-value one.
    pub(crate) fn read<T: Pod>(&self, argument: usize) -> Vec<T> {
        let bytes = self.read_at(argument, 0, self.arguments[&argument].size());
        let elements = bytes.chunks_exact(size_of::<T>());
        elements.map(bytemuck::pod_read_unaligned).collect()
    }

    /// Reads bytes that may lie outside the argument. Outside its allocation they are zero.
    pub(crate) fn read_at(&self, argument: usize, offset: i64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.arguments[&argument].visit(offset, length, |number, byte| bytes[number] = *byte);
        bytes
    }

    /// Writes elements at the start of a memory argument.
    pub(crate) fn write<T: Pod>(&self, argument: usize, elements: &[T]) {
        self.write_at(argument, 0, elements);
    }

    /// Writes elements at an offset in bytes, which may lead outside the argument. What falls
    /// outside its allocation is lost.
    pub(crate) fn write_at<T: Pod>(&self, argument: usize, offset: i64, elements: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(elements);
        self.arguments[&argument].visit(offset, bytes.len(), |number, byte| *byte = bytes[number]);
    }

    /// Flips a bit at this offset in every allocation of this size, as a wild pointer might. That
    /// reaches memory which the launch was not given.
    pub(crate) fn corrupt_allocations_of(&self, size: usize, offset: usize) {
        let ledger = self.ledger.lock().unwrap();
        for (allocation, _) in ledger.live().filter(|&(_, found)| found == size) {
            allocation.lock().unwrap()[offset] ^= 1;
        }
    }

    /// Prints, as a kernel's `printf` or a driver does.
    pub(crate) fn print(&self, text: &str) {
        let mut output = self.output;
        output.write_all(text.as_bytes()).unwrap();
    }

    /// Returns a variable that the worker's command has set.
    pub(crate) fn env(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.environment.iter().rfind(|(known, _)| known == name)?;
        Some(value)
    }
}

//! A copy or a fill in a command buffer, kept so that we can enqueue it by itself.
//!
//! A function such as `clCommandCopyBufferKHR` takes a command buffer, a queue and, from revision
//! 0.9.5 of the extension, a property list. Then it takes the arguments of the ordinary function
//! that the table names for it, less the blocking flag. So that function's row says what they are.

use super::layout::COLOR_BYTES;
use super::memory::{self, Mem};
use super::revision::Revision;
use super::transfers::Transfer;
use crate::api::{
    Args, Call, EntryPoint, EventRef, Handle, Kind, List, Properties, QueueRef, Value, address_of,
};
use crate::cl::{self, Event};
use opencl_sys::CL_FALSE;
use std::sync::Arc;

/// How many parameters come before the property list, or where there is none, before the operands.
const LEADING_PARAMETERS: usize = 2;
/// The bytes of an origin or a region, which are three sizes.
const TRIPLE_BYTES: usize = 3 * size_of::<usize>();

/// A call of an ordinary function that does what a recorded command does.
pub struct RecordedTransfer {
    entry: &'static EntryPoint,
    /// One for each of that function's parameters.
    operands: Vec<Operand>,
    /// The buffers and images among the operands.
    memory: Vec<Arc<Mem>>,
}

enum Operand {
    Word(u64),
    /// A copy of what a pointer led to.
    Array(Vec<u8>),
    // These are supplied when the command is enqueued.
    Queue,
    WaitCount,
    WaitList,
    EventOut,
}

impl RecordedTransfer {
    /// Copies the transfer that a call has recorded, unless it has something that we do not know.
    ///
    /// # Safety
    /// The driver has accepted the call, and has this revision of the extension.
    pub(super) unsafe fn of(call: &Call, revision: Revision) -> Option<RecordedTransfer> {
        let entry = call.entry.recorded_command?;
        let given = call.arguments().skip(LEADING_PARAMETERS);
        let mut given = given.map(|argument| argument.word);
        if revision.has_properties() {
            // SAFETY: in this revision the argument is a property list.
            let properties = unsafe { Properties::from_raw(given.next()?, 0) };
            if !properties.pairs().is_empty() {
                return None;
            }
        }
        let operand_of = |kind| match kind {
            Kind::Queue => Operand::Queue,
            Kind::WaitCount => Operand::WaitCount,
            Kind::WaitList => Operand::WaitList,
            Kind::EventOut => Operand::EventOut,
            Kind::Blocking => Operand::Word(CL_FALSE.into()),
            _ => Operand::Word(given.next().unwrap_or(0)),
        };
        let kinds = entry.parameters.iter().map(|parameter| parameter.kind);
        let operands = kinds.map(operand_of).collect();
        let mut transfer = RecordedTransfer {
            entry,
            operands,
            memory: Vec::new(),
        };
        transfer.find_memory()?;
        // SAFETY: as the caller promises.
        unsafe { transfer.copy_arrays() }?;
        Some(transfer)
    }

    /// Looks the buffers and images up. It fails for one that has no layout, such as a mipmapped
    /// image, whose origins may have a fourth number.
    fn find_memory(&mut self) -> Option<()> {
        for (position, parameter) in self.entry.parameters.iter().enumerate() {
            if matches!(parameter.kind, Kind::Mem | Kind::Image) {
                let mem = memory::get(Handle::from_word(self.word(Some(position))))?;
                mem.layout().ok()?;
                self.memory.push(mem);
            }
        }
        Some(())
    }

    /// Replaces each pointer to the application's memory with a copy of that memory.
    ///
    /// # Safety
    /// The driver has just accepted the operands.
    unsafe fn copy_arrays(&mut self) -> Option<()> {
        for (position, parameter) in self.entry.parameters.iter().enumerate() {
            let length = match parameter.kind {
                Kind::Origin | Kind::Region => TRIPLE_BYTES,
                Kind::Bytes => self.word(parameter.counted_by) as usize,
                Kind::FillColor => self.memory.first()?.layout().ok()?.fill_color_bytes(),
                _ => continue,
            };
            let address = self.word(Some(position));
            // SAFETY: the driver has just read as much there.
            let array: List<u8> = unsafe { List::from_raw(address, length as u64) };
            let mut array = array.items().to_vec();
            if parameter.kind == Kind::FillColor {
                // A driver may read four channels whatever the image is.
                array.resize(COLOR_BYTES, 0);
            }
            self.operands[position] = Operand::Array(array);
        }
        Some(())
    }

    /// Returns whether the driver would take the transfer by itself. Some refuse memory that the
    /// application has released, although the command buffer keeps it alive.
    pub fn can_be_enqueued(&self) -> bool {
        self.memory.iter().all(|mem| mem.answers_queries())
    }

    /// Returns the word that the application gave for the parameter at a position, or else 0.
    fn word(&self, position: Option<usize>) -> u64 {
        match position.map(|position| &self.operands[position]) {
            Some(&Operand::Word(word)) => word,
            _ => 0,
        }
    }

    /// Returns the name of the function that would enqueue it.
    pub fn function(&self) -> &'static str {
        self.entry.name
    }

    /// Returns which bytes it reads and writes.
    pub fn transfer(&self) -> Option<Transfer> {
        let words = self.words(Handle::NULL, &[], 0);
        // SAFETY: the driver accepted these arguments once, and each array among them is our copy.
        // The memory objects are used only as keys.
        unsafe { Transfer::of_args(Args::from_words(self.entry.id(), &words)) }
    }

    /// Returns the arguments with which it is enqueued. `event` is the place for its event.
    fn words(&self, queue: Handle, after: &[EventRef], event: usize) -> Vec<u64> {
        let word = |operand: &Operand| match operand {
            Operand::Word(word) => *word,
            Operand::Array(array) => address_of(array) as u64,
            Operand::Queue => queue.word(),
            Operand::WaitCount => after.len() as u64,
            Operand::WaitList => address_of(after) as u64,
            Operand::EventOut => event as u64,
        };
        self.operands.iter().map(word).collect()
    }

    /// Enqueues the transfer.
    ///
    /// # Safety
    /// The application is enqueueing its command buffer, which keeps the memory alive.
    pub unsafe fn enqueue(&self, queue: QueueRef, after: &[EventRef]) -> cl::Result<Event> {
        // SAFETY: the driver accepted these arguments once, and they are still valid.
        unsafe {
            Event::of_command(self.entry.name, |event| {
                let words = self.words(queue.handle(), after, event);
                self.entry.call_driver(&words) as i32
            })
        }
    }
}

//! A copy or a fill in a command buffer, kept so that we can enqueue it by itself.
//!
//! A function such as `clCommandCopyBufferKHR` takes a command buffer, a queue and, from revision
//! 0.9.5 of the extension, a property list. Then it takes the arguments of the ordinary function
//! that the table names for it, less the blocking flag. So that function's row says what they are.

use crate::api::{
    Call, EntryPoint, EventRef, Handle, Kind, List, QueueRef, Ref, Value, address_of,
};
use crate::cl::{self, Event, ImageOf, Info};
use opencl_sys::{CL_DEPTH, CL_FALSE, CL_IMAGE_FORMAT};

/// The bytes of an origin or a region, which are three sizes.
const TRIPLE_BYTES: usize = 3 * size_of::<usize>();
/// The bytes of a color with four channels, and of a depth.
const COLOR_BYTES: usize = 4 * size_of::<f32>();
const DEPTH_BYTES: usize = size_of::<f32>();

/// The form that a driver gives the `clCommand...` functions.
#[derive(Clone, Copy)]
pub(super) enum Revision {
    WithoutProperties,
    WithProperties,
}

/// A call of an ordinary function that does what a recorded command does.
pub struct RecordedTransfer {
    entry: &'static EntryPoint,
    /// One for each of that function's parameters.
    operands: Vec<Operand>,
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
    /// Copies the transfer that a call has recorded, if it is such a call.
    ///
    /// # Safety
    /// The driver has accepted the call, and has this revision of the extension.
    pub(super) unsafe fn of(call: &Call, revision: Revision) -> Option<RecordedTransfer> {
        let entry = call.entry.recorded_command?;
        let leading = match revision {
            Revision::WithoutProperties => 2,
            Revision::WithProperties => 3,
        };
        let mut given = call.arguments().skip(leading).map(|argument| argument.word);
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
        let mut transfer = RecordedTransfer { entry, operands };
        // SAFETY: as the caller promises.
        unsafe { transfer.copy_arrays() };
        Some(transfer)
    }

    /// Replaces each pointer to the application's memory with a copy of that memory.
    ///
    /// # Safety
    /// The driver has just accepted the operands.
    unsafe fn copy_arrays(&mut self) {
        for (position, parameter) in self.entry.parameters.iter().enumerate() {
            let length = match parameter.kind {
                Kind::Origin | Kind::Region => TRIPLE_BYTES,
                Kind::Bytes => self.word(parameter.counted_by) as usize,
                // SAFETY: as the caller promises.
                Kind::FillColor => unsafe { self.fill_color_bytes() },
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
    }

    /// # Safety
    /// The image that the command fills is alive.
    unsafe fn fill_color_bytes(&self) -> usize {
        let handle = Handle::from_word(self.word(self.entry.position(Kind::Image)));
        // SAFETY: as the caller promises.
        let image = ImageOf(unsafe { Ref::assume_alive(handle) });
        match image.value::<[u32; 2]>(CL_IMAGE_FORMAT) {
            Ok([CL_DEPTH, _channel_type]) => DEPTH_BYTES,
            _ => COLOR_BYTES,
        }
    }

    /// Returns the word that the application gave for the parameter at a position, or else 0.
    fn word(&self, position: Option<usize>) -> u64 {
        match position.map(|position| &self.operands[position]) {
            Some(&Operand::Word(word)) => word,
            _ => 0,
        }
    }

    /// Enqueues the transfer.
    ///
    /// # Safety
    /// The application is enqueueing its command buffer, which keeps the memory alive.
    pub unsafe fn enqueue(&self, queue: QueueRef, after: &[EventRef]) -> cl::Result<Event> {
        let words = |event: usize| -> Vec<u64> {
            let word = |operand: &Operand| match operand {
                Operand::Word(word) => *word,
                Operand::Array(array) => address_of(array) as u64,
                Operand::Queue => queue.handle().word(),
                Operand::WaitCount => after.len() as u64,
                Operand::WaitList => address_of(after) as u64,
                Operand::EventOut => event as u64,
            };
            self.operands.iter().map(word).collect()
        };
        // SAFETY: the driver accepted these arguments once, and they are still valid.
        unsafe {
            Event::of_command(self.entry.name, |event| {
                self.entry.call_driver(&words(event)) as i32
            })
        }
    }
}

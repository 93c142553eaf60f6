//! The memory of a fake device: bytes on the heap.

use crate::worker::device::{Memory, View};
use crate::worker::failure::{Call, ClError};
use clreplay_format::memory::Access;
use opencl3::error_codes::CL_INVALID_OPERATION;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// What new memory is filled with, so that a test notices bytes which were never written.
const UNWRITTEN: u8 = 0xcd;

/// A range of an allocation.
#[derive(Clone)]
pub(in crate::worker) struct FakeMemory {
    allocation: Arc<Mutex<Vec<u8>>>,
    range: Range<usize>,
    /// Where the range starts, for shared memory. A buffer or an image has no address.
    address: Option<u64>,
}

impl FakeMemory {
    pub(super) fn new(size: u64, address: Option<u64>) -> FakeMemory {
        FakeMemory {
            allocation: Arc::new(Mutex::new(vec![UNWRITTEN; size as usize])),
            range: 0..size as usize,
            address,
        }
    }

    pub(super) fn size(&self) -> usize {
        self.range.len()
    }

    /// Returns a buffer of some of these bytes.
    pub(super) fn slice(&self, offset: u64, size: u64) -> FakeMemory {
        let start = self.range.start + offset as usize;
        FakeMemory {
            allocation: self.allocation.clone(),
            range: start..start + size as usize,
            address: None,
        }
    }

    /// Calls `visit` with each of `length` bytes from `offset` on, and its number among them. They
    /// may lie outside this range; those outside the whole allocation are skipped.
    pub(super) fn visit(&self, offset: i64, length: usize, mut visit: impl FnMut(usize, &mut u8)) {
        let mut allocation = self.allocation.lock().unwrap();
        for number in 0..length {
            let position = (self.range.start + number).checked_add_signed(offset as isize);
            if let Some(byte) = position.and_then(|position| allocation.get_mut(position)) {
                visit(number, byte);
            }
        }
    }
}

impl Memory for FakeMemory {
    fn address(&self) -> Option<u64> {
        self.address
    }

    fn is_object(&self) -> bool {
        self.address.is_none()
    }

    fn part(&self, offset: u64, size: u64) -> Option<FakeMemory> {
        Some(FakeMemory {
            address: Some(self.address? + offset),
            ..self.slice(offset, size)
        })
    }

    fn create_view(&self, view: View, _access: Access) -> Result<FakeMemory, ClError> {
        match view {
            View::Buffer { offset, size } => Ok(self.slice(offset, size)),
            View::Image { .. } => Err(Call::CreateImage.failed_with(CL_INVALID_OPERATION)),
        }
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), ClError> {
        let own = &mut self.allocation.lock().unwrap()[self.range.clone()];
        own[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), ClError> {
        let own = &self.allocation.lock().unwrap()[self.range.clone()];
        bytes.copy_from_slice(&own[offset as usize..][..bytes.len()]);
        Ok(())
    }
}

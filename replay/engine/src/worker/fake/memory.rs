//! The memory of a fake device: bytes on the heap.

use super::ledger::{Bytes, Ledger};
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
    allocation: Arc<Bytes>,
    range: Range<usize>,
    /// Where the range starts, for shared memory. A buffer or an image has no address.
    address: Option<u64>,
    ledger: Arc<Mutex<Ledger>>,
}

impl FakeMemory {
    /// Allocates memory, and enters it in the ledger.
    pub(super) fn new(size: u64, address: Option<u64>, ledger: &Arc<Mutex<Ledger>>) -> FakeMemory {
        let size = size as usize;
        let allocation = Arc::new(Mutex::new(vec![UNWRITTEN; size]));
        ledger.lock().unwrap().enter(&allocation, size);
        FakeMemory {
            allocation,
            range: 0..size,
            address,
            ledger: ledger.clone(),
        }
    }

    /// Makes the memory of a by-value argument, which is none of the device's.
    pub(super) fn of_value(bytes: &[u8]) -> FakeMemory {
        FakeMemory {
            allocation: Arc::new(Mutex::new(bytes.into())),
            range: 0..bytes.len(),
            address: None,
            ledger: Arc::default(),
        }
    }

    /// Returns some of its bytes, as a kernel reads them.
    pub(super) fn to_vec(&self, range: Range<usize>) -> Vec<u8> {
        self.allocation.lock().unwrap()[self.range.clone()][range].to_vec()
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
            ledger: self.ledger.clone(),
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
        self.ledger.lock().unwrap().traffic.written += bytes.len();
        let own = &mut self.allocation.lock().unwrap()[self.range.clone()];
        own[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), ClError> {
        self.ledger.lock().unwrap().traffic.read += bytes.len();
        let own = &self.allocation.lock().unwrap()[self.range.clone()];
        bytes.copy_from_slice(&own[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn map<T>(&self, range: Range<u64>, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let own = &self.allocation.lock().unwrap()[self.range.clone()];
        Some(look(&own[range.start as usize..range.end as usize]))
    }
}

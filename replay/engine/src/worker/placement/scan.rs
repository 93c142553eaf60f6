//! Finds the fingerprints of chunks without copying them from the device.
//!
//! A CPU's memory is scanned in place, and any other device's by a kernel of ours. A scan that
//! fails or cannot be made shows nothing, and the caller then reads the chunks.

use super::allocate::Placement;
use super::scan_kernel::{self, ScanKernel};
use crate::worker::device::{Device, Memory};
use crate::worker::device_info::{DeviceInfo, DeviceKind};
use crate::worker::failure::Stage;
use clreplay_fingerprint::{Fingerprint, Key};
use clreplay_format::memory::{Access, Allocation, CHUNK, Storage};
use rayon::prelude::*;
use std::path::Path;

/// How many chunks earlier runs must have read for want of the kernel, before it is built. That
/// many take about as long as a build, and a replay of one launch never pays for it.
const CHUNKS_WORTH_A_BUILD: usize = 256;
/// The most chunks that are mapped at once, since a driver may map a copy.
const MAX_MAPPED_CHUNKS: usize = 128;

/// The way in which a device's memory is scanned.
pub(super) enum Scanner<D: Device> {
    /// It is not.
    None,
    InPlace,
    /// It will be by the kernel, which is not worth building yet.
    Unbuilt {
        /// How many chunks it would have scanned so far.
        missed: usize,
    },
    Kernel(ScanKernel<D>),
}

impl<D: Device> Scanner<D> {
    pub(super) fn for_device(info: &DeviceInfo) -> Scanner<D> {
        match info.kind {
            DeviceKind::Cpu => Scanner::InPlace,
            DeviceKind::Gpu | DeviceKind::Accelerator => Scanner::Unbuilt { missed: 0 },
            DeviceKind::Simulator => Scanner::None,
        }
    }

    /// Builds the kernel, if the time for that has come.
    pub(super) fn equip(
        &mut self,
        device: &D,
        key: &Key,
        folder: &Path,
        announce: &mut dyn FnMut(Stage),
    ) {
        if matches!(self, Scanner::Unbuilt { missed } if *missed >= CHUNKS_WORTH_A_BUILD) {
            announce(Stage::Equipping);
            *self = ScanKernel::build(device, key, folder).map_or(Scanner::None, Scanner::Kernel);
        }
    }

    pub(super) fn holds_memory(&self) -> bool {
        matches!(self, Scanner::Kernel(_))
    }

    /// Frees the kernel and its buffers, until they are worth making again.
    pub(super) fn release(&mut self) {
        if self.holds_memory() {
            *self = Scanner::Unbuilt { missed: 0 };
        }
    }

    /// Scans the chunks of an allocation that have these indices, which must ascend. Returns an
    /// entry for each of its chunks, with the fingerprint if one was found.
    pub(super) fn scan(
        &mut self,
        device: &D,
        key: &Key,
        placement: &Placement<D::Memory>,
        allocation: usize,
        indices: &[usize],
    ) -> Vec<Option<Fingerprint>> {
        let recorded = &placement.launch.allocations[allocation];
        let scannable = scannable_chunks(recorded);
        let indices = &indices[..indices.partition_point(|&index| index < scannable)];
        let window = match self {
            Scanner::InPlace => MAX_MAPPED_CHUNKS,
            _ => scan_kernel::MAX_CHUNKS,
        };

        let mut found = vec![None; recorded.before.len()];
        for indices in indices.chunk_by(|one, next| one / window == next / window) {
            let scanned = self.scan_window(device, key, &placement.memory[allocation], indices);
            for (&index, fingerprint) in indices.iter().zip(scanned.unwrap_or_default()) {
                found[index] = Some(fingerprint);
            }
        }
        found
    }

    /// Returns the fingerprints of some whole chunks that lie in one window.
    fn scan_window(
        &mut self,
        device: &D,
        key: &Key,
        memory: &D::Memory,
        indices: &[usize],
    ) -> Option<Vec<Fingerprint>> {
        let first = *indices.first()?;
        let chunks = first..indices.last()? + 1;
        match self {
            Scanner::None => None,
            Scanner::Unbuilt { missed } => {
                *missed += indices.len();
                None
            }
            Scanner::InPlace => {
                let range = (chunks.start * CHUNK) as u64..(chunks.end * CHUNK) as u64;
                memory.map(range, |bytes| {
                    let of_chunk = |&index: &usize| {
                        key.fingerprint(&bytes[(index - first) * CHUNK..][..CHUNK])
                    };
                    indices.par_iter().map(of_chunk).collect()
                })
            }
            Scanner::Kernel(kernel) => {
                let found = kernel.scan(device, key, memory, chunks)?;
                Some(indices.iter().map(|index| found[index - first]).collect())
            }
        }
    }
}

/// Returns how many chunks at the start of an allocation can be scanned.
fn scannable_chunks(allocation: &Allocation) -> usize {
    // An image has a layout of the driver's own, and what a kernel reads from write-only memory is
    // undefined.
    let is_image = matches!(allocation.storage, Storage::Image { .. });
    if is_image || allocation.access == Access::WriteOnly {
        return 0;
    }
    (allocation.size / CHUNK as u64) as usize
}

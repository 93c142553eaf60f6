//! All that placement keeps from one run to the next.

use super::allocate::Placement;
use super::examine::Examiner;
use super::kept::Kept;
use super::scan::Scanner;
use super::staging::Pinned;
use super::verified::Verified;
use crate::plan::Plan;
use crate::worker::device::Device;
use crate::worker::device_info::{DeviceInfo, DeviceKind};
use crate::worker::failure::{Cause, Stage};
use crate::worker::protocol::Job;
use clreplay_fingerprint::Key;
use clreplay_format::launch::Launch;
use std::path::Path;

/// The memory that is left on one device, and the means to tell what it holds.
pub(in crate::worker) struct Residence<D: Device> {
    purpose: Purpose,
    /// Which opening of a bundle the kept memory and the verified chunks are of.
    opening: u64,
    pub(super) key: Key,
    kept: Kept<D::Memory>,
    pub(super) verified: Verified,
    scanner: Scanner<D>,
    pub(super) pinned: Pinned,
}

/// What jobs must have in common to share a residence.
#[derive(Clone, Copy, PartialEq)]
struct Purpose {
    device: usize,
    takes_shortcuts: bool,
}

impl<D: Device> Residence<D> {
    /// Returns the residence for a job. That is the one in `last` if it suits the job, and
    /// otherwise an empty one, which takes its place.
    pub(in crate::worker) fn for_job<'a>(
        last: &'a mut Option<Residence<D>>,
        device: &D,
        job: &Job,
    ) -> Result<&'a mut Residence<D>, Cause> {
        // Oclgrind tracks what has been written and by whom, and reports on every kernel.
        let is_simulator = device.info().kind == DeviceKind::Simulator;
        let purpose = Purpose {
            device: job.device,
            takes_shortcuts: !job.read_all && !is_simulator,
        };
        let mut residence = match last.take() {
            Some(residence) if residence.purpose == purpose => residence,
            _ => Residence::new(purpose, device)?,
        };
        // Another bundle may hold a damaged file under a name that is known here.
        if residence.opening != job.chunks.opening {
            residence.opening = job.chunks.opening;
            residence.kept = Kept::new();
            residence.verified.clear();
        }
        residence.kept.room_for_turns = room_for_turns(device.info(), job);
        Ok(last.insert(residence))
    }

    fn new(purpose: Purpose, device: &D) -> Result<Residence<D>, Cause> {
        let (verified, scanner) = if purpose.takes_shortcuts {
            (Verified::new(), Scanner::for_device(device.info()))
        } else {
            (Verified::forgetful(), Scanner::None)
        };
        Ok(Residence {
            purpose,
            opening: 0,
            key: Key::random().map_err(Cause::unreadable)?,
            kept: Kept::new(),
            verified,
            scanner,
            pinned: Pinned::default(),
        })
    }

    /// Returns whether memory is kept, and a fingerprint alone shows that a chunk is unchanged.
    pub(super) fn takes_shortcuts(&self) -> bool {
        self.purpose.takes_shortcuts
    }

    /// Finds memory for a launch, without filling it.
    pub(in crate::worker) fn place<'a>(
        &mut self,
        device: &'a D,
        launch: &'a Launch,
        plan: &Plan,
    ) -> Result<Placement<'a, D::Memory>, Cause> {
        Placement::allocate(device, launch, plan, &mut self.kept)
    }

    /// Keeps a run's memory for later runs. It must have been downloaded since the kernel ran.
    pub(in crate::worker) fn keep(&mut self, placement: Placement<D::Memory>) {
        if self.takes_shortcuts() {
            self.kept.put_back(placement.into_lots());
        }
    }

    /// Returns what it has for looking at the device's memory, and at the bundle's chunks.
    pub(super) fn tools<'a>(&'a mut self, device: &'a D) -> (Examiner<'a, D>, &'a Verified) {
        let examiner = Examiner {
            device,
            key: &self.key,
            scanner: &mut self.scanner,
            pinned: &mut self.pinned,
        };
        (examiner, &self.verified)
    }

    /// Makes those of its tools that have become worth their cost. It may build a program of ours,
    /// with `folder` for its files, and then calls `announce` first.
    pub(in crate::worker) fn equip(
        &mut self,
        device: &D,
        launch: &Launch,
        folder: &Path,
        announce: &mut dyn FnMut(Stage),
    ) {
        if self.takes_shortcuts() {
            self.scanner.equip(device, &self.key, folder, announce);
            self.pinned.equip(device, launch);
        }
    }

    /// Returns whether it holds any memory that a launch could do without.
    pub(in crate::worker) fn holds_memory(&self) -> bool {
        !self.kept.is_empty() || self.scanner.holds_memory() || self.pinned.holds_memory()
    }

    /// Frees all that memory.
    pub(in crate::worker) fn release(&mut self) {
        self.kept.release();
        self.scanner.release();
        self.pinned = Pinned::default();
    }
}

/// Returns how much of a device's memory launches may take turns over. A CPU's is the host's, and
/// workers that share a device each count only for their largest launch.
fn room_for_turns(info: &DeviceInfo, job: &Job) -> u64 {
    if info.kind == DeviceKind::Cpu || job.shares_device {
        return 0;
    }
    info.memory / 2
}

//! Looks at chunks on a device: by a scan where that shows them unchanged, or by reading them.
//!
//! The scan goes through the driver that is under test, so each one is checked. Some of the chunks
//! that it covered are read as well, and if it was wrong about any, it is never used again.

use super::allocate::Placement;
use super::chunks::{Chunk, Place};
use super::scan::Scanner;
use super::staging::{Buffers, Pinned};
use crate::worker::device::Device;
use crate::worker::failure::Cause;
use clreplay_fingerprint::kernel::choose_spot_check;
use clreplay_fingerprint::{Fingerprint, Key};

/// The means to look at a device's memory.
pub(super) struct Examiner<'a, D: Device> {
    pub device: &'a D,
    pub key: &'a Key,
    pub scanner: &'a mut Scanner<D>,
    pub pinned: &'a mut Pinned,
}

/// A chunk to look at.
#[derive(Clone, Copy)]
pub(super) struct Question {
    pub place: Place,
    /// Whether the chunk is expected to differ from what the placement says that it holds.
    pub expects_change: bool,
}

/// A chunk that is to be read or left, with the fingerprint that the scan found for it.
type Finding = (Place, Option<Fingerprint>);

impl<D: Device> Examiner<'_, D> {
    /// Reads each chunk that is not shown to hold what the placement says, and returns what `take`
    /// makes of it. That is given the chunk's bytes in its buffers, and their fingerprint.
    ///
    /// The questions must be in the order of their places.
    pub(super) fn examine<T: Send>(
        &mut self,
        placement: &Placement<D::Memory>,
        questions: &[Question],
        take: impl Fn(&Chunk<D::Memory>, Buffers, Fingerprint) -> Result<T, Cause> + Sync,
    ) -> Result<Vec<(Place, T)>, Cause> {
        let (mut unchanged, mut others) = self.scan(placement, questions);
        if let Some(sample) = choose_spot_check(unchanged.len()) {
            others.push(unchanged.swap_remove(sample));
        }

        let (mut results, has_scan_erred) = self.read(placement, &others, &take)?;
        if has_scan_erred {
            *self.scanner = Scanner::None;
            let (rest, _) = self.read(placement, &unchanged, &take)?;
            results.extend(rest);
        }
        Ok(results)
    }

    /// Returns the chunks that a scan shows to be unchanged, and the others.
    fn scan(
        &mut self,
        placement: &Placement<D::Memory>,
        questions: &[Question],
    ) -> (Vec<Finding>, Vec<Finding>) {
        let mut unchanged = Vec::new();
        let mut others = Vec::new();
        for questions in questions.chunk_by(|a, b| a.place.allocation == b.place.allocation) {
            let allocation = questions[0].place.allocation;
            let indices = worth_scanning(questions);
            let found = self
                .scanner
                .scan(self.device, self.key, placement, allocation, &indices);
            let holdings = &placement.holdings[allocation];
            for question in questions {
                let index = question.place.index;
                let is_held = holdings.chunks[index]
                    .is_some_and(|held| Some(held.fingerprint) == found[index]);
                if is_held && !question.expects_change {
                    unchanged.push((question.place, found[index]));
                } else {
                    others.push((question.place, found[index]));
                }
            }
        }
        (unchanged, others)
    }

    /// Reads chunks, and also returns whether the scan was wrong about any of them.
    fn read<T: Send>(
        &mut self,
        placement: &Placement<D::Memory>,
        findings: &[Finding],
        take: &(impl Fn(&Chunk<D::Memory>, Buffers, Fingerprint) -> Result<T, Cause> + Sync),
    ) -> Result<(Vec<(Place, T)>, bool), Cause> {
        let key = self.key;
        let places: Vec<Place> = findings.iter().map(|&(place, _)| place).collect();
        let staging = self.pinned.staging();
        let read = placement.map_chunks(&places, &staging, |chunk, mut buffers| {
            chunk.read(&mut buffers)?;
            let fingerprint = key.fingerprint(buffers.chunk);
            Ok((fingerprint, take(chunk, buffers, fingerprint)?))
        })?;

        let mut results = Vec::with_capacity(read.len());
        let mut has_scan_erred = false;
        for (&(place, found), (fingerprint, result)) in findings.iter().zip(read) {
            has_scan_erred |= found.is_some_and(|found| found != fingerprint);
            results.push((place, result));
        }
        Ok((results, has_scan_erred))
    }
}

/// Returns the indices of the chunks of one allocation that are expected to be unchanged. If there
/// are any, it adds one that is not, which gives away a scan that sees the memory as it was.
fn worth_scanning(questions: &[Question]) -> Vec<usize> {
    if questions.iter().all(|question| question.expects_change) {
        return Vec::new();
    }
    let witness = questions.iter().position(|it| it.expects_change);
    let numbered = questions.iter().enumerate();
    numbered
        .filter(|&(number, question)| !question.expects_change || Some(number) == witness)
        .map(|(_, question)| question.place.index)
        .collect()
}

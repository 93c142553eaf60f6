//! The [`Snapshot`] of a launch on a real device, which the ordering protocol drives.

use super::channel::Channel;
use super::footprint;
use super::journal_entry::JournalEntry;
use super::outlines::Outlines;
use super::pointer_search::PointerSearch;
use super::region::{Piece, Region};
use super::regions::Regions;
use super::staged::StagedRegions;
use super::stream;
use crate::api::{EventRef, QueueRef};
use crate::capture::ordering::{
    Failure, Footprint, Milestone, Snapshot, StreamError, WaitForReads,
};
use crate::cl;
use crate::objects::queues::Queue;
use clreplay_format::memory::{CHUNK, Contents};
use clreplay_wire::spool::VolumeWriter;
use std::sync::{Arc, Weak};

/// A launch's regions of memory, and its entry in the spool.
pub struct DeviceSnapshot {
    entry: JournalEntry,
    regions: Regions,
    queue: Arc<Queue>,
    /// How many of the regions the launch names itself. The others count only if a pointer leads
    /// to them.
    named_regions: usize,
    /// The indices of the regions whose inputs were saved, in the order of the launch's
    /// allocations.
    saved_regions: Vec<usize>,
    /// Only a capture of hashes has them. Under `--when` the sealer has the bytes, and does this.
    outlines: Option<Arc<Outlines>>,
}

/// What a launch left in its regions.
pub struct ReusableOutputs {
    /// The volume that holds the chunks. It must not be kept from ending.
    volume: Weak<VolumeWriter>,
    regions: Vec<(Vec<Piece>, Contents)>,
}

impl ReusableOutputs {
    fn contents_of(&self, region: &Region) -> Option<Contents> {
        let mut regions = self.regions.iter();
        let (_, contents) = regions.find(|(pieces, _)| *pieces == region.pieces)?;
        Some(contents.clone())
    }
}

impl DeviceSnapshot {
    pub fn new(entry: JournalEntry, regions: Regions, queue: Arc<Queue>) -> DeviceSnapshot {
        let settings = entry.volume().settings();
        let wants_outlines = settings.hashes_only && settings.when.is_none();
        DeviceSnapshot {
            named_regions: regions.list.len(),
            saved_regions: Vec::new(),
            outlines: wants_outlines.then(Arc::default),
            entry,
            regions,
            queue,
        }
    }

    fn channel<'a>(&'a self, object: QueueRef<'a>, wait: &'a WaitForReads) -> Channel<'a> {
        Channel {
            wait,
            object,
            queue: &self.queue,
            volume: self.entry.volume(),
        }
    }

    /// Returns a search that gives chunks their outlines, if this launch has any use for those.
    fn outlining_search(&self) -> Option<PointerSearch> {
        let outlines = self.outlines.clone()?;
        Some(PointerSearch::outlining(self.regions.addresses, outlines))
    }

    /// Returns a state of the saved regions as the bundle is to hold it.
    fn comparable(&self, mut state: Vec<Contents>) -> Vec<Contents> {
        if let Some(outlines) = &self.outlines {
            let regions = self
                .saved_regions
                .iter()
                .map(|&index| &self.regions.list[index]);
            outlines.rename(&Vec::from_iter(regions), &mut state);
        }
        state
    }

    /// Returns the contents of the regions from `first` on, and adds the regions that they point
    /// to.
    fn stream_inputs_from(
        &mut self,
        first: usize,
        queue: QueueRef,
        reused: Option<&ReusableOutputs>,
        wait: &WaitForReads,
    ) -> Result<Vec<Contents>, StreamError> {
        let mut known = Vec::new();
        let mut to_read = Vec::new();
        for region in &self.regions.list[first..] {
            let contents = reused.and_then(|outputs| outputs.contents_of(region));
            if contents.is_none() {
                to_read.push(region);
            }
            known.push(contents);
        }
        let plain_search = || PointerSearch::among(self.regions.addresses);
        let search = self.outlining_search().unwrap_or_else(plain_search);
        let read = stream::store(self.channel(queue, wait), &to_read, &search)?;
        self.regions.reach_each(search.into_targets());
        let mut read = read.into_iter();
        let known_or_read = |known: Option<Contents>| known.or_else(|| read.next());
        Ok(known.into_iter().filter_map(known_or_read).collect())
    }

    /// Writes the launch with the regions at `indices`, whose contents are `inputs`.
    fn write_inputs(&mut self, indices: Vec<usize>, inputs: Vec<Contents>) -> Result<(), Failure> {
        self.saved_regions = indices;
        let regions = self
            .saved_regions
            .iter()
            .map(|&index| &self.regions.list[index]);
        let allocations = regions
            .zip(self.comparable(inputs))
            .map(|(region, before)| region.to_allocation(before));
        self.entry.write_with_inputs(allocations.collect())?;
        Ok(())
    }
}

impl Snapshot for DeviceSnapshot {
    type Reusable = ReusableOutputs;
    type Reads = StagedRegions;

    fn bytes(&self) -> u64 {
        self.regions.bytes()
    }

    fn bytes_if_staged(&self) -> u64 {
        self.regions.bytes_with_all_addressed()
    }

    fn footprint(&self) -> Footprint {
        footprint::of_launch(&self.regions)
    }

    fn talks_to_host(&self) -> bool {
        self.regions.has_svm_atomics()
    }

    fn can_queue_reads_behind_kernel(&self) -> bool {
        // Less than a chunk is never surveyed. Another device's reads may need a pinned buffer,
        // which cannot be given back if its mapping is left behind.
        self.queue.is_cpu && !self.queue.is_simulator() && self.bytes() < CHUNK as u64
    }

    fn record(&self, milestone: Milestone) {
        self.entry.record(milestone);
    }

    fn stream_inputs(
        &mut self,
        queue: QueueRef,
        reused: Option<&ReusableOutputs>,
        wait: &WaitForReads,
    ) -> Result<(), StreamError> {
        let mut inputs = Vec::new();
        // Each round may find pointers to further regions.
        while inputs.len() < self.regions.list.len() {
            inputs.extend(self.stream_inputs_from(inputs.len(), queue, reused, wait)?);
        }
        Ok(self.write_inputs((0..inputs.len()).collect(), inputs)?)
    }

    fn stream_outputs(
        &self,
        queue: QueueRef,
        wait: &WaitForReads,
    ) -> Result<Vec<Contents>, StreamError> {
        self.entry.begin_outputs();
        let regions: Vec<&Region> = self.regions.list.iter().collect();
        let search = self.outlining_search().unwrap_or_default();
        let outputs = stream::store(self.channel(queue, wait), &regions, &search)?;
        Ok(self.comparable(outputs))
    }

    fn to_reusable(&self, outputs: &[Contents]) -> ReusableOutputs {
        let pieces = self.regions.list.iter().map(|region| region.pieces.clone());
        ReusableOutputs {
            volume: Arc::downgrade(self.entry.volume()),
            regions: pieces.zip(outputs.iter().cloned()).collect(),
        }
    }

    fn can_reuse(&self, outputs: &ReusableOutputs) -> bool {
        // A chunk can be named only in the volume that holds it.
        let is_same_volume = outputs.volume.as_ptr() == Arc::as_ptr(self.entry.volume());
        let reads_all = self.entry.volume().settings().read_all;
        is_same_volume && self.regions.is_private() && !reads_all
    }

    fn include_all_addressable(&mut self) {
        self.regions.reach_all();
    }

    fn stage(&self, queue: QueueRef, wait_list: &[EventRef]) -> cl::Result<StagedRegions> {
        StagedRegions::enqueue(&self.regions, queue, wait_list)
    }

    fn save_staged_inputs(&mut self, reads: &mut StagedRegions) -> Result<(), Failure> {
        let indices = reads.reachable(&self.regions, self.named_regions)?;
        let search = self.outlining_search().unwrap_or_default();
        let inputs = reads.store(&indices, self.entry.volume(), &search)?;
        self.write_inputs(indices, inputs)
    }

    fn store_staged_outputs(&self, reads: &mut StagedRegions) -> Result<Vec<Contents>, Failure> {
        self.entry.begin_outputs();
        let search = self.outlining_search().unwrap_or_default();
        let outputs = reads.store(&self.saved_regions, self.entry.volume(), &search)?;
        Ok(self.comparable(outputs))
    }
}

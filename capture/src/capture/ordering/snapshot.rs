//! What the protocol needs from a selected launch: ways to read its memory and to record its fate.
//! The protocol decides only *when* each of them happens.

use super::memory_set::MemorySet;
use crate::api::{EventRef, QueueRef};
use crate::cl;
use clreplay_format::launch::{Doubt, Gap};
use clreplay_format::memory::Contents;
use std::io;

/// Why one side of a launch could not be saved.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// A call of ours failed, or the kernel did.
    #[error(transparent)]
    Driver(#[from] cl::Error),
    /// The spool could not be written.
    #[error(transparent)]
    Disk(#[from] io::Error),
}

impl Failure {
    /// The failure of a kernel whose event ended with the error `status`.
    pub(super) fn of_kernel(status: i32) -> Failure {
        let call = "the kernel";
        Failure::Driver(cl::Error { call, status })
    }
}

/// Why one side of a launch was not streamed.
#[derive(Debug)]
pub enum StreamError {
    /// Our reads did not end in time. They can be left behind, and that side can be staged.
    Abandoned,
    Failed(Failure),
}

impl<E: Into<Failure>> From<E> for StreamError {
    fn from(error: E) -> StreamError {
        StreamError::Failed(error.into())
    }
}

/// Waits until a condition holds, for which the driver must read so many bytes. It returns
/// [`StreamError::Abandoned`] if that takes too long.
pub type WaitForReads<'a> = dyn Fn(u64, &dyn Fn() -> bool) -> Result<(), StreamError> + Sync + 'a;

/// The memory that a launch has to do with.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// All that is saved with it.
    pub memory: MemorySet,
    /// The part that it may write.
    pub writes: MemorySet,
}

/// Something that happens to a launch on its way to the spool.
#[derive(Debug)]
pub enum Milestone {
    /// The driver refused the kernel, so there is nothing to keep.
    Refused,
    /// The inputs are in the spool, and the driver has accepted the kernel.
    Started,
    /// The launch goes on after the application's call has returned.
    Staged,
    /// A staged launch needs no more work.
    Unstaged,
    /// The launch is saved without its memory. Inputs that are saved later replace this.
    Gap(Gap),
    InputsFailed(Failure),
    OutputsFailed(Failure),
    /// The outputs are in the spool. `doubts` are those that arose after the inputs were read.
    Finished {
        outputs: Vec<Contents>,
        doubts: Vec<Doubt>,
    },
}

/// The memory of one selected launch, and the launch's entry in the spool.
pub trait Snapshot: Send {
    /// Outputs in the form in which a later launch can take them for its inputs.
    type Reusable: Send;
    type Reads: StagedReads;

    /// Returns the size of the memory.
    fn bytes(&self) -> u64;

    /// Returns what that would be after [`include_all_addressable`](Self::include_all_addressable).
    fn bytes_if_staged(&self) -> u64;

    fn footprint(&self) -> Footprint;

    /// Returns whether the kernel shares atomics with the host, and so may be waiting for it.
    fn talks_to_host(&self) -> bool;

    /// Returns whether [`stream_outputs`](Self::stream_outputs) may begin in an in-order queue
    /// whose kernel is yet to end. It then only enqueues reads, which cost little to leave behind.
    fn can_queue_reads_behind_kernel(&self) -> bool;

    fn record(&self, milestone: Milestone);

    /// Reads the inputs from an idle queue, apart from those in `reused`, and saves them.
    fn stream_inputs(
        &mut self,
        queue: QueueRef,
        reused: Option<&Self::Reusable>,
        wait: &WaitForReads,
    ) -> Result<(), StreamError>;

    /// Reads the outputs from an idle queue, and stores their chunks.
    fn stream_outputs(
        &self,
        queue: QueueRef,
        wait: &WaitForReads,
    ) -> Result<Vec<Contents>, StreamError>;

    fn to_reusable(&self, outputs: &[Contents]) -> Self::Reusable;

    /// Returns whether `outputs` still describe this launch's memory, given that no OpenCL call has
    /// changed it.
    fn can_reuse(&self, outputs: &Self::Reusable) -> bool;

    /// Adds all the memory that the kernel could reach through pointers. Staged inputs cannot be
    /// searched for pointers in time to read what those lead to.
    fn include_all_addressable(&mut self);

    /// Enqueues reads of all the memory into staging buffers, behind `wait_list`.
    fn stage(&self, queue: QueueRef, wait_list: &[EventRef]) -> cl::Result<Self::Reads>;

    /// Saves the inputs from reads that have ended.
    fn save_staged_inputs(&mut self, reads: &mut Self::Reads) -> Result<(), Failure>;

    /// Stores the chunks of the outputs from reads that have ended.
    fn store_staged_outputs(&self, reads: &mut Self::Reads) -> Result<Vec<Contents>, Failure>;
}

/// One side of a launch, on its way to staging buffers.
pub trait StagedReads: Send {
    /// Returns the events of the reads.
    fn events(&self) -> Vec<EventRef<'_>>;

    /// Returns whether a read is yet to end.
    fn is_busy(&self) -> bool;
}

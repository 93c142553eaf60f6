//! The capture of one launch inside the application's call. It streams the launch if it can, and
//! otherwise hands it over to [staging](super::staging).

use super::barrier::Turn;
use super::driver::{Driver, Event, Queue};
use super::protocol::{Enqueue, Protocol, Reusable};
use super::readiness::Readiness;
use super::reuse::Kept;
use super::snapshot::{Failure, Milestone, Snapshot};
use super::staged_launch::Inputs;
use crate::api::EventRef;
use crate::cl::EventState;
use clreplay_format::launch::Doubt;

/// A capture that has begun. Other threads' commands are held back until it is run or dropped.
pub struct Capture<D: Driver> {
    protocol: &'static Protocol<D>,
    last_outputs: Option<Kept<Reusable<D>>>,
    turn: Turn<'static>,
}

/// What came of trying to stream a launch's inputs.
enum StreamedInputs {
    /// They were read while the context's commands stood like this.
    Saved(Readiness),
    Failed(Failure),
    /// They cannot be read now.
    MustStage,
}

impl<D: Driver> Protocol<D> {
    /// Begins the capture of a selected launch, by closing the enqueue barrier.
    pub fn begin_capture(&'static self) -> Capture<D> {
        let turn = self.barrier.close(&self.driver);
        Capture {
            protocol: self,
            last_outputs: self.last_outputs.take(),
            turn,
        }
    }
}

impl<D: Driver> Capture<D> {
    /// Saves the launch's memory around its kernel. It calls `enqueue` once, whatever else happens.
    pub fn run(
        mut self,
        mut snapshot: D::Snapshot,
        queue: Queue,
        wait_list: &[EventRef],
        enqueue: &mut Enqueue<D>,
    ) {
        let inputs = match self.stream_inputs(&mut snapshot, queue, wait_list) {
            StreamedInputs::Saved(readiness) => Ok(readiness),
            StreamedInputs::Failed(failure) => Err(failure),
            StreamedInputs::MustStage => {
                let protocol = self.protocol;
                return protocol.stage_launch(snapshot, queue, wait_list, enqueue);
            }
        };
        let Some(kernel) = enqueue(wait_list) else {
            return snapshot.record(Milestone::Refused);
        };
        match inputs {
            Ok(readiness) => {
                snapshot.record(Milestone::Started);
                self.wait_for_kernel(snapshot, queue, kernel, readiness);
            }
            Err(failure) => snapshot.record(Milestone::InputsFailed(failure)),
        }
    }

    fn stream_inputs(
        &mut self,
        snapshot: &mut D::Snapshot,
        queue: Queue,
        wait_list: &[EventRef],
    ) -> StreamedInputs {
        let protocol = self.protocol;
        let reused = self.last_outputs.take();
        let reused = reused
            .and_then(|kept| kept.for_launch(queue, wait_list))
            .filter(|outputs| snapshot.can_reuse(outputs));

        // Nothing has been enqueued since outputs that can be reused were read.
        let readiness = match reused {
            Some(_) => Ok(Readiness::Ready),
            None => protocol.wait_until_ready(queue, wait_list, snapshot.bytes(), &self.turn),
        };
        let readiness = match readiness {
            Ok(Readiness::NotYet) => return StreamedInputs::MustStage,
            Ok(readiness) => readiness,
            Err(error) => return StreamedInputs::Failed(error.into()),
        };
        if readiness == Readiness::Unsettled {
            snapshot.add_doubt(Doubt::ConcurrentCommands);
        }

        let read = || snapshot.stream_inputs(queue.object, reused.as_ref());
        match protocol.barrier.read_unless_overtaken(read) {
            Some(Ok(())) => StreamedInputs::Saved(readiness),
            Some(Err(failure)) => StreamedInputs::Failed(failure),
            None => StreamedInputs::MustStage,
        }
    }

    /// Streams the outputs once the kernel has ended, or stages them if it takes too long.
    fn wait_for_kernel(
        &self,
        snapshot: D::Snapshot,
        queue: Queue,
        kernel: D::Event,
        readiness: Readiness,
    ) {
        let protocol = self.protocol;
        protocol.driver.flush(queue.object);
        match kernel.wait(protocol.timeouts.usual(snapshot.bytes())) {
            EventState::Complete => self.stream_outputs(snapshot, queue, kernel, readiness),
            EventState::Failed(status) => {
                snapshot.record(Milestone::OutputsFailed(Failure::of_kernel(status)));
            }
            EventState::Running => {
                protocol.back_off();
                protocol.stage_outputs(snapshot, Inputs::Saved, queue, kernel);
            }
        }
    }

    fn stream_outputs(
        &self,
        snapshot: D::Snapshot,
        queue: Queue,
        kernel: D::Event,
        readiness: Readiness,
    ) {
        let protocol = self.protocol;
        let read = || snapshot.stream_outputs(queue.object);
        let outputs = match protocol.barrier.read_unless_overtaken(read) {
            Some(Ok(outputs)) => outputs,
            Some(Err(failure)) => return snapshot.record(Milestone::OutputsFailed(failure)),
            None => return protocol.stage_outputs(snapshot, Inputs::Saved, queue, kernel),
        };
        // Commands that are still in flight may yet change the memory.
        if readiness == Readiness::Ready {
            let reusable = snapshot.to_reusable(&outputs);
            protocol.last_outputs.keep(queue.handle(), reusable);
        }
        let doubts = Vec::from_iter(protocol.barrier.doubt());
        snapshot.record(Milestone::Finished { outputs, doubts });
    }
}

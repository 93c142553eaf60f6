//! Builds and launches the kernel that fingerprints chunks on a device.

use crate::worker::device::{Argument, Device, Kernel, Memory};
use clreplay_fingerprint::kernel::{self, RESULT_BYTES, Sample, Scan, Span};
use clreplay_fingerprint::{Fingerprint, Key};
use clreplay_format::launch::Work;
use clreplay_format::memory::{Access, CHUNK};
use clreplay_format::program::{Code, Program, Source};
use std::ops::Range;
use std::path::Path;

/// The most chunks that one launch scans. Their results take 1 MiB.
pub(super) const MAX_CHUNKS: usize = 4096;

/// The fingerprint kernel, once it has been seen to agree with the host.
pub(super) struct ScanKernel<D: Device> {
    program: D::Program,
    key: D::Memory,
    results: D::Memory,
    /// The host's copy of the results.
    results_on_host: Vec<u8>,
}

impl<D: Device> ScanKernel<D> {
    /// Returns the kernel, unless it does not build, has no room or computes something else.
    pub(super) fn build(device: &D, key: &Key, folder: &Path) -> Option<ScanKernel<D>> {
        let program = Program {
            options: None,
            variables: false,
            code: Code::Source(Source::new(kernel::SOURCE.as_bytes().into())),
        };
        let results_on_host = vec![0; MAX_CHUNKS * RESULT_BYTES];
        let mut kernel = ScanKernel {
            program: device.build(&program, folder).ok()?,
            key: buffer_of(device, key.for_kernel())?,
            results: buffer_of(device, &results_on_host)?,
            results_on_host,
        };

        let sample = Sample::random().ok()?;
        let memory = buffer_of(device, &sample.bytes)?;
        let found = kernel.run(device, key, &memory, Sample::SPAN)?;
        sample.agrees_with(key, &found).then_some(kernel)
    }

    /// Returns the fingerprints of up to [`MAX_CHUNKS`] whole chunks, if the device gives any.
    pub(super) fn scan(
        &mut self,
        device: &D,
        key: &Key,
        memory: &D::Memory,
        chunks: Range<usize>,
    ) -> Option<Vec<Fingerprint>> {
        let span = Span {
            offset: (chunks.start * CHUNK) as u64,
            chunks: chunks.len(),
            first_result: 0,
        };
        self.run(device, key, memory, span)
    }

    /// Launches the kernel, and returns the fingerprints from the start of the results.
    fn run(
        &mut self,
        device: &D,
        key: &Key,
        memory: &D::Memory,
        span: Span,
    ) -> Option<Vec<Fingerprint>> {
        let scan = Scan::begin();
        let [first_vector, first_group, stamp] =
            [span.first_vector(), span.first_group(), scan.stamp].map(u64::to_ne_bytes);
        let arguments = [
            start_of(memory)?,
            Argument::Bytes(&first_vector),
            Argument::Object(&self.key),
            Argument::Object(&self.results),
            Argument::Bytes(&first_group),
            Argument::Bytes(&stamp),
        ];
        // A kernel object keeps its arguments alive, so none is used twice.
        let mut kernel = device.create_kernel(&self.program, kernel::NAME).ok()?;
        for (index, argument) in arguments.into_iter().enumerate() {
            kernel.set_argument(index, argument).ok()?;
        }
        let work = Work {
            global: vec![span.global_size() as u64],
            local: Some(vec![kernel::GROUP_SIZE as u64]),
            ..Work::default()
        };
        kernel.launch(&work).ok()?;

        let length = (span.first_result + span.chunks) * RESULT_BYTES;
        let results = &mut self.results_on_host[..length];
        self.results.read(0, results).ok()?;
        Some(scan.fingerprints(key, results))
    }
}

/// Returns the argument that leads to the start of `memory`, unless that is misaligned.
fn start_of<M: Memory>(memory: &M) -> Option<Argument<'_, M>> {
    if memory.is_object() {
        return Some(Argument::Object(memory));
    }
    let is_aligned = memory.address()?.is_multiple_of(kernel::VECTOR_BYTES);
    is_aligned.then_some(Argument::Pointer { memory, offset: 0 })
}

fn buffer_of<D: Device>(device: &D, bytes: &[u8]) -> Option<D::Memory> {
    let made = device.create_buffer(bytes.len() as u64, Access::ReadWrite);
    let buffer = made.ok()?;
    buffer.write(0, bytes).ok()?;
    Some(buffer)
}

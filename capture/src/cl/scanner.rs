//! Fingerprints a GPU's memory on that GPU, with a kernel of ours.

use super::error::{Error, Result, check};
use super::event::{Event, Wait};
use super::info::Info;
use super::kernel::PrivateKernel;
use super::own_buffer::OwnBuffer;
use super::owned::Owned;
use super::source::{Location, Source};
use super::staging::StagingBuffer;
use crate::api::{Handle, MemRef, QueueRef, Ref, address_of, driver, object};
use clreplay_fingerprint::kernel::parameter::*;
use clreplay_fingerprint::kernel::{self, RESULT_BYTES, Sample, Scan, Span, VECTOR_BYTES};
use clreplay_fingerprint::{Fingerprint, Key};
use clreplay_format::launch::Work;
use clreplay_format::memory::{AddressApi, CHUNK};
use opencl_sys::*;
use std::sync::Arc;

/// The fingerprint kernel on one device, with its buffers. It keeps the device's context alive.
pub struct Scanner {
    kernel: PrivateKernel,
    key: Arc<Key>,
    key_buffer: Arc<OwnBuffer>,
    results: Arc<OwnBuffer>,
}

impl Scanner {
    /// The size of the buffer of results, and so of the staging buffer that a scan needs.
    pub const RESULT_BYTES: usize = 1 << 20;
    /// The most chunks that one scan takes.
    pub const MOST_CHUNKS: usize = Self::RESULT_BYTES / RESULT_BYTES;

    /// Builds the kernel for a queue's device. It is not to be trusted before it has [passed its
    /// check](Self::agrees_with_host).
    pub fn build(queue: QueueRef, key: Arc<Key>) -> Result<Scanner> {
        let program = build_program(queue)?;
        let scanner = Scanner {
            kernel: program.as_ref().private_kernel(kernel::NAME)?,
            key_buffer: OwnBuffer::holding(queue, key.for_kernel())?,
            key,
            results: OwnBuffer::of_size(queue, Self::RESULT_BYTES)?,
        };
        scanner.set_own_buffer(KEY, &scanner.key_buffer)?;
        scanner.set_own_buffer(RESULTS, &scanner.results)?;
        Ok(scanner)
    }

    /// Returns whether the kernel computes what the host does, on a sample.
    pub fn agrees_with_host(
        &mut self,
        queue: QueueRef,
        sample: &Sample,
        staging: &mut StagingBuffer,
        wait: &Wait,
    ) -> Result<bool> {
        let memory = OwnBuffer::holding(queue, &sample.bytes)?;
        let found = self.scan(queue, &[(&memory.source(), Sample::SPAN)], staging, wait)?;
        Ok(sample.agrees_with(&self.key, &found))
    }

    /// Returns the fingerprints of spans of memory, each at its `first_result`. The queue is idle.
    ///
    /// After a failure, commands may still be using the scanner and `staging`. Drop both.
    ///
    /// # Panics
    /// If a span does not lie in its source, or its results would not fit.
    pub fn scan(
        &mut self,
        queue: QueueRef,
        spans: &[(&Source, Span)],
        staging: &mut StagingBuffer,
        wait: &Wait,
    ) -> Result<Vec<Fingerprint>> {
        let scan = Scan::begin();
        self.set_number(STAMP, scan.stamp)?;
        staging.hold(self.key_buffer.clone());
        staging.hold(self.results.clone());
        let mut launches = Vec::new();
        let mut length = 0;
        for &(source, span) in spans {
            staging.hold(source.hold()?);
            let launch = self.launch(queue, source, span)?;
            staging.add(launch.share());
            launches.push(launch);
            length = length.max((span.first_result + span.chunks) * RESULT_BYTES);
        }
        // Some drivers keep a kernel's arguments alive.
        self.set_own_buffer(MEMORY, &self.key_buffer)?;

        let after: Vec<_> = launches.iter().map(Event::as_ref).collect();
        staging.read(queue, &self.results.source(), 0..length as u64, 0, &after)?;
        queue.flush();
        if !wait(&|| !staging.is_busy()) {
            return Err(Error {
                call: "waiting for the fingerprint kernel",
                status: CL_OUT_OF_RESOURCES,
            });
        }
        Ok(scan.fingerprints(&self.key, &staging.finish()?[..length]))
    }

    /// Enqueues the kernel on a span of a source that the caller holds.
    fn launch(&self, queue: QueueRef, source: &Source, span: Span) -> Result<Event> {
        assert!(span.offset + (span.chunks * CHUNK) as u64 <= source.size());
        assert!(span.first_result + span.chunks <= Self::MOST_CHUNKS);
        let set_address = |address, api| {
            let device = queue.device()?;
            self.kernel.set_pointer(MEMORY as u32, address, api, device)
        };
        match source.location {
            // SAFETY: the caller holds the buffer.
            Location::Buffer { mem, .. } => unsafe { self.set_buffer(MEMORY, mem) }?,
            Location::Svm { address } => set_address(address, AddressApi::Svm)?,
            Location::Usm { address } => set_address(address, AddressApi::UsmDevice)?,
            Location::Image { .. } => check("scanning an image", CL_INVALID_MEM_OBJECT)?,
        }
        self.set_number(FIRST_VECTOR, span.first_vector())?;
        self.set_number(FIRST_GROUP, span.first_group())?;
        let work = Work {
            global: vec![span.global_size() as u64],
            local: Some(vec![kernel::GROUP_SIZE as u64]),
            offset: None,
        };
        // SAFETY: the kernel reads only the span, and writes only its results. Both fit.
        unsafe { self.kernel.enqueue(queue, &work, &[]) }
    }

    fn set_number(&self, index: usize, number: u64) -> Result<()> {
        // SAFETY: the parameter takes no object.
        unsafe { self.kernel.set_bytes(index as u32, &number.to_ne_bytes()) }
    }

    fn set_own_buffer(&self, index: usize, buffer: &OwnBuffer) -> Result<()> {
        // SAFETY: the buffer is ours.
        unsafe { self.set_buffer(index, buffer.handle()) }
    }

    /// # Safety
    /// The buffer is alive.
    unsafe fn set_buffer(&self, index: usize, buffer: Handle) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe {
            self.kernel
                .set_bytes(index as u32, &buffer.word().to_ne_bytes())
        }
    }
}

impl Source {
    /// Returns whether the kernel may read it on a queue's device, as far as its driver can say.
    pub fn can_be_scanned(&self, queue: QueueRef) -> bool {
        let Ok(_held) = self.hold() else {
            return false;
        };
        match self.location {
            Location::Buffer { mem, .. } => {
                // SAFETY: it is held.
                let buffer: MemRef = unsafe { Ref::assume_alive(mem) };
                let flags = buffer.word(CL_MEM_FLAGS);
                let host_address = buffer.word(CL_MEM_HOST_PTR);
                flags.is_ok_and(|flags| flags & CL_MEM_WRITE_ONLY == 0)
                    && host_address.is_ok_and(|address| address.is_multiple_of(VECTOR_BYTES))
            }
            // A kernel that reads another device's allocation may fault.
            Location::Svm { address } | Location::Usm { address } => {
                queue.has_lone_device() && address.is_multiple_of(VECTOR_BYTES)
            }
            Location::Image { .. } => false,
        }
    }
}

fn build_program(queue: QueueRef) -> Result<Owned<object::Program>> {
    let context = queue.context()?.handle();
    let devices = [queue.device()?.handle()];
    let texts = [kernel::SOURCE.as_ptr() as usize];
    let lengths = [kernel::SOURCE.len()];
    // SAFETY: the context and the device are alive, and the lists outlive the calls.
    unsafe {
        let program = Owned::create("clCreateProgramWithSource", |status| {
            let (texts, lengths) = (address_of(&texts), address_of(&lengths));
            driver::clCreateProgramWithSource(context, 1, texts, lengths, status)
        })?;
        let status = driver::clBuildProgram(program.handle(), 1, address_of(&devices), 0, 0, 0);
        check("clBuildProgram", status).map(|()| program)
    }
}

//! Puts a launch's memory on a device, binds its arguments, and reads the memory back.

use super::cl::{self, Kernel, Memory, Sampler, Session};
use super::needs::lacks;
use super::protocol::Failure;
use crate::memory::Chunks;
use crate::verdict::Verdict;
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{
    AddressMap, Allocation, CHUNK, ChunkId, Contents, POINTER_STEP, Storage, is_zero,
};
use rayon::prelude::*;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Below this many bytes, waking other threads costs more than it saves.
const PARALLEL: u64 = 2 * CHUNK as u64;

pub struct Placement<'a> {
    session: &'a Session,
    launch: &'a Launch,
    chunks: Chunks<'a>,
    /// Views go before the memory that they are views of.
    views: Vec<Memory<'a>>,
    copies: Vec<Copy<'a>>,
    samplers: Vec<Sampler>,
    roots: Vec<Memory<'a>>,
    _blocks: Vec<Memory<'a>>,
    /// The addressed allocations as they were recorded, and as they are now.
    recorded: AddressMap,
    current: AddressMap,
    relocated: AtomicBool,
    /// A fast hash of each chunk that went in, to know it again if it comes back unchanged.
    inputs: Vec<ChunkId>,
    pub notes: Vec<String>,
}

/// A view that this device cannot make, so that it has memory of its own. The specification leaves writing through
/// overlapping views undefined, so copying what changed back afterwards is as faithful.
struct Copy<'a> {
    memory: Memory<'a>,
    value: &'a Value,
    allocation: usize,
    /// Where its rows lie in the allocation, and what they held.
    rows: Vec<Range<u64>>,
    initial: Vec<u8>,
}

/// Where allocations lay end to end, a pointer past one is also a pointer to the next. So they stay that way, as
/// parts of a block. Returns the parts by allocation, and the blocks.
fn adjoining<'a>(
    session: &'a Session,
    launch: &Launch,
) -> (HashMap<usize, Memory<'a>>, Vec<Memory<'a>>) {
    let objects = launch
        .arguments
        .iter()
        .filter(|it| !matches!(it.value, Value::Pointer { .. }));
    let with_objects: Vec<_> = objects
        .filter_map(|it| Some(it.value.view(&launch.allocations)?.0))
        .collect();
    let place = |(index, it): (usize, &Allocation)| match it.storage {
        Storage::Addressed { address, api } if !with_objects.contains(&index) => {
            Some((address..address + it.size, api, index))
        }
        _ => None,
    };
    let mut places: Vec<_> = launch
        .allocations
        .iter()
        .enumerate()
        .filter_map(place)
        .collect();
    places.sort_by_key(|place| place.0.start);
    let (mut parts, mut blocks) = (HashMap::new(), Vec::new());
    for run in places
        .chunk_by(|a, b| a.0.end == b.0.start && a.1 == b.1)
        .filter(|run| run.len() > 1)
    {
        let (start, end) = (run[0].0.start, run[run.len() - 1].0.end);
        if let Some(block) = session
            .address_api(run[0].1)
            .and_then(|api| session.addressed(end - start, api).ok())
        {
            parts.extend(run.iter().filter_map(|(at, _, index)| {
                Some((*index, block.part(at.start - start, at.end - at.start)?))
            }));
            blocks.push(block);
        }
    }
    (parts, blocks)
}

fn copy_failed(error: cl::Error) -> Failure {
    match error.code {
        opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE | opencl_sys::CL_OUT_OF_HOST_MEMORY => {
            error.unsupported("there is too little free memory")
        }
        _ => Failure::new(Verdict::Crashed, error),
    }
}

impl<'a> Placement<'a> {
    pub fn restore(
        session: &'a Session,
        launch: &'a Launch,
        chunks: Chunks<'a>,
    ) -> Result<Self, Failure> {
        let allocate = |allocation: &Allocation| {
            let made = match allocation.storage {
                Storage::Image { ref shape } => session.image(shape, allocation.access, None),
                Storage::Addressed { api, .. } if let Some(api) = session.address_api(api) => {
                    session.addressed(allocation.size, api)
                }
                Storage::Buffer | Storage::Addressed { .. } => {
                    session.buffer(allocation.size, allocation.access)
                }
            };
            made.map_err(|error| match (error.code, &allocation.storage) {
                (opencl_sys::CL_INVALID_IMAGE_SIZE, Storage::Image { shape }) => lacks(
                    &session.info,
                    format!(
                        "images of {} pixels",
                        clreplay_format::launch::sizes(&shape.region)
                    ),
                ),
                _ => error.unsupported(&format!(
                    "{} of memory cannot be had on this device",
                    clreplay_recorder::ui::size(allocation.size)
                )),
            })
        };
        let (mut parts, _blocks) = adjoining(session, launch);
        let root = |(index, allocation)| {
            parts
                .remove(&index)
                .map_or_else(|| allocate(allocation), Ok)
        };
        let roots = launch
            .allocations
            .iter()
            .enumerate()
            .map(root)
            .collect::<Result<Vec<_>, _>>()?;
        let map = |address: &dyn Fn(usize) -> Option<u64>| {
            AddressMap::new(
                launch
                    .allocations
                    .iter()
                    .enumerate()
                    .filter_map(|(index, it)| Some((address(index)?, it.size, index))),
            )
        };
        let (recorded, current) = (
            map(&|index| launch.allocations[index].storage.address()),
            map(&|index| roots[index].address()),
        );
        let (views, copies, samplers, relocated, inputs, notes) = Default::default();
        let mut placement = Placement {
            session,
            launch,
            chunks,
            views,
            copies,
            samplers,
            roots,
            _blocks,
            recorded,
            current,
            relocated,
            inputs,
            notes,
        };
        placement.inputs = placement
            .each_chunk(|_, index, chunk, buffers| placement.upload(index, chunk, buffers))?;
        Ok(placement)
    }

    pub fn has_relocated(&self) -> bool {
        self.relocated.load(Relaxed)
    }

    /// Calls `work` with the running number, allocation and index of every chunk, and two buffers to use.
    fn each_chunk<T: Send>(
        &self,
        work: impl Fn(usize, usize, usize, &mut [Vec<u8>; 2]) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let allocations = &self.launch.allocations;
        let all: Vec<_> = allocations
            .iter()
            .enumerate()
            .flat_map(|(index, it)| (0..it.before.len()).map(move |chunk| (index, chunk)))
            .collect();
        thread_local!(static BUFFERS: std::cell::RefCell<[Vec<u8>; 2]> = std::cell::RefCell::default());
        let one = |(number, &(index, chunk)): (usize, &(usize, usize))| {
            BUFFERS.with_borrow_mut(|buffers| work(number, index, chunk, buffers))
        };
        match allocations.iter().map(|it| it.size).sum::<u64>() < PARALLEL
            || !self.session.is_thread_safe()
        {
            true => all.iter().enumerate().map(one).collect(),
            false => all
                .par_iter()
                .enumerate()
                .with_max_len(8)
                .map(one)
                .collect(),
        }
    }

    /// Makes the pointers in `bytes` lead to this run's allocations.
    fn relocate(&self, bytes: &mut [u8], step: usize) -> Result<(), Failure> {
        for (at, index, offset) in self.recorded.pointers_in(bytes, step) {
            let address = self.roots[index]
                .address()
                .ok_or_else(|| lacks(&self.session.info, "shared virtual memory"))?;
            bytes[at..at + 8].copy_from_slice(&(address + offset).to_le_bytes());
            self.relocated.store(true, Relaxed);
        }
        Ok(())
    }

    fn upload(
        &self,
        index: usize,
        chunk: usize,
        [bytes, rows]: &mut [Vec<u8>; 2],
    ) -> Result<ChunkId, Failure> {
        let (allocation, start) = (&self.launch.allocations[index], (chunk * CHUNK) as u64);
        bytes.resize(allocation.chunk_len(chunk), 0);
        self.chunks.chunk(allocation.before[chunk], bytes)?;
        let (hash, range) = (ChunkId::fast(bytes), start..start + bytes.len() as u64);
        let written = match &allocation.storage {
            // Each chunk writes the rows that start in it.
            Storage::Image { shape } if shape.whole_rows(range.clone()) != range => {
                let own = range.start.next_multiple_of(shape.row_bytes())
                    ..range.end.next_multiple_of(shape.row_bytes());
                self.chunks
                    .reader(allocation, &allocation.before)
                    .read(own.clone(), rows)?;
                self.roots[index].write(own.start, rows)
            }
            Storage::Image { .. } => self.roots[index].write(start, bytes),
            Storage::Buffer | Storage::Addressed { .. } => {
                self.relocate(bytes, POINTER_STEP)?;
                self.roots[index].write(start, bytes)
            }
        };
        written.map(|()| hash).map_err(copy_failed)
    }

    pub fn bind(&mut self, kernel: &Kernel) -> Result<(), Failure> {
        let (launch, count) = (self.launch, kernel.parameters());
        if count != launch.arguments.len() {
            let reason = format!(
                "the kernel's signature has changed: it takes {count} arguments, and the launch has {}",
                launch.arguments.len()
            );
            return Err(Failure::new(Verdict::Error, reason));
        }
        for (index, argument) in (0..).zip(&launch.arguments) {
            let set = match &argument.value {
                Value::Bytes { bytes } => {
                    let mut bytes = bytes.clone();
                    self.relocate(&mut bytes, 1)?;
                    kernel.set_bytes(index, &bytes)
                }
                Value::Local { size } => kernel.set_empty(index, *size),
                Value::Null => kernel.set_empty(index, size_of::<usize>() as u64),
                &Value::Pointer { allocation, offset } => match self.roots[allocation].address() {
                    Some(_) => kernel.set_pointer(index, &self.roots[allocation], offset),
                    None if offset == 0 => kernel.set_memory(index, &self.roots[allocation]),
                    None => return Err(lacks(&self.session.info, "shared virtual memory")),
                },
                value @ (Value::Buffer { .. } | Value::Image { .. }) => {
                    kernel.set_memory(index, self.view(index, value)?)
                }
                &Value::Sampler {
                    normalized,
                    addressing,
                    filter,
                } => self
                    .session
                    .sampler(normalized, addressing, filter)
                    .and_then(|sampler| {
                        let set = kernel.set_sampler(index, &sampler);
                        self.samplers.push(sampler);
                        set
                    }),
                Value::Missing => {
                    return Err(Failure::new(
                        Verdict::Unsupported,
                        format!("argument {index} was not recorded"),
                    ));
                }
            };
            set.map_err(|error| {
                error.unsupported(&format!("the driver refused argument {index}"))
            })?;
        }
        kernel
            .allow_indirect_access(&self.roots)
            .map_err(|error| error.unsupported("the driver refused pointers stored in memory"))
    }

    /// The object for a buffer or image argument.
    fn view(&mut self, index: u32, value: &'a Value) -> Result<&Memory<'a>, Failure> {
        let (allocation, bytes) = value
            .view(&self.launch.allocations)
            .expect("it is a memory argument");
        let (recorded, info) = (&self.launch.allocations[allocation], &self.session.info);
        let shape = if let Value::Image {
            shape, row_pitch, ..
        } = value
        {
            Some((shape, *row_pitch))
        } else {
            None
        };
        let is_root = match (&recorded.storage, shape) {
            (Storage::Image { shape: own }, Some((shape, _))) => own == shape,
            (_, shape) => {
                shape.is_none() && bytes == (0..recorded.size) && self.roots[allocation].is_object()
            }
        };
        if is_root {
            return Ok(&self.roots[allocation]);
        }
        if let Some(at) = self.copies.iter().position(|copy| copy.value == value) {
            return Ok(&self.copies[at].memory);
        }
        let in_buffer = |shape: &ImageShape| {
            shape.kind == ImageKind::D1Buffer || info.has("cl_khr_image2d_from_buffer")
        };
        if bytes.start.is_multiple_of(info.sub_buffer_alignment)
            && shape.is_none_or(|(shape, _)| in_buffer(shape))
            && let Ok(chain) = self.roots[allocation].view(
                bytes.start,
                shape,
                bytes.end - bytes.start,
                recorded.access,
            )
        {
            self.views.extend(chain);
            return Ok(self.views.last().expect("a view is at least one object"));
        }
        let (made, rows): (_, Vec<_>) = match shape {
            Some((shape, pitch)) => {
                let row =
                    |row| bytes.start + row * pitch..bytes.start + row * pitch + shape.row_bytes();
                (
                    self.session.image(shape, recorded.access, None),
                    (0..shape.rows()).map(row).collect(),
                )
            }
            None => (
                self.session
                    .buffer(bytes.end - bytes.start, recorded.access),
                vec![bytes],
            ),
        };
        let memory = made.map_err(|error| {
            error.unsupported(&format!("argument {index} cannot be made on this device"))
        })?;
        let mut initial = Vec::new();
        for row in &rows {
            let at = initial.len();
            initial.resize(at + (row.end - row.start) as usize, 0);
            self.roots[allocation]
                .read(row.start, &mut initial[at..])
                .map_err(copy_failed)?;
        }
        memory.write(0, &initial).map_err(copy_failed)?;
        self.notes.push(format!(
            "argument {index} ran on a copy, since this device cannot share memory at that alignment or in that form"
        ));
        self.copies.push(Copy {
            memory,
            value,
            allocation,
            rows,
            initial,
        });
        Ok(&self.copies[self.copies.len() - 1].memory)
    }

    /// The contents of every allocation. Chunks that the bundle lacks are left in the scratch folder.
    pub fn collect(&self) -> Result<Vec<Contents>, Failure> {
        self.copies
            .iter()
            .try_for_each(|copy| copy.merge_into(&self.roots[copy.allocation]))
            .map_err(copy_failed)?;
        let mut chunks = self
            .each_chunk(|number, index, chunk, buffers| {
                self.download(number, index, chunk, buffers)
            })?
            .into_iter();
        Ok(self
            .launch
            .allocations
            .iter()
            .map(|it| chunks.by_ref().take(it.before.len()).collect())
            .collect())
    }

    fn download(
        &self,
        number: usize,
        index: usize,
        chunk: usize,
        [wide, expected]: &mut [Vec<u8>; 2],
    ) -> Result<Option<ChunkId>, Failure> {
        let (allocation, start) = (&self.launch.allocations[index], (chunk * CHUNK) as u64);
        let length = allocation.chunk_len(chunk);
        let range = allocation.storage.widen(start..start + length as u64);
        wide.resize((range.end - range.start) as usize, 0);
        self.roots[index]
            .read(range.start, wide)
            .map_err(copy_failed)?;
        let bytes = &mut wide[(start - range.start) as usize..][..length];
        for (at, target, offset) in self.current.pointers_in(bytes, POINTER_STEP) {
            let address = self.launch.allocations[target]
                .storage
                .address()
                .unwrap_or_default();
            bytes[at..at + 8].copy_from_slice(&(address + offset).to_le_bytes());
        }
        if is_zero(bytes) {
            return Ok(None);
        }
        let (before, after) = (
            allocation.before[chunk],
            allocation.after.as_ref().and_then(|after| after[chunk]),
        );
        // Reading the reference also finds out whether it is damaged.
        if after.is_some() && after != before {
            expected.resize(length, 0);
            self.chunks.chunk(after, expected)?;
            if expected == bytes {
                return Ok(after);
            }
        }
        if ChunkId::fast(bytes) == self.inputs[number] {
            Ok(before)
        } else {
            Ok(self.chunks.keep(bytes)?)
        }
    }
}

impl Copy<'_> {
    fn merge_into(&self, root: &Memory) -> Result<(), cl::Error> {
        let mut now = vec![0; self.initial.len()];
        self.memory.read(0, &mut now)?;
        let mut pairs = now.iter().zip(&self.initial);
        for row in self.rows.iter().filter(|_| now != self.initial) {
            let mut merged = vec![0; (row.end - row.start) as usize];
            root.read(row.start, &mut merged)?;
            merged
                .iter_mut()
                .zip(pairs.by_ref())
                .filter(|(_, (now, initial))| now != initial)
                .for_each(|(byte, (now, _))| *byte = *now);
            root.write(row.start, &merged)?;
        }
        Ok(())
    }
}

//! An application for tests, which works on floats in the test's own memory and records itself.

use crate::testing::TestBundle;
use clreplay_format::commands::{Change, Command, Extent, Stride};
use clreplay_format::launch::{Device, Launch, Value};
use clreplay_format::memory::{Access, Allocation, Identity, Storage};
use clreplay_format::program::{Code, Source};
use std::mem;

const FLOAT: u64 = size_of::<f32>() as u64;
const SOURCE: &str = "
    kernel void bump(global float *data) {}
    kernel void step(global const float *now, global float *next) {}
    kernel void peek(global const int *bits, global float *data) {}";

/// Returns some floats of an object.
pub(crate) fn floats(object: u64, first: u64, count: u64) -> Extent {
    Extent::run(object, first * FLOAT..(first + count) * FLOAT)
}

/// Returns `count` rows like the first, which start `pitch` floats apart.
pub(crate) fn rows(first: Extent, count: u64, pitch: u64) -> Extent {
    let pitch = pitch * FLOAT;
    Extent {
        strides: vec![Stride { count, pitch }],
        ..first
    }
}

/// Returns the offset of each byte of a run or a rectangle.
fn offsets(extent: &Extent) -> Vec<usize> {
    let one_row = Stride { count: 1, pitch: 0 };
    let Stride { count, pitch } = *extent.strides.first().unwrap_or(&one_row);
    let starts = (0..count).map(|row| extent.offset + row * pitch);
    let offsets = starts.flat_map(|start| start..start + extent.size);
    offsets.map(|offset| offset as usize).collect()
}

/// The application, and the bundle that it is recorded in.
pub(crate) struct Story {
    pub bundle: TestBundle,
    /// The bytes of each object, and whether it lies on an array of the host's.
    objects: Vec<(Vec<u8>, bool)>,
    /// The commands since the last launch.
    pub commands: Vec<Command>,
    /// The number of the next launch.
    pub number: u64,
}

impl Story {
    /// Starts an application whose kernels are `bump(data)`, `step(const now, next)` and
    /// `peek(const int bits, data)`.
    pub fn on(device: &Device) -> Story {
        let mut bundle = TestBundle::new(device);
        bundle.program_mut().code = Code::Source(Source::new(SOURCE.as_bytes().into()));
        Story {
            bundle,
            objects: Vec::new(),
            commands: Vec::new(),
            number: 0,
        }
    }

    /// Records a command, without carrying it out.
    pub fn record(&mut self, call: &str, target: Extent, change: Change) -> &mut Command {
        self.commands.push(Command {
            call: Some(call.into()),
            target,
            change,
            is_unordered: false,
        });
        self.commands.last_mut().unwrap()
    }

    /// Makes a buffer of so many floats, and sets none.
    pub fn create_unset(&mut self, count: u64) -> Extent {
        let whole = floats(self.objects.len() as u64, 0, count);
        self.objects.push((vec![0; whole.size as usize], false));
        self.record("create", whole.clone(), Change::Create);
        whole
    }

    /// Makes a buffer of these floats.
    pub fn create(&mut self, values: &[f32]) -> Extent {
        let whole = self.create_unset(values.len() as u64);
        self.store(&whole, values);
        self.record("create", whole.clone(), Change::Write { data: None });
        whole
    }

    /// Makes a buffer on an array of these floats.
    pub fn create_on_array(&mut self, values: &[f32]) -> Extent {
        let whole = self.create_unset(values.len() as u64);
        self.objects[whole.object as usize].1 = true;
        self.store(&whole, values);
        self.record("create", whole.clone(), Change::Map { data: None });
        whole
    }

    /// Changes some floats, with no command.
    pub fn store(&mut self, target: &Extent, values: &[f32]) {
        self.put(target, bytemuck::cast_slice(values));
    }

    /// Writes some bytes in a call, whose data is not recorded.
    pub fn write_bytes(&mut self, target: &Extent, bytes: &[u8]) -> &mut Command {
        self.put(target, bytes);
        self.record("write", target.clone(), Change::Write { data: None })
    }

    /// Does the same with floats.
    pub fn write(&mut self, target: &Extent, values: &[f32]) -> &mut Command {
        self.write_bytes(target, bytemuck::cast_slice(values))
    }

    pub fn fill(&mut self, target: &Extent, value: f32) {
        self.store(target, &vec![value; (target.bytes() / FLOAT) as usize]);
        let pattern = value.to_ne_bytes().into();
        self.record("fill", target.clone(), Change::Fill { pattern });
    }

    pub fn copy(&mut self, source: &Extent, target: &Extent) -> &mut Command {
        self.put(target, &self.bytes(source));
        let source = source.clone();
        self.record("copy", target.clone(), Change::Copy { source })
    }

    /// Records that the host had some floats mapped for writing.
    pub fn unmap(&mut self, target: &Extent) {
        self.record("unmap", target.clone(), Change::Map { data: None });
    }

    /// Launches a kernel on some runs of floats. `run` changes them as the kernel does.
    pub fn launch(
        &mut self,
        kernel: &str,
        arguments: &[&Extent],
        run: impl FnOnce(&mut [Vec<f32>]),
    ) -> &mut Launch {
        let mut values: Vec<Vec<f32>> = arguments.iter().map(|it| self.floats(it)).collect();
        run(&mut values);
        let mut allocations = Vec::new();
        for (&extent, left) in arguments.iter().zip(&values) {
            let before = self.bundle.contents(&self.bytes(extent));
            self.store(extent, left);
            allocations.push(Allocation {
                storage: Storage::Buffer,
                access: Access::ReadWrite,
                size: extent.size,
                identity: Some(self.identity(extent)),
                before,
                after: Some(self.bundle.contents(&self.bytes(extent))),
            });
        }

        let launch = self.bundle.launch(kernel, &[0.0], &[0.0]);
        let buffers = arguments
            .iter()
            .enumerate()
            .map(|(allocation, it)| Value::Buffer {
                allocation,
                offset: 0,
                size: it.size,
            });
        launch.arguments = buffers.map(Into::into).collect();
        launch.allocations = allocations;
        launch.commands = Some(mem::take(&mut self.commands));
        launch.number = self.number;
        self.number += 1;
        launch
    }

    /// Returns what some floats are.
    pub fn floats(&self, extent: &Extent) -> Vec<f32> {
        let bytes = self.bytes(extent);
        let floats = bytes.chunks(FLOAT as usize);
        floats.map(bytemuck::pod_read_unaligned).collect()
    }

    fn bytes(&self, extent: &Extent) -> Vec<u8> {
        let (object, _) = &self.objects[extent.object as usize];
        if extent.strides.is_empty() {
            return object[extent.offset as usize..][..extent.size as usize].to_vec();
        }
        offsets(extent).into_iter().map(|it| object[it]).collect()
    }

    fn put(&mut self, extent: &Extent, bytes: &[u8]) {
        assert_eq!(extent.bytes(), bytes.len() as u64);
        let (object, _) = &mut self.objects[extent.object as usize];
        if extent.strides.is_empty() {
            return object[extent.offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        for (offset, &byte) in offsets(extent).into_iter().zip(bytes) {
            object[offset] = byte;
        }
    }

    fn identity(&self, extent: &Extent) -> Identity {
        const ARRAY_ADDRESS: u64 = 1 << 32;
        let (bytes, is_on_array) = &self.objects[extent.object as usize];
        Identity {
            object: extent.object,
            object_size: Some(bytes.len() as u64),
            offset: extent.offset,
            flags: 0,
            alignment: None,
            host_address: is_on_array.then_some(ARRAY_ADDRESS),
        }
    }
}

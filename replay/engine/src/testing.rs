//! Small bundles for the tests that run in process, on the worker's fake device.

use crate::input::Input;
use crate::memory::ChunkStore;
use clreplay_format::bundle::{self, ChunkSource, Manifest, Writer};
use clreplay_format::launch::{Argument, Device, Launch, Process, Value, Work};
use clreplay_format::memory::{Access, Allocation, ChunkId, Contents, Storage};
use clreplay_format::names;
use clreplay_format::program::{Code, Program, Source};
use std::sync::atomic::{AtomicUsize, Ordering};
use tempfile::TempDir;

/// A bundle of one program in a temporary folder. It must outlive the inputs that it opens.
pub(crate) struct TestBundle {
    writer: Writer,
    device: Device,
    program: Program,
    launches: Vec<Launch>,
    folder: TempDir,
}

impl TestBundle {
    /// Starts a bundle that was captured on `device`. Its program is
    /// `kernel void k(global float *data) {}`.
    pub(crate) fn new(device: &Device) -> TestBundle {
        let folder = tempfile::tempdir().unwrap();
        let mut manifest = Manifest::default();
        manifest.processes.push(Process::default());
        let text = b"kernel void k(global float *data) {}";
        TestBundle {
            writer: Writer::create(folder.path(), manifest).unwrap(),
            device: device.clone(),
            program: Program {
                options: Some(String::new()),
                variables: false,
                code: Code::Source(Source::new(text.as_slice().into())),
            },
            launches: Vec::new(),
            folder,
        }
    }

    /// Adds a launch whose one argument is the float buffer `data`, with a work-item for each
    /// float.
    pub(crate) fn launch(&mut self, kernel: &str, before: &[f32], after: &[f32]) -> &mut Launch {
        let size = size_of_val(before) as u64;
        let allocation = Allocation {
            storage: Storage::Buffer,
            access: Access::ReadWrite,
            size,
            identity: None,
            before: self.contents(bytemuck::cast_slice(before)),
            after: Some(self.contents(bytemuck::cast_slice(after))),
        };
        let argument = Argument {
            name: Some("data".into()),
            type_name: Some("float*".into()),
            value: Value::Buffer {
                allocation: 0,
                offset: 0,
                size,
            },
            view: None,
        };
        self.launches.push(Launch {
            number: self.launches.len() as u64,
            kernel: kernel.into(),
            device: self.device.clone(),
            work: Work {
                global: vec![before.len() as u64],
                ..Work::default()
            },
            arguments: vec![argument],
            allocations: vec![allocation],
            finished: true,
            ..Launch::default()
        });
        self.last_launch_mut()
    }

    /// Returns the launch that was added last, to alter it.
    pub(crate) fn last_launch_mut(&mut self) -> &mut Launch {
        self.launches.last_mut().unwrap()
    }

    /// Stores the bytes of one state of an allocation.
    pub(crate) fn contents(&self, bytes: &[u8]) -> Contents {
        self.writer.add_contents(bytes).unwrap()
    }

    /// Returns the writer, to alter how the bundle is stored.
    pub(crate) fn writer(&self) -> &Writer {
        &self.writer
    }

    /// Returns the program, to alter it.
    pub(crate) fn program_mut(&mut self) -> &mut Program {
        &mut self.program
    }

    /// Returns the manifest, to alter it.
    pub(crate) fn manifest_mut(&mut self) -> &mut Manifest {
        &mut self.writer.manifest
    }

    /// Writes the rules file.
    pub(crate) fn rules(&self, toml: &str) {
        std::fs::write(self.folder.path().join(names::RULES), toml).unwrap();
    }

    /// Writes the bundle as it stands, and opens it.
    pub(crate) fn open(&mut self) -> Input {
        let key = self.writer.add_program(&self.program).unwrap().key;
        for launch in &mut self.launches {
            launch.program.clone_from(&key);
            self.writer.add_launch(launch).unwrap();
        }
        self.writer.publish().unwrap();
        Input::open(self.folder.path()).unwrap()
    }
}

/// A store of chunks that counts how often it is read.
pub(crate) struct CountingSource {
    chunks: ChunkStore,
    reads: AtomicUsize,
}

impl CountingSource {
    pub(crate) fn new(chunks: ChunkStore) -> CountingSource {
        let reads = AtomicUsize::new(0);
        CountingSource { chunks, reads }
    }

    pub(crate) fn reads(&self) -> usize {
        self.reads.load(Ordering::Relaxed)
    }
}

impl ChunkSource for CountingSource {
    fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<(), bundle::Error> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        self.chunks.chunk(id, out)
    }
}

//! Seals runs that change a little of much memory, and checks what the bundle holds and its size.

use super::test_capture::{self, TestCapture};
use clreplay_format::bundle::{Bundle, Reader};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{Access, Allocation, CHUNK, ChunkId, Contents, Identity, Storage};
use clreplay_wire::settings::Settings;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::ops::Range;
use tempfile::TempDir;
use walkdir::WalkDir;

const KIB: usize = 1 << 10;
/// The size of most buffers here. It is small so that the tests are quick.
const BUFFER_BYTES: usize = 256 * KIB;
/// What a launch's own file may take, with its part of the manifest.
const LAUNCH_BYTES: usize = 2 * KIB;

/// An application with some buffers, whose launches go to a spool as the library would write them.
struct Application {
    capture: TestCapture,
    buffers: Vec<Vec<u8>>,
    /// Further memory that each launch can reach, and none changes.
    weights: Option<Allocation>,
    /// The hash of its buffer before and after each launch.
    history: Vec<[ChunkId; 2]>,
    /// The seed of the next noise.
    seed: u64,
}

/// A bundle that has been sealed, and what its launches must hold.
struct Sealed {
    folder: TempDir,
    history: Vec<[ChunkId; 2]>,
}

impl Application {
    /// Starts one whose buffers have these sizes, and hold zeros.
    fn start(settings: Settings, sizes: &[usize]) -> Application {
        Application {
            capture: TestCapture::start(settings),
            buffers: sizes.iter().map(|&size| vec![0; size]).collect(),
            weights: None,
            history: Vec::new(),
            seed: 0,
        }
    }

    /// Starts one with a single buffer, which holds noise.
    fn with_noise(settings: Settings) -> Application {
        let mut application = Application::start(settings, &[BUFFER_BYTES]);
        application.write(0, 0..BUFFER_BYTES);
        application
    }

    /// Gives it so many chunks of weights. They are zeros but for one in each page of their list,
    /// which lies elsewhere in each, so that the pages differ and little must be stored.
    fn add_weights(&mut self, chunks: usize) {
        const STRIDE: usize = 33;
        let stored = self.capture.volume.store(&[&vec![1; CHUNK]]).unwrap();
        let chunk = |index: usize| stored[0][0].filter(|_| index.is_multiple_of(STRIDE));
        self.weights = Some(Allocation {
            storage: Storage::Buffer,
            access: Access::ReadOnly,
            size: (chunks * CHUNK) as u64,
            identity: None,
            before: (0..chunks).map(chunk).collect(),
            after: None,
        });
    }

    /// Fills a range of a buffer with new bytes that do not compress.
    fn write(&mut self, buffer: usize, range: Range<usize>) {
        for piece in self.buffers[buffer][range].chunks_mut(size_of::<u128>()) {
            self.seed += 1;
            let noise = twox_hash::XxHash3_128::oneshot(&self.seed.to_le_bytes());
            piece.copy_from_slice(&noise.to_le_bytes()[..piece.len()]);
        }
    }

    /// Records a launch that writes a range of one buffer.
    fn launch(&mut self, buffer: usize, range: Range<usize>) {
        let (before, hash_before) = self.snapshot(buffer);
        let ticket = self.capture.begin(self.describe(buffer, before));

        self.write(buffer, range);
        let (after, hash_after) = self.snapshot(buffer);
        let mut outputs = vec![after];
        outputs.extend(self.weights.iter().map(|weights| weights.before.clone()));
        self.capture.end(ticket, outputs);
        self.history.push([hash_before, hash_after]);
    }

    /// Records launches that each write the next 4 KiB of the first buffer.
    fn append(&mut self, slots: Range<usize>) {
        for slot in slots {
            self.launch(0, slot * 4 * KIB..(slot + 1) * 4 * KIB);
        }
    }

    fn snapshot(&self, buffer: usize) -> (Contents, ChunkId) {
        let bytes = &self.buffers[buffer];
        let contents = self.capture.volume.store(&[bytes]).unwrap().remove(0);
        (contents, ChunkId::fast(bytes))
    }

    fn describe(&self, buffer: usize, before: Contents) -> Launch {
        let identity = Identity {
            object: buffer as u64,
            object_size: None,
            offset: 0,
            flags: 0,
            alignment: None,
            host_address: None,
        };
        let allocation = Allocation {
            storage: Storage::Buffer,
            access: Access::ReadWrite,
            size: self.buffers[buffer].len() as u64,
            identity: Some(identity),
            before,
            after: None,
        };
        let mut allocations = vec![allocation];
        allocations.extend(self.weights.clone());
        Launch {
            allocations,
            ..test_capture::launch(self.history.len() as u64)
        }
    }

    fn exit(self) -> Sealed {
        Sealed {
            folder: self.capture.finish().folder,
            history: self.history,
        }
    }

    fn exit_without_sealer(self) -> Sealed {
        Sealed {
            folder: self.capture.finish_without_sealer().folder,
            history: self.history,
        }
    }
}

impl Sealed {
    /// Checks the memory of each launch, and returns their numbers.
    fn checked_launches(&self) -> Vec<u64> {
        let bundle = Bundle::open(self.folder.path()).unwrap();
        let mut numbers = Vec::new();
        let mut bytes = Vec::new();
        for entry in bundle.manifest.entries() {
            let launch = bundle.launch(entry.id).unwrap();
            let allocation = &launch.allocations[0];
            let hashes = self.history[launch.number as usize];
            for (contents, hash) in allocation.states().zip(hashes) {
                let mut reader = Reader::new(&bundle, allocation, contents);
                reader.read(0..allocation.size, &mut bytes).unwrap();
                assert_eq!(ChunkId::fast(&bytes), hash, "{}", entry.id);
            }
            numbers.push(launch.number);
        }
        numbers
    }

    /// Returns the size of each file under one of the bundle's folders.
    fn file_sizes(&self, folder: &str) -> Vec<usize> {
        let entries = WalkDir::new(self.folder.path().join(folder)).into_iter();
        let found = entries.map(|entry| entry.unwrap().metadata().unwrap());
        let files = found.filter(|found| found.is_file());
        files.map(|file| file.len() as usize).collect()
    }

    fn bytes(&self) -> usize {
        self.file_sizes("").iter().sum()
    }

    /// Returns what the files take on a disk with the usual blocks.
    fn disk_bytes(&self) -> usize {
        let sizes = self.file_sizes("").into_iter();
        sizes.map(|size| size.next_multiple_of(4 * KIB)).sum()
    }

    /// Asserts that the bundle holds these launches, and takes little more than `memory_bytes`.
    #[track_caller]
    fn assert_holds(&self, launches: Range<u64>, memory_bytes: usize) {
        let allowed = memory_bytes + (launches.clone().count() + 1) * LAUNCH_BYTES;
        assert_eq!(self.checked_launches(), Vec::from_iter(launches));
        assert!(self.bytes() <= allowed, "{} > {allowed}", self.bytes());
    }
}

#[test]
fn each_launch_costs_what_it_wrote() {
    let mut application = Application::with_noise(Settings::default());
    application.append(0..20);
    let written = BUFFER_BYTES + 20 * 4 * KIB;
    application.exit().assert_holds(0..20, written);
}

#[test]
fn a_further_launch_beside_4_gib_of_weights_takes_four_blocks() {
    let disk_bytes_after = |launches: usize| {
        let mut application = Application::start(Settings::default(), &[9 * CHUNK]);
        application.add_weights(4096);
        application.append(0..launches);
        let sealed = application.exit();
        assert_eq!(sealed.checked_launches().len(), launches);
        sealed.disk_bytes()
    };
    // Those are its own file, a page, and a patch of 4 KiB of noise with its header.
    assert_eq!(disk_bytes_after(6) - disk_bytes_after(2), 4 * 16 * KIB);
}

#[test]
fn the_hosts_writes_to_buffers_that_look_alike_cost_what_they_wrote() {
    let mut application = Application::start(Settings::default(), &[BUFFER_BYTES; 4]);
    application.write(0, 0..BUFFER_BYTES);
    application.buffers = vec![application.buffers[0].clone(); 4];
    for slot in 0..6 {
        for buffer in 0..4 {
            application.write(buffer, slot * 4 * KIB..(slot + 1) * 4 * KIB);
            application.launch(buffer, 0..0);
        }
    }
    let written = BUFFER_BYTES + 24 * 4 * KIB;
    application.exit().assert_holds(0..24, written);
}

#[test]
fn last_keeps_nothing_of_the_launches_that_it_drops() {
    let mut application = Application::with_noise(Settings {
        last: Some(3),
        ..Settings::default()
    });
    application.append(0..10);
    let sealed = application.exit();
    sealed.assert_holds(7..10, BUFFER_BYTES + 3 * 4 * KIB);
    // The state before launch 7, and that after each of the three.
    assert_eq!(sealed.file_sizes("chunks").len(), 4);
}

#[test]
fn the_size_limit_counts_patches_as_they_are_stored() {
    const LIMIT: usize = BUFFER_BYTES + 64 * KIB;
    for last in [None, Some(20)] {
        let mut application = Application::with_noise(Settings {
            max_size: Some(LIMIT as u64),
            last,
            ..Settings::default()
        });
        application.append(0..20);
        let sealed = application.exit();
        assert!((10..20).contains(&sealed.checked_launches().len()));
        assert!(sealed.bytes() <= LIMIT);
    }
}

#[test]
fn a_second_sealer_goes_on_from_the_patches_of_the_first() {
    let mut application = Application::with_noise(Settings {
        max_size: Some(2 * BUFFER_BYTES as u64),
        ..Settings::default()
    });
    application.append(0..5);
    application.capture.let_sealer_catch_up();
    application.append(5..10);
    let written = BUFFER_BYTES + 10 * 4 * KIB;
    let sealed = application.exit_without_sealer();
    sealed.assert_holds(0..10, written);
}

/// Something that happens during a capture.
#[derive(Clone, Debug)]
enum Event {
    HostWrites(usize, Range<usize>),
    KernelWrites(usize, Range<usize>),
    /// The host copies one buffer over the other.
    HostCopies(usize),
    SealerCatchesUp,
}

/// The size of the two buffers of a random run, whose last chunk is short.
const RANDOM_BUFFER_BYTES: usize = CHUNK + 40_001;

fn event() -> impl Strategy<Value = Event> {
    let buffer = || 0..2_usize;
    let range = || {
        let start = prop_oneof![0..RANDOM_BUFFER_BYTES, CHUNK - KIB..RANDOM_BUFFER_BYTES];
        let length = prop_oneof![0..16_usize, 0..8 * KIB, 0..CHUNK];
        (start, length).prop_map(|(start, length)| start..RANDOM_BUFFER_BYTES.min(start + length))
    };
    prop_oneof![
        2 => (buffer(), range()).prop_map(|(buffer, range)| Event::HostWrites(buffer, range)),
        5 => (buffer(), range()).prop_map(|(buffer, range)| Event::KernelWrites(buffer, range)),
        1 => buffer().prop_map(Event::HostCopies),
        1 => Just(Event::SealerCatchesUp),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_run_is_read_back_as_it_was(
        events in vec(event(), 1..20),
        last in proptest::option::weighted(0.3, 1..6_u64),
        sealer_is_killed: bool,
    ) {
        let settings = Settings { last, ..Settings::default() };
        let mut application = Application::start(settings, &[RANDOM_BUFFER_BYTES; 2]);
        application.write(0, 0..RANDOM_BUFFER_BYTES);
        for event in events {
            match event {
                Event::HostWrites(buffer, range) => application.write(buffer, range),
                Event::KernelWrites(buffer, range) => application.launch(buffer, range),
                Event::HostCopies(from) => {
                    application.buffers[1 - from] = application.buffers[from].clone();
                }
                Event::SealerCatchesUp => application.capture.let_sealer_catch_up(),
            }
        }

        let launches = application.history.len() as u64;
        let sealed = if sealer_is_killed {
            application.exit_without_sealer()
        } else {
            application.exit()
        };
        let first = launches.saturating_sub(last.unwrap_or(launches));
        prop_assert_eq!(sealed.checked_launches(), Vec::from_iter(first..launches));
    }

    #[test]
    fn any_run_of_small_writes_costs_about_what_it_wrote(
        writes in vec((any::<bool>(), 0..BUFFER_BYTES - 4 * KIB, 0..4 * KIB), 1..30),
    ) {
        let mut application = Application::with_noise(Settings::default());
        let mut written = BUFFER_BYTES;
        let launches = writes.len() as u64;
        for (is_by_host, start, length) in writes {
            if is_by_host {
                application.write(0, start..start + length);
                application.launch(0, 0..0);
            } else {
                application.launch(0, start..start + length);
            }
            written += length;
        }
        application.exit().assert_holds(0..launches, written);
    }
}

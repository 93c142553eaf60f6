//! Patches: what is stored as one, and how a damaged or hostile one is refused.

use super::{base_of, header};
use crate::bundle::{Bundle, Cause, Damage, Manifest, Writer, layout};
use crate::limits;
use crate::memory::{CHUNK, ChunkId};
use std::fs;
use std::path::PathBuf;
use tempfile::TempDir;

const SMALL_CHUNK: usize = 64 << 10;
const STEP: usize = 4 << 10;

/// A bundle of no launches, which only holds chunks.
struct Chunks {
    folder: TempDir,
    writer: Writer,
}

impl Chunks {
    fn new() -> Chunks {
        Chunks::with(Manifest::default())
    }

    fn with(manifest: Manifest) -> Chunks {
        let folder = tempfile::tempdir().unwrap();
        let writer = Writer::create(folder.path(), manifest).unwrap();
        Chunks { folder, writer }
    }

    fn bundle(&self) -> Bundle {
        Bundle::open(self.folder.path()).unwrap()
    }

    fn path(&self, id: ChunkId) -> PathBuf {
        self.folder.path().join(layout::chunk_file(id))
    }

    fn store(&self, bytes: &[u8]) -> ChunkId {
        Writer::store_chunk(self.folder.path(), bytes).unwrap().id
    }

    /// Stores a chunk that replaces `old`.
    fn store_after(&self, old: ChunkId, bytes: &[u8]) -> ChunkId {
        let id = self.store(bytes);
        self.writer.patch_fresh_chunk(id, bytes.len(), old).unwrap();
        id
    }

    /// Writes a patch's file, whatever `stored` holds.
    fn forge(&self, id: ChunkId, base: ChunkId, stored: &[u8]) {
        let ChunkId::Sha256(hash) = base else {
            panic!("a base is named by SHA-256");
        };
        let frames = zstd::bulk::compress(stored, 1).unwrap();
        let file = [header::of_patch(&hash), frames].concat();
        let name = layout::chunk_file(id);
        self.writer.write_file(&name, &file).unwrap();
    }

    /// Piles `count` forged patches on a whole chunk, and returns the topmost.
    fn forge_chain(&self, root: &[u8], count: usize, stored: &[u8]) -> ChunkId {
        let mut top = self.store(root);
        for number in 0..count {
            let id = ChunkId::sha256(&number.to_le_bytes());
            self.forge(id, top, stored);
            top = id;
        }
        top
    }

    fn base(&self, id: ChunkId) -> Option<ChunkId> {
        base_of(&self.bundle().store, id).unwrap()
    }

    fn file_bytes(&self, id: ChunkId) -> usize {
        fs::read(self.path(id)).unwrap().len()
    }

    fn assert_holds(&self, id: ChunkId, bytes: &[u8]) {
        let mut read = vec![1; bytes.len()];
        self.bundle().chunk(Some(id), &mut read).unwrap();
        assert!(read == bytes);
    }

    /// Reads a chunk that must be refused, and returns the file that is blamed and its damage.
    fn refusal(&self, id: ChunkId, length: usize) -> (PathBuf, Damage) {
        let read = self.bundle().chunk(Some(id), &mut vec![0; length]);
        let error = read.unwrap_err();
        match error.cause {
            Cause::Damaged(damage) | Cause::DamagedChunk(damage) => (error.file, damage),
            other => panic!("{other}"),
        }
    }
}

/// Returns bytes that do not compress.
fn noise(seed: usize, length: usize) -> Vec<u8> {
    let hash =
        |index: usize| twox_hash::XxHash3_128::oneshot_with_seed(seed as u64, &index.to_le_bytes());
    let bytes = (0..).flat_map(|index| hash(index).to_le_bytes());
    bytes.take(length).collect()
}

/// Returns a stored patch of these numbers and bytes.
fn stored_patch(numbers: &[u32], bytes: &[u8]) -> Vec<u8> {
    let numbers = numbers.iter().flat_map(|number| number.to_le_bytes());
    numbers.chain(bytes.iter().copied()).collect()
}

/// Stores a chunk of noise and then `changes` versions of it, each with one more word changed.
fn store_versions(chunks: &Chunks, changes: usize) -> Vec<ChunkId> {
    let mut bytes = noise(0, SMALL_CHUNK);
    let mut ids = vec![chunks.store(&bytes)];
    for change in 0..changes {
        bytes[change * 100] ^= 1;
        ids.push(chunks.store_after(ids[change], &bytes));
    }
    ids
}

#[test]
fn a_chunk_that_fills_up_in_steps_is_never_stored_whole_again() {
    let chunks = Chunks::new();
    let full = noise(0, CHUNK);
    let mut bytes = vec![0; CHUNK];
    bytes[..STEP].copy_from_slice(&full[..STEP]);
    let mut id = chunks.store(&bytes);
    for start in (STEP..CHUNK).step_by(STEP) {
        bytes[start..][..STEP].copy_from_slice(&full[start..][..STEP]);
        id = chunks.store_after(id, &bytes);
        assert!(chunks.file_bytes(id) < STEP + 100, "at {start}");
    }
    chunks.assert_holds(id, &full);
}

#[test]
fn a_counter_stays_cheap_past_the_longest_chain() {
    let chunks = Chunks::new();
    let mut bytes = noise(0, CHUNK);
    let mut id = chunks.store(&bytes);
    for count in 0..limits::PATCHES + 2 {
        bytes[..8].copy_from_slice(&(count as u64).to_le_bytes());
        id = chunks.store_after(id, &bytes);
        assert!(chunks.file_bytes(id) < 100, "at {count}");
        if count + 2 >= limits::PATCHES {
            chunks.assert_holds(id, &bytes);
        }
    }
}

#[test]
fn scattered_writes_cost_a_few_bytes_each_up_to_the_last_byte() {
    const WRITES: usize = 500;
    let chunks = Chunks::new();
    let mut bytes = noise(0, CHUNK - 3);
    let base = chunks.store(&bytes);
    for byte in bytes.iter_mut().rev().step_by(2003).take(WRITES) {
        *byte ^= 0xFF;
    }
    let id = chunks.store_after(base, &bytes);
    assert!(chunks.file_bytes(id) < 16 * WRITES);
    chunks.assert_holds(id, &bytes);
}

#[test]
fn a_chunk_that_was_rewritten_stays_whole() {
    let chunks = Chunks::new();
    let base = chunks.store(&noise(0, SMALL_CHUNK));
    let id = chunks.store_after(base, &noise(1, SMALL_CHUNK));
    assert_eq!(chunks.base(id), None);
}

#[test]
fn a_chunk_stays_whole_where_its_base_is_missing() {
    let chunks = Chunks::new();
    let mut bytes = noise(0, SMALL_CHUNK);
    let base = ChunkId::sha256(&bytes);
    bytes[0] ^= 1;
    let id = chunks.store_after(base, &bytes);
    chunks.assert_holds(id, &bytes);
}

#[test]
fn a_chunk_never_becomes_a_patch_on_its_own_descendant() {
    let chunks = Chunks::new();
    let ids = store_versions(&chunks, 2);
    for &base in &ids {
        let patched = chunks.writer.patch_fresh_chunk(ids[0], SMALL_CHUNK, base);
        patched.unwrap();
        assert_eq!(chunks.base(ids[0]), None);
    }
}

#[test]
fn a_bundle_of_format_1_gets_no_patch() {
    let mut manifest = Manifest::default();
    manifest.format = 1;
    let chunks = Chunks::with(manifest);
    let ids = store_versions(&chunks, 1);
    assert_eq!(chunks.base(ids[1]), None);
}

#[test]
fn a_patch_that_is_copied_alone_becomes_whole() {
    let from = Chunks::new();
    let ids = store_versions(&from, 1);
    assert_eq!(from.base(ids[1]), Some(ids[0]));

    let to = Chunks::new();
    let copied = to.writer.copy_chunk(&from.bundle(), ids[1], SMALL_CHUNK);
    copied.unwrap();
    assert_eq!(to.base(ids[1]), None);
    assert!(!to.path(ids[0]).exists());
}

#[test]
fn the_next_version_of_a_chunk_takes_only_its_own_file_to_read() {
    let chunks = Chunks::new();
    let ids = store_versions(&chunks, 10);
    let bundle = chunks.bundle();
    let mut bytes = vec![0; SMALL_CHUNK];
    bundle.chunk(Some(ids[2]), &mut bytes).unwrap();
    fs::remove_file(chunks.path(ids[0])).unwrap();
    for version in 3..ids.len() {
        fs::remove_file(chunks.path(ids[version - 1])).unwrap();
        bundle.chunk(Some(ids[version]), &mut bytes).unwrap();
        bundle.chunk(Some(ids[version - 1]), &mut bytes).unwrap();
    }
}

#[test]
fn the_next_version_of_a_chunk_takes_no_earlier_file_to_patch() {
    let chunks = Chunks::new();
    let ids = store_versions(&chunks, 2);
    let mut bytes = vec![0; SMALL_CHUNK];
    chunks.bundle().chunk(Some(ids[2]), &mut bytes).unwrap();
    for &id in &ids {
        fs::remove_file(chunks.path(id)).unwrap();
    }
    bytes[0] ^= 2;
    let id = chunks.store_after(ids[2], &bytes);
    assert_eq!(chunks.base(id), Some(ids[2]));
}

#[test]
fn a_chunk_that_was_swept_away_is_no_base() {
    let chunks = Chunks::new();
    let ids = store_versions(&chunks, 2);
    let mut bytes = vec![0; SMALL_CHUNK];
    chunks.bundle().chunk(Some(ids[2]), &mut bytes).unwrap();
    chunks.writer.sweep().unwrap();
    bytes[0] ^= 2;
    let id = chunks.store_after(ids[2], &bytes);
    chunks.assert_holds(id, &bytes);
}

#[test]
fn damage_is_found_whatever_was_read_before() {
    let chunks = Chunks::new();
    let ids = store_versions(&chunks, 3);
    chunks.forge(ids[1], ids[0], &stored_patch(&[0], &[]));
    let bundle = chunks.bundle();
    let mut bytes = vec![0; SMALL_CHUNK];
    bundle.chunk_unverified(ids[2], &mut bytes).unwrap();
    for &id in &ids[2..] {
        let error = bundle.chunk(Some(id), &mut bytes).unwrap_err();
        assert_eq!(error.file, chunks.path(ids[1]));
    }
}

#[test]
fn a_missing_base_is_named() {
    let chunks = Chunks::new();
    let ids = store_versions(&chunks, 3);
    fs::remove_file(chunks.path(ids[1])).unwrap();
    let (file, damage) = chunks.refusal(ids[3], SMALL_CHUNK);
    assert_eq!(file, chunks.path(ids[1]));
    assert!(matches!(damage, Damage::Missing));
}

#[test]
fn a_flipped_bit_is_blamed_on_its_own_file_anywhere_in_a_chain() {
    let chunks = Chunks::new();
    let ids = store_versions(&chunks, 5);
    for &id in &ids {
        let intact = fs::read(chunks.path(id)).unwrap();
        let mut flipped = intact.clone();
        // These files end with bytes of the chunk, which did not compress.
        *flipped.last_mut().unwrap() ^= 1;
        fs::write(chunks.path(id), flipped).unwrap();
        let (file, damage) = chunks.refusal(ids[5], SMALL_CHUNK);
        assert_eq!(file, chunks.path(id));
        assert!(matches!(damage, Damage::WrongHash));
        fs::write(chunks.path(id), intact).unwrap();
    }
}

#[test]
fn patches_that_lead_in_a_circle_are_refused() {
    let no_runs = stored_patch(&[0], &[]);
    for base in [0, 2] {
        let chunks = Chunks::new();
        let ids = store_versions(&chunks, 2);
        chunks.forge(ids[0], ids[base], &no_runs);
        let (_, damage) = chunks.refusal(ids[2], SMALL_CHUNK);
        assert!(matches!(damage, Damage::PatchCycle));
    }
}

#[test]
fn a_chain_of_too_many_patches_is_refused() {
    let chunks = Chunks::new();
    let top = chunks.forge_chain(b"root", limits::PATCHES + 1, &stored_patch(&[0], &[]));
    assert!(matches!(chunks.refusal(top, 4).1, Damage::TooManyPatches));
}

#[test]
fn a_chain_of_too_many_patches_is_refused_after_a_part_of_it_was_read() {
    let chunks = Chunks::new();
    let top = chunks.forge_chain(b"root", limits::PATCHES + 1, &stored_patch(&[0], &[]));
    let bundle = chunks.bundle();
    let base = chunks.base(top).unwrap();
    bundle.chunk_unverified(base, &mut [0; 4]).unwrap();
    let error = bundle.chunk_unverified(top, &mut [0; 4]).unwrap_err();
    assert!(matches!(
        error.cause,
        Cause::DamagedChunk(Damage::TooManyPatches)
    ));
}

#[test]
fn a_chain_of_too_many_bytes_is_refused() {
    const HALF: usize = CHUNK / 2;
    let chunks = Chunks::new();
    let half_of_chunk = stored_patch(&[1, 0, HALF as u32], &vec![7; HALF]);
    let top = chunks.forge_chain(&vec![1; CHUNK], 4, &half_of_chunk);
    let (_, damage) = chunks.refusal(top, CHUNK);
    assert!(matches!(damage, Damage::PatchesTooLarge));
}

/// Returns what is wrong with a patch on a chunk of four bytes.
fn damage_of(stored: &[u8]) -> Damage {
    let chunks = Chunks::new();
    let id = chunks.forge_chain(b"root", 1, stored);
    let (file, damage) = chunks.refusal(id, 4);
    assert_eq!(file, chunks.path(id));
    damage
}

#[test]
fn a_patch_that_reaches_past_its_chunk_is_refused() {
    for numbers in [[1, 3, 2], [1, u32::MAX, 2], [1, u32::MAX, u32::MAX]] {
        let damage = damage_of(&stored_patch(&numbers, b"ab"));
        assert!(matches!(damage, Damage::PatchOutside { .. }), "{numbers:?}");
    }
}

#[test]
fn a_patch_whose_runs_and_bytes_disagree_is_refused() {
    let empty = Vec::new();
    let too_few_runs = stored_patch(&[u32::MAX, 0, 1], b"a");
    let too_few_bytes = stored_patch(&[1, 0, 2], b"a");
    let too_many_bytes = stored_patch(&[1, 0, 2], b"abc");
    for stored in [empty, too_few_runs, too_few_bytes, too_many_bytes] {
        assert!(matches!(damage_of(&stored), Damage::PatchLength));
    }
}

#[test]
fn a_patch_that_decompresses_to_more_than_a_chunk_is_refused() {
    let damage = damage_of(&vec![0; CHUNK + 1]);
    assert!(matches!(damage, Damage::UndecodablePatch(_)));
}

//! Values in chunks that are patches, or are damaged.

use super::{lines, story};
use crate::flow::story::Story;
use crate::history::reading::Excerpts;
use clreplay_format::memory::ChunkId;
use std::fs;
use std::path::PathBuf;

const FLOATS: u16 = 8192;
const BYTES: u64 = FLOATS as u64 * size_of::<f32>() as u64;

/// Returns a story whose launches each add 1 to one of two floats of a buffer that compresses badly,
/// and the chunk of that before the first and after each.
fn taking_turns() -> (Story, Vec<ChunkId>) {
    let mut story = story();
    let noise = (0..FLOATS).map(|index| f32::from(index).sin());
    let data = story.create(&Vec::from_iter(noise));
    let mut chunks = Vec::new();
    for turn in 0..5 {
        let launch = story.launch("bump", &[&data], |it| it[0][turn % 2 * 1000] += 1.0);
        chunks.extend(launch.allocations[0].states().filter_map(|it| it[0]));
    }
    chunks.dedup();
    (story, chunks)
}

fn file_of(story: &Story, chunk: ChunkId) -> PathBuf {
    let name = chunk.to_string();
    let root = story.bundle.writer().root();
    root.join(format!("chunks/{}/{name}.zst", &name[..2]))
}

#[test]
fn patches_give_the_history_that_whole_chunks_do() {
    let (mut story, chunks) = taking_turns();
    let of_whole = lines(&mut story, "data[0]");
    assert_eq!(of_whole[0], "4 Launch data[0] 3<-2");

    for &[base, chunk] in chunks.array_windows() {
        let writer = story.bundle.writer();
        writer
            .patch_fresh_chunk(chunk, BYTES as usize, base)
            .unwrap();
        assert!(fs::metadata(file_of(&story, chunk)).unwrap().len() < BYTES / 100);
    }
    assert_eq!(lines(&mut story, "data[0]"), of_whole);
}

#[test]
fn a_value_from_a_damaged_chunk_is_an_error() {
    let (mut story, chunks) = taking_turns();
    fs::copy(file_of(&story, chunks[1]), file_of(&story, chunks[3])).unwrap();
    let input = story.bundle.open();
    let mut excerpts = Excerpts::new(&input.bundle);
    let mut read = |chunk| excerpts.read(&vec![Some(chunk)], BYTES, &(0..4));
    assert!(read(chunks[5]).is_ok());
    assert!(read(chunks[3]).is_err());
}

//! Long lists of chunks: how little they take, and how damaged or hostile ones are refused.

use crate::bundle::{Bundle, Error, Footprint, Manifest, Writer};
use crate::launch::{Launch, Work};
use crate::limits;
use crate::memory::{Access, Allocation, CHUNK, ChunkId, Contents, Storage};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;
use tempfile::TempDir;

const LAUNCH_FILE: &str = "launches/0-000000.json";
/// The chunks in a pool of 8 GiB.
const LARGE_POOL: usize = 8 << 10;
/// The chunks in a pool whose list has two pages.
const SMALL_POOL: usize = 40;

/// A bundle of hashes only, whose launches each have one allocation.
struct Run {
    folder: TempDir,
    writer: Writer,
    footprint: Footprint,
}

impl Run {
    fn new() -> Run {
        let mut manifest = Manifest::default();
        manifest.hashes_only = true;
        Run::with(manifest)
    }

    fn with(manifest: Manifest) -> Run {
        let folder = tempfile::tempdir().unwrap();
        Run {
            writer: Writer::create(folder.path(), manifest).unwrap(),
            folder,
            footprint: Footprint::default(),
        }
    }

    /// Returns a bundle of one launch, which changes nothing in a small pool.
    fn of_one_launch() -> Run {
        let mut run = Run::new();
        run.add(&pool(SMALL_POOL), &pool(SMALL_POOL));
        run
    }

    /// Adds a launch, checks that it is read back, and returns how many bytes it added.
    fn add(&mut self, before: &Contents, after: &Contents) -> u64 {
        let launch = launch(self.writer.launches().len(), before, after);
        self.writer.add_launch(&launch).unwrap();
        self.writer.publish().unwrap();
        let bundle = Bundle::open(self.folder.path()).unwrap();
        assert!(bundle.launch(launch.id()).unwrap() == launch);
        self.footprint.add(&self.writer, &launch).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn first_launch(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path(LAUNCH_FILE)).unwrap()).unwrap()
    }

    /// Returns the file of the first page of the first launch's input.
    fn first_page(&self) -> PathBuf {
        let key = &self.first_launch()["allocations"][0]["before"]["pages"][0];
        self.path(&format!("hashes/{}.json", key.as_str().unwrap()))
    }

    /// Replaces a value in the first launch's file.
    fn set(&self, pointer: &str, value: Value) {
        let mut launch = self.first_launch();
        *launch.pointer_mut(pointer).unwrap() = value;
        fs::write(self.path(LAUNCH_FILE), launch.to_string()).unwrap();
    }

    /// Writes a page, and returns a list that is made of `count` copies of it.
    fn repeat_page(&self, page: Value, count: usize) -> Value {
        let text = page.to_string();
        let key = ChunkId::sha256(text.as_bytes()).to_string();
        fs::write(self.path(&format!("hashes/{key}.json")), text).unwrap();
        json!({"pages": vec![key; count]})
    }

    fn read_first_launch(&self) -> Result<Launch, Error> {
        let bundle = Bundle::open(self.folder.path()).unwrap();
        bundle.launch(bundle.manifest.entries()[0].id)
    }

    #[track_caller]
    fn assert_refused(&self, file: PathBuf, words: &str) {
        let error = self.read_first_launch().map(drop).unwrap_err();
        assert_eq!(error.file, file, "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

fn launch(number: usize, before: &Contents, after: &Contents) -> Launch {
    let allocation = Allocation {
        storage: Storage::Buffer,
        access: Access::ReadWrite,
        size: (before.len() * CHUNK) as u64,
        identity: None,
        before: before.clone(),
        after: Some(after.clone()),
    };
    Launch {
        number: number as u64,
        kernel: "k".into(),
        work: Work {
            global: vec![1],
            ..Work::default()
        },
        allocations: vec![allocation],
        finished: true,
        ..Launch::default()
    }
}

/// Returns the name of a chunk, which differs for each number.
fn chunk(number: usize) -> Option<ChunkId> {
    Some(ChunkId::sha256(&number.to_le_bytes()))
}

fn pool(chunks: usize) -> Contents {
    (0..chunks).map(chunk).collect()
}

#[test]
fn a_launch_that_changes_one_chunk_of_8_gib_costs_a_few_kib() {
    let mut run = Run::new();
    let mut state = pool(LARGE_POOL);
    run.add(&state, &state);
    for step in 0..10 {
        let before = state.clone();
        state[step * 811] = chunk(LARGE_POOL + step);
        let bytes = run.add(&before, &state);
        assert!(bytes < 6 << 10, "{bytes}");
    }
}

#[test]
fn launches_that_take_turns_on_parts_of_a_pool_share_their_pages() {
    let mut run = Run::new();
    let pool = pool(1000);
    let parts = [&pool[..700], &pool[3..703], &pool[300..]].map(Contents::from);
    for part in &parts {
        run.add(part, part);
    }
    for part in &parts {
        assert!(run.add(part, part) < 1 << 10);
    }
}

#[test]
fn a_writer_deals_with_each_page_once() {
    let run = Run::of_one_launch();
    fs::remove_file(run.first_page()).unwrap();
    let second = launch(1, &pool(SMALL_POOL), &pool(SMALL_POOL));
    run.writer.add_launch(&second).unwrap();
    assert!(!run.first_page().exists());
}

#[test]
fn a_page_that_was_swept_away_is_written_again() {
    let mut run = Run::of_one_launch();
    run.writer.forget(run.writer.launches()[0]);
    run.writer.publish().unwrap();
    run.writer.sweep().unwrap();
    run.add(&pool(SMALL_POOL), &pool(SMALL_POOL));
}

#[test]
fn a_page_that_could_not_be_written_is_tried_again() {
    let mut run = Run::new();
    let first = launch(0, &pool(SMALL_POOL), &pool(SMALL_POOL));
    fs::write(run.path("hashes"), "a file is in the folder's way").unwrap();
    run.writer.add_launch(&first).unwrap_err();
    fs::remove_file(run.path("hashes")).unwrap();
    run.add(&pool(SMALL_POOL), &pool(SMALL_POOL));
}

#[test]
fn a_reader_reads_each_page_once() {
    let run = Run::of_one_launch();
    let bundle = Bundle::open(run.folder.path()).unwrap();
    let id = run.writer.launches()[0];
    bundle.launch(id).unwrap();
    fs::remove_file(run.first_page()).unwrap();
    bundle.launch(id).unwrap();
}

#[test]
fn a_short_list_stands_in_the_launchs_file_as_does_any_of_format_1() {
    let mut format_1 = Manifest::default();
    format_1.format = 1;
    format_1.hashes_only = true;
    for (mut run, chunks) in [(Run::new(), 8), (Run::with(format_1), SMALL_POOL)] {
        run.add(&pool(chunks), &pool(chunks));
        let allocation = &run.first_launch()["allocations"][0];
        assert_eq!(allocation["before"], json!(pool(chunks)));
        assert_eq!(allocation["after"], json!(pool(chunks)));
        assert!(!run.path("hashes").exists());
    }
}

#[test]
fn the_largest_allocation_is_within_the_limits() {
    let zeros = vec![None; limits::ALLOCATION_BYTES as usize / CHUNK];
    Run::new().add(&zeros, &zeros);
}

#[test]
fn a_page_survives_other_line_endings_and_a_byte_order_mark() {
    let run = Run::of_one_launch();
    let text = fs::read_to_string(run.first_page()).unwrap();
    let edited = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    fs::write(run.first_page(), edited).unwrap();
    run.read_first_launch().unwrap();
}

#[test]
fn a_missing_page_is_named() {
    let run = Run::of_one_launch();
    fs::remove_file(run.first_page()).unwrap();
    run.assert_refused(run.first_page(), "the file is missing");
}

#[test]
fn a_page_that_was_altered_or_names_itself_is_refused() {
    let run = Run::of_one_launch();
    let itself = run.first_launch()["allocations"][0]["before"].clone();
    for page in [json!(vec![chunk(0); 32]), itself] {
        fs::write(run.first_page(), page.to_string()).unwrap();
        run.assert_refused(run.first_page(), "do not match its SHA-256");
    }
}

#[test]
fn a_page_cannot_lie_outside_the_bundle() {
    let run = Run::of_one_launch();
    run.set("/allocations/0/before/pages/0", json!("../../secret"));
    run.assert_refused(run.folder.path().into(), "not a name that a bundle may use");
}

/// Gives the launch's input or output another form, which must be refused with these words.
#[track_caller]
fn refuses(state: &str, stored: impl FnOnce(&Run) -> Value, words: &str) {
    let run = Run::of_one_launch();
    run.set(&format!("/allocations/0/{state}"), stored(&run));
    run.assert_refused(run.path(LAUNCH_FILE), words);
}

#[test]
fn a_change_outside_the_list_is_refused() {
    let past_the_end = |_: &Run| json!({"changes": {"40": null}});
    refuses("after", past_the_end, "changes chunk 40 of a list of 40");
    refuses("after", |_| json!({"changes": {"-1": null}}), "damaged");
}

#[test]
fn changes_to_no_input_are_refused() {
    let no_changes = || json!({"changes": {}});
    refuses("before", |_| no_changes(), "no input");
    refuses("after", |run| run.repeat_page(no_changes(), 1), "no input");
}

#[test]
fn an_unknown_or_a_mixed_form_is_refused() {
    refuses("after", |_| json!({"runs": []}), "unknown variant `runs`");
    refuses("after", |_| json!({"changes": {}, "pages": []}), "damaged");
    refuses("after", |_| json!("none"), "expected a list of chunks");
}

#[test]
fn pages_with_too_few_or_too_many_chunks_are_refused() {
    let zeros = |count| move |run: &Run| run.repeat_page(json!([null]), count);
    refuses("before", zeros(SMALL_POOL - 1), "lists 39 chunks");
    refuses("before", zeros(SMALL_POOL + 1), "more chunks than");
}

#[test]
fn pages_that_lie_too_deep_are_refused() {
    let nest = |run: &Run| {
        let levels = 0..=limits::PAGE_DEPTH;
        levels.fold(json!(pool(SMALL_POOL)), |page, _| run.repeat_page(page, 1))
    };
    refuses("before", nest, "more than 4 deep");
}

/// Returns a list whose few files stand for 50 × 50 × 50 × 50 copies of `leaf`.
fn bomb(run: &Run, leaf: Value) -> Value {
    (0..limits::PAGE_DEPTH).fold(leaf, |page, _| run.repeat_page(page, 50))
}

#[test]
fn a_few_pages_that_stand_for_millions_are_refused() {
    refuses(
        "before",
        |run| bomb(run, json!([])),
        "more than 500000 pages",
    );
}

#[test]
fn a_few_pages_that_stand_for_billions_of_chunks_are_refused() {
    let run = Run::of_one_launch();
    run.set("/allocations/0/size", json!(u64::MAX));
    let zeros: Contents = vec![None; 800];
    run.set("/allocations/0/before", bomb(&run, json!(zeros)));
    run.assert_refused(run.path(LAUNCH_FILE), "stand for more than");
}

/// Returns the few or many chunks that a launch changes: where each lies, and whether it becomes
/// zeros.
fn changes() -> impl Strategy<Value = Vec<(usize, bool)>> {
    let change = any::<(usize, bool)>;
    prop_oneof![vec(change(), 0..3), vec(change(), 30..60)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_run_is_read_back_and_costs_in_step_with_its_changes(
        chunks in prop_oneof![1..70_usize, 250..262_usize, 1020..1030_usize],
        steps in vec(changes(), 1..6),
    ) {
        /// What a launch's own file may take, and what each changed chunk may add to all files.
        const LAUNCH_BYTES: usize = 2 << 10;
        const CHANGE_BYTES: usize = 5 << 10;

        let mut run = Run::new();
        let mut state = pool(chunks);
        run.add(&state, &state);
        let mut new_chunks = (chunks..).map(chunk);
        let mut allowed = 0;
        let mut spent = 0;
        for changes in steps {
            let before = state.clone();
            for &(place, is_zeros) in &changes {
                state[place % chunks] = if is_zeros { None } else { new_chunks.next().unwrap() };
            }
            spent += run.add(&before, &state) as usize;
            allowed += LAUNCH_BYTES + changes.len() * CHANGE_BYTES;
            prop_assert!(spent <= allowed);
        }
    }
}

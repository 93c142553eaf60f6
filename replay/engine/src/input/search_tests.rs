//! What a search takes, what it warns of, and what it leaves in peace.

use super::overlooked::WhyOverlooked::{self, *};
use super::search::find;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use zip::write::{SimpleFileOptions, ZipWriter};

const LAUNCH: &str = "launches/0-000001.json";

/// A folder to search, which holds the bundle `good`. A search goes by names, so files are empty.
struct Suite(tempfile::TempDir);

impl Suite {
    fn with(files: &[&str]) -> Suite {
        let suite = Suite(tempfile::tempdir().unwrap());
        for file in files.iter().chain(&["good/bundle.json"]) {
            let path = suite.0.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        suite
    }

    fn with_zip(name: &str, files: &[&str]) -> Suite {
        let suite = Suite::with(&[]);
        let mut zip = ZipWriter::new(fs::File::create(suite.0.path().join(name)).unwrap());
        for file in files {
            zip.start_file(file, SimpleFileOptions::DEFAULT).unwrap();
            zip.write_all(b"contents").unwrap();
        }
        zip.finish().unwrap();
        suite
    }

    /// Searches the named paths, and asserts what is taken besides `good`, and what is warned of.
    #[track_caller]
    fn assert_named(&self, named: &[&str], taken: &[&str], warned: &[(&str, WhyOverlooked)]) {
        let place = |name: &&str| self.0.path().join(name);
        let named: Vec<PathBuf> = named.iter().map(place).collect();
        let mut warnings = Vec::new();
        let mut found = find(&named, |it| warnings.push((it.path, it.reason))).unwrap();
        found.retain(|path| !path.ends_with(Path::new("good")));

        assert_eq!(found, taken.iter().map(place).collect::<Vec<_>>());
        let expected = warned.iter().map(|(name, reason)| (place(name), *reason));
        assert_eq!(warnings, expected.collect::<Vec<_>>());
    }

    #[track_caller]
    fn assert_search(&self, taken: &[&str], warned: &[(&str, WhyOverlooked)]) {
        self.assert_named(&[""], taken, warned);
    }
}

#[test]
fn unrelated_files_get_no_warning() {
    let files = [
        "src/k.cl",
        "launches/2020-01.json",
        "chunks/main.js",
        "data.csv.gz",
        ".venv/lib/x.py",
        ".git/annex/objects/x.zip",
        "._good.zip",
        "good/notes.txt",
        "good/pending/bundle.json",
    ];
    Suite::with(&files).assert_search(&[], &[]);
    Suite::with_zip("photos.zip", &["a.png"]).assert_search(&[], &[]);
    Suite::with_zip("weights.npz", &["a.npy"]).assert_search(&[], &[]);
}

#[test]
fn a_bundle_inside_another_input_is_taken() {
    Suite::with(&["good/more/inner/bundle.json"]).assert_search(&["good/more/inner"], &[]);
    let files = ["d/Enqueue_1/worksizes.txt", "d/Enqueue_1/small/bundle.json"];
    Suite::with(&files).assert_search(&["d", "d/Enqueue_1/small"], &[]);
}

#[test]
fn a_bundle_inside_a_named_one_gets_a_warning_unless_it_is_named_too() {
    let suite = Suite::with(&["good/inner/bundle.json"]);
    suite.assert_named(&["good"], &[], &[("good/inner", InNamedBundle)]);
    suite.assert_named(&["good", "good/inner"], &["good/inner"], &[]);
}

#[test]
fn a_bundle_may_lie_in_the_folders_that_another_has_its_files_in() {
    for folder in clreplay_format::names::CONTENT_FOLDERS {
        for inner in [format!("good/{folder}"), format!("good/{folder}/inner")] {
            let suite = Suite::with(&[&format!("{inner}/bundle.json")]);
            suite.assert_search(&[&inner], &[]);
            suite.assert_named(&["good"], &[], &[(&inner, InNamedBundle)]);
        }
    }
}

#[test]
fn a_bundles_own_file_is_no_input_whatever_its_ending() {
    Suite::with(&["good/programs/0123456789abcdef/1-table.zip"]).assert_search(&[], &[]);
}

#[test]
fn any_file_that_only_a_bundle_has_shows_a_damaged_one() {
    let chunk = format!("chunks/ab/{}.zst", "ab".repeat(32));
    for file in [LAUNCH, "programs/0123456789abcdef/source.cl", &chunk] {
        let file = format!("b/{file}");
        Suite::with(&[&file]).assert_search(&["b"], &[]);
        Suite::with_zip("b.zip", &[&file]).assert_search(&["b.zip"], &[]);
    }
    Suite::with_zip("b.zip", &["spool/control"]).assert_search(&["b.zip"], &[]);
}

#[test]
fn a_zip_is_taken_whatever_the_case_of_its_ending_and_also_if_it_is_broken() {
    Suite::with_zip("B.ZIP", &["bundle.json"]).assert_search(&["B.ZIP"], &[]);
    Suite::with(&["empty.zip"]).assert_search(&["empty.zip"], &[]);
}

#[test]
fn a_zip_of_a_bundle_with_another_ending_gets_a_warning_unless_it_is_named() {
    let suite = Suite::with_zip("b.bin", &["bundle.json"]);
    suite.assert_search(&[], &[("b.bin", MisnamedZip)]);
    suite.assert_named(&["", "b.bin"], &["b.bin"], &[]);
}

#[test]
fn an_archive_of_another_kind_gets_a_warning() {
    for name in ["b.tar.gz", "B.TGZ", "b.7z", "good/b.tar"] {
        Suite::with(&[name]).assert_search(&[], &[(name, OtherArchive)]);
    }
    let beside_captures = Suite::with(&["d/Enqueue_1/worksizes.txt", "d/more.tar"]);
    beside_captures.assert_search(&["d"], &[("d/more.tar", OtherArchive)]);
}

#[test]
fn a_zip_that_holds_what_is_not_read_there_gets_a_warning() {
    let warned = [("a.zip", NestedInZip)];
    for inner in ["b.zip", "deep/b.tar.xz", "Enqueue_1/worksizes.txt"] {
        Suite::with_zip("a.zip", &[inner]).assert_search(&[], &warned);
    }
    for inner in ["b.zip", "inner/bundle.json", &format!("inner/{LAUNCH}")] {
        let suite = Suite::with_zip("a.zip", &["bundle.json", inner]);
        suite.assert_search(&["a.zip"], &warned);
        suite.assert_named(&["a.zip"], &["a.zip"], &warned);
    }
}

#[test]
fn a_pending_revision_in_a_zip_is_no_second_bundle() {
    let files = ["b/bundle.json", "b/pending/bundle.json"];
    Suite::with_zip("b.zip", &files).assert_search(&["b.zip"], &[]);
}

#[test]
fn a_hidden_place_gets_one_warning_for_all_its_bundles() {
    let suite = Suite::with(&[".old/a/bundle.json", ".old/b/bundle.json"]);
    suite.assert_search(&[], &[(".old/a", Hidden)]);
    suite.assert_named(&["", ".old"], &[".old/a", ".old/b"], &[]);
    Suite::with_zip(".b.zip", &["bundle.json"]).assert_search(&[], &[(".b.zip", Hidden)]);
}

#[test]
fn a_bundle_that_a_capture_has_replaced_gets_a_warning() {
    let suite = Suite::with(&["good/replaced-1/bundle.json", "replaced-2/bundle.json"]);
    suite.assert_search(&["replaced-2"], &[("good/replaced-1", SetAside)]);
}

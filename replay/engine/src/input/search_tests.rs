//! What a search takes, what it warns of, and what it leaves in peace.

use super::overlooked::WhyOverlooked::{self, *};
use super::search::find;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use zip::write::{SimpleFileOptions, ZipWriter};

const LAUNCH: &str = "launches/0-000001.json";
/// The first bytes of a zip, and of a file that `xz` wrote.
const ZIP_START: &[u8] = b"PK\x03\x04\x14\0";
const XZ_START: &[u8] = b"\xfd7zXZ\0\0\x04";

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

    fn with_contents(name: &str, contents: &[u8]) -> Suite {
        let suite = Suite::with(&[]);
        fs::write(suite.0.path().join(name), contents).unwrap();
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
        "printer/spool/settings",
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

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn an_archive_gets_a_warning_whatever_its_name_and_however_it_is_compressed() {
    let tar = [&[b'a'; 257][..], b"ustar"].concat();
    for (name, contents) in [
        ("b.gz", gzip(ZIP_START)),
        ("b.csv.gz", gzip(&tar)),
        ("b.gz.gz", gzip(&gzip(ZIP_START))),
        ("b.zst", zstd::encode_all(ZIP_START, 0).unwrap()),
        ("b-1.2.xz", XZ_START.into()),
        ("artifact", tar),
        ("b.zip.gpg", b"secret".into()),
    ] {
        Suite::with_contents(name, &contents).assert_search(&[], &[(name, OtherArchive)]);
    }
}

#[test]
fn other_compressed_files_and_an_archives_checksum_get_no_warning() {
    Suite::with_contents("log.gz", &gzip(b"text")).assert_search(&[], &[]);
    Suite::with_contents("data.csv.xz", XZ_START).assert_search(&[], &[]);
    Suite::with(&["b.zip", "b.zip.sha256"]).assert_search(&["b.zip"], &[]);
}

#[test]
fn a_zip_with_another_ending_gets_a_warning_if_it_is_cut_short_or_holds_archives() {
    let cut_short = Suite::with_contents("b.part", ZIP_START);
    cut_short.assert_search(&[], &[("b.part", MisnamedZip)]);
    Suite::with_zip("a.bin", &["b.zip"]).assert_search(&[], &[("a.bin", NestedInZip)]);
}

#[test]
fn what_is_left_of_a_spool_shows_a_damaged_bundle() {
    for file in ["b/spool/process-0", "b/spool/volume-0-0/journal"] {
        Suite::with(&[file]).assert_search(&["b"], &[]);
        Suite::with_zip("b.zip", &[file]).assert_search(&["b.zip"], &[]);
    }
}

#[test]
fn a_zip_that_holds_what_is_not_read_there_gets_a_warning() {
    let warned = [("a.zip", NestedInZip)];
    for inner in ["b.zip", "b.gz", "deep/b.tar.xz", "Enqueue_1/worksizes.txt"] {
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

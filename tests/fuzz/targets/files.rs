//! Lets a target fuzz a parser that reads a folder, although an input is one string of bytes.
//!
//! The input's first byte picks a file of a valid sample, and the rest takes that file's place.

use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use walkdir::WalkDir;

/// A temporary folder of valid files.
pub struct SampleFiles {
    folder: TempDir,
    /// They are sorted by name, so that an input means the same in every run.
    files: Vec<SampleFile>,
}

struct SampleFile {
    path: PathBuf,
    original: Vec<u8>,
}

impl SampleFiles {
    /// Makes the folder, and has `fill` write the files.
    pub fn new(fill: fn(&Path)) -> SampleFiles {
        let folder = tempfile::tempdir().unwrap();
        fill(folder.path());
        let mut files = Vec::new();
        for entry in WalkDir::new(folder.path()).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            if path.is_file() {
                let original = fs::read(&path).unwrap();
                files.push(SampleFile { path, original });
            }
        }
        SampleFiles { folder, files }
    }

    /// Returns the folder.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Returns, for each file, the input that replaces it with itself.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let seed = |(index, file): (usize, &SampleFile)| {
            let pick = u8::try_from(index).expect("one byte can pick any file");
            [&[pick], &file.original[..]].concat()
        };
        self.files.iter().enumerate().map(seed).collect()
    }

    /// Replaces a file as the input says, calls `check` with its path inside the folder, and puts
    /// the original back.
    pub fn with_one_replaced(&self, input: &[u8], check: impl FnOnce(&Path)) {
        let Some((&pick, contents)) = input.split_first() else {
            return;
        };
        let file = &self.files[usize::from(pick) % self.files.len()];
        replace(&file.path, contents);
        check(file.path.strip_prefix(self.folder()).unwrap());
        replace(&file.path, &file.original);
    }
}

/// Gives a file new contents. Some file systems wait for the disk if a file is truncated instead.
fn replace(path: &Path, contents: &[u8]) {
    fs::remove_file(path).unwrap();
    fs::write(path, contents).unwrap();
}

//! What a checkout holds in place of a large file that has not been fetched.
//!
//! To a reader it looks like damage, but one command mends it, so errors name it as what it is.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// How a pointer of Git LFS starts.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
/// Where git-annex keeps contents. A locked file is a link to there, and an unlocked one that lacks
/// its contents starts with this.
const ANNEX_OBJECTS: &str = "/annex/objects/";

/// A stand-in for a file's contents. It displays as what it is, and what to do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Placeholder {
    /// A pointer of Git LFS.
    #[error("it is a Git LFS pointer, in place of the file; run `git lfs pull`")]
    LfsPointer,
    /// An unlocked file of git-annex.
    #[error("it is a git-annex pointer, in place of the file; run `git annex get`")]
    AnnexPointer,
    /// A locked file of git-annex.
    #[error(
        "it is a git-annex link, in place of the file; run `git annex get` and `git annex unlock`"
    )]
    AnnexLink,
}

impl Placeholder {
    /// Returns the placeholder that a file is, if it starts with these bytes.
    pub fn of_contents(start: &[u8]) -> Option<Placeholder> {
        if start.starts_with(LFS_POINTER) {
            return Some(Placeholder::LfsPointer);
        }
        let is_annexed = start.starts_with(ANNEX_OBJECTS.as_bytes());
        is_annexed.then_some(Placeholder::AnnexPointer)
    }

    /// Returns the placeholder that the regular file at `path` is, if it is one.
    pub fn of_file(path: &Path) -> Option<Placeholder> {
        let longest = LFS_POINTER.len().max(ANNEX_OBJECTS.len());
        let mut start = Vec::new();
        let file = File::open(path).ok()?;
        file.take(longest as u64).read_to_end(&mut start).ok()?;
        Placeholder::of_contents(&start)
    }

    /// Returns the placeholder that `path` is, if it is a link that stands for one.
    pub fn of_link(path: &Path) -> Option<Placeholder> {
        let target = path.read_link().ok()?;
        let is_annexed = target.to_string_lossy().contains(ANNEX_OBJECTS);
        is_annexed.then_some(Placeholder::AnnexLink)
    }
}

//! Telling from a file's first bytes, or from its name, that it may be a bundle in a form that is
//! not read.

use flate2::read::GzDecoder;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The endings of archives that cannot be read. They count even where the file is a placeholder.
const UNREAD_ENDINGS: [&str; 18] = [
    ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz", ".tbz2", ".tar.xz", ".txz", ".tar.zst", ".tzst",
    ".tar.lz4", ".7z", ".7z.001", ".rar", ".zip.001", ".zip.gz", ".zip.xz", ".zip.zst",
];
/// The endings of single files that have been compressed.
const COMPRESSED_ENDINGS: [&str; 8] = [".gz", ".bz2", ".xz", ".zst", ".lz4", ".lz", ".lzma", ".br"];

/// How many of a file's bytes are enough to find any of the [`SIGNATURES`].
const START_BYTES: u64 = 512;
/// For each way of packing, where its signature lies in a file, and what it is.
const SIGNATURES: [(Packing, usize, &[u8]); 12] = [
    (Packing::Zip, 0, b"PK\x03\x04"),
    (Packing::OtherArchive, 257, b"ustar"),
    (Packing::OtherArchive, 0, b"7z\xbc\xaf\x27\x1c"),
    (Packing::OtherArchive, 0, b"Rar!\x1a\x07"),
    (Packing::OtherArchive, 0, b"hsqs"),  // SquashFS
    (Packing::OtherArchive, 0, b"07070"), // cpio
    (Packing::Gzip, 0, b"\x1f\x8b\x08"),
    (Packing::Zstd, 0, b"\x28\xb5\x2f\xfd"),
    (Packing::OtherCompression, 0, b"\xfd7zXZ\0"),
    (Packing::OtherCompression, 4, b"1AY&SY"), // bzip2
    (Packing::OtherCompression, 0, b"\x04\x22\x4d\x18"), // LZ4
    (Packing::OtherCompression, 0, b"LZIP"),
];

/// A way in which files are packed into one.
#[derive(Clone, Copy, PartialEq)]
enum Packing {
    Zip,
    OtherArchive,
    Gzip,
    Zstd,
    OtherCompression,
}

impl Packing {
    fn of(bytes: impl Read) -> Option<Packing> {
        let mut start = Vec::new();
        // What comes before a damaged part still tells.
        let _ = bytes.take(START_BYTES).read_to_end(&mut start);
        let has = |offset, signature| {
            start
                .get(offset..)
                .is_some_and(|it: &[u8]| it.starts_with(signature))
        };
        let found = SIGNATURES.iter().find(|it| has(it.1, it.2));
        found.map(|&(packing, ..)| packing)
    }

    fn of_file(path: &Path) -> Option<Packing> {
        // Reading from a pipe or a device would block, or take someone else's bytes.
        if !path.is_file() {
            return None;
        }
        Packing::of(File::open(path).ok()?)
    }
}

/// Returns whether `path` is a regular file that starts as a zip does.
pub fn starts_as_zip(path: &Path) -> bool {
    Packing::of_file(path) == Some(Packing::Zip)
}

/// Returns whether a file is named as a zip is, in any case.
pub(super) fn has_zip_name(path: &Path) -> bool {
    has_ending(path, &[".zip"])
}

/// Returns whether a file is an archive of another kind than zip, or a compressed archive, or
/// stands in for an archive.
pub(super) fn is_unread_archive(path: &Path) -> bool {
    if has_ending(path, &UNREAD_ENDINGS) {
        return true;
    }
    match Packing::of_file(path) {
        Some(Packing::Zip) => false,
        Some(Packing::OtherArchive) => true,
        Some(Packing::Gzip) => is_packed(File::open(path).map(GzDecoder::new).ok()),
        Some(Packing::Zstd) => is_packed(File::open(path).and_then(zstd::Decoder::new).ok()),
        Some(Packing::OtherCompression) => !tells_its_contents(path),
        None => replaces_archive(path),
    }
}

/// Returns the same for a file of which only the name is known.
pub(super) fn has_unread_name(path: &Path) -> bool {
    has_ending(path, &UNREAD_ENDINGS)
        || has_ending(path, &COMPRESSED_ENDINGS) && !tells_its_contents(path)
}

fn is_packed(decompressed: Option<impl Read>) -> bool {
    decompressed.and_then(Packing::of).is_some()
}

/// Returns whether a compressed file is named for contents that are no archive, as `data.csv.xz` is.
/// Neither `bug.xz` nor `bug-1.2.xz` is.
fn tells_its_contents(path: &Path) -> bool {
    let inner = path.with_extension("");
    let ending = inner.extension().unwrap_or_default().as_encoded_bytes();
    let is_word = ending.first().is_some_and(u8::is_ascii_alphabetic);
    is_word && !has_archives_name(&inner)
}

/// Returns whether a file is named after an archive that is not there, as `bug.zip.gpg` and
/// `bug.zip.dvc` may be.
fn replaces_archive(path: &Path) -> bool {
    let archive = path.with_extension("");
    has_archives_name(&archive) && !archive.exists()
}

fn has_archives_name(path: &Path) -> bool {
    has_zip_name(path) || has_ending(path, &UNREAD_ENDINGS)
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

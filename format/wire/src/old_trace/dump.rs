//! The names of the files in a dump, which are also those that are injected.

use clreplay_format::memory::ChunkId;
use std::path::{Path, PathBuf};

pub const SOURCE: &str = "source.cl";
pub const MODULE: &str = "module.spv";
/// Its disassembly, which is not injected.
pub const MODULE_TEXT: &str = "module.spvasm";
/// What the application gave to `clCreateProgramWithBinary`.
pub const INPUT_BINARY: &str = "input.bin";
pub const OPTIONS: &str = "options.txt";
pub const BUILD_LOG: &str = "build.log";
pub const KERNELS: &str = "kernels.txt";
/// Followed by the device's place in the program, and `.bin`.
pub const DEVICE_BINARY: &str = "device-";

/// Named after what the application gave, so that it is the same in every run, whatever is injected.
pub fn program_folder(contents: &[u8]) -> String {
    format!("program-{}", &ChunkId::fast(contents).to_string()[..12])
}

pub fn build_folder(options: &[u8]) -> String {
    format!("build-{}", &ChunkId::fast(options).to_string()[..8])
}

/// What tells whether a dumped file has been edited. It names the folder as well, since to copy one launch's files
/// to another is to edit it.
pub fn receipt(file: &Path, contents: &[u8]) -> String {
    let folder = file.parent().and_then(Path::file_name).unwrap_or_default();
    format!("{} {}\n", ChunkId::fast(contents), folder.display())
}

pub fn receipt_path(file: &Path) -> PathBuf {
    file.with_file_name(format!(
        ".{}.hash",
        file.file_name().unwrap_or_default().display()
    ))
}

/// Whether a file with these contents is as it was dumped.
pub fn is_unedited(file: &Path, contents: &[u8]) -> bool {
    std::fs::read_to_string(receipt_path(file)).is_ok_and(|found| found == receipt(file, contents))
}

/// Text as an editor saved it, without a byte-order mark, and in UTF-8 if it was in UTF-16.
pub fn edited_text(bytes: &[u8]) -> Vec<u8> {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &rest
                .as_chunks()
                .0
                .iter()
                .map(|pair| unit(*pair))
                .collect::<Vec<_>>(),
        )
        .into_bytes()
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => rest.to_vec(),
    }
}

/// Build options from a file, in which lines may stand for spaces.
pub fn edited_options(bytes: &[u8]) -> Vec<u8> {
    let text = edited_text(bytes);
    let lines = text
        .split(|byte| b"\r\n\0".contains(byte))
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join(&b' ')
}

/// A short name that is valid on every system.
pub fn file_name(text: &str) -> String {
    text.chars()
        .take(48)
        .map(|c| {
            if c.is_ascii_alphanumeric() || c == '-' {
                c
            } else {
                '_'
            }
        })
        .collect()
}

/// The folder for a launch's memory, as `clreplay run --dump` names it too.
pub fn launch_folder(process: u32, number: u64, kernel: &str) -> String {
    let process = if process > 0 {
        format!("p{process}-")
    } else {
        String::new()
    };
    format!("{process}{number}-{}", file_name(kernel))
}

pub fn argument_file(index: u64) -> String {
    format!("arg{index}.bin")
}

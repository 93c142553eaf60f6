//! The layout of a dump, which is also that of the folder to inject from.
//!
//! ```text
//! program-HASH/source.cl, module.spv or input.bin
//! program-HASH/build-HASH/options.txt, build.log, kernels.txt, device-N.bin
//! LAUNCH-KERNEL/argN.bin
//! ```
//!
//! Only files that a person has edited are injected. A program's folders are named after what the
//! application gave, so an edited file is one that differs from that. Memory may differ from run
//! to run, so each file of it has a hidden *receipt* beside it, which says what was dumped.

use clreplay_format::memory::ChunkId;
use clreplay_format::text;
use std::fs;
use std::path::{Path, PathBuf};

/// What the application gave to `clCreateProgramWithSource`.
pub const SOURCE: &str = "source.cl";
/// What the application gave to `clCreateProgramWithIL`.
pub const MODULE: &str = "module.spv";
/// The disassembly of [`MODULE`]. It has a receipt, and is never injected.
pub const MODULE_TEXT: &str = "module.spvasm";
/// What the application gave to `clCreateProgramWithBinary`.
pub const INPUT_BINARY: &str = "input.bin";
/// The options of a build, a compilation or a link.
pub const OPTIONS: &str = "options.txt";
/// The compiler's log for each device.
pub const BUILD_LOG: &str = "build.log";
/// Each kernel's work-group and memory figures.
pub const KERNELS: &str = "kernels.txt";

const DEVICE_BINARY_PREFIX: &str = "device-";
const ARGUMENT_PREFIX: &str = "arg";
const BINARY_SUFFIX: &str = ".bin";

const PROGRAM_HASH_DIGITS: usize = 12;
const BUILD_HASH_DIGITS: usize = 8;
/// How many characters of a name [`file_name`] keeps.
const MAX_NAME_CHARS: usize = 48;

/// Names a program's folder after what the application gave, so that the name is the same in
/// every run, whatever is injected.
pub fn program_folder(contents: &[u8]) -> String {
    let hash = ChunkId::fast(contents).to_string();
    format!("program-{}", &hash[..PROGRAM_HASH_DIGITS])
}

/// Names the folder of a build, inside its program's, after the application's options.
pub fn build_folder(options: &[u8]) -> String {
    let hash = ChunkId::fast(options).to_string();
    format!("build-{}", &hash[..BUILD_HASH_DIGITS])
}

/// Names the folder for a launch's memory. `clreplay run --dump` uses the same name.
pub fn launch_folder(process: u32, number: u64, kernel: &str) -> String {
    let kernel = file_name(kernel);
    match process {
        0 => format!("{number}-{kernel}"),
        _ => format!("p{process}-{number}-{kernel}"),
    }
}

/// Names the file with the memory of a launch's argument.
pub fn argument_file(index: u64) -> String {
    format!("{ARGUMENT_PREFIX}{index}{BINARY_SUFFIX}")
}

/// Names the file with the driver's binary for the device at this index in its program.
pub fn device_binary_file(index: usize) -> String {
    format!("{DEVICE_BINARY_PREFIX}{index}{BINARY_SUFFIX}")
}

/// Returns whether a name has the form that [`device_binary_file`] gives.
pub fn is_device_binary(name: &str) -> bool {
    name.starts_with(DEVICE_BINARY_PREFIX) && name.ends_with(BINARY_SUFFIX)
}

/// Returns whether a file of this name is injected when it has been edited.
pub fn is_injectable(name: &str) -> bool {
    let is_argument = name.starts_with(ARGUMENT_PREFIX) && name.ends_with(BINARY_SUFFIX);
    is_argument || [SOURCE, MODULE, INPUT_BINARY, OPTIONS].contains(&name)
}

/// Turns any text into a short file name that is valid on every system.
pub fn file_name(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || c == '-';
    text.chars()
        .take(MAX_NAME_CHARS)
        .map(|c| if is_safe(c) { c } else { '_' })
        .collect()
}

/// Returns the receipt for a file with these contents.
///
/// It names the file's folder too, so that a file which is copied from one launch to another
/// counts as edited.
pub fn receipt(file: &Path, contents: &[u8]) -> String {
    let folder = file.parent().and_then(Path::file_name).unwrap_or_default();
    format!("{} {}\n", ChunkId::fast(contents), folder.display())
}

/// Returns where a file's receipt is kept.
pub fn receipt_path(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default();
    file.with_file_name(format!(".{}.hash", name.display()))
}

/// Returns whether a file with these contents is as its receipt says. Without one, it is not.
pub fn is_unedited(file: &Path, contents: &[u8]) -> bool {
    // Git may have changed the end of its line.
    let is_right = |found: String| found.trim_end() == receipt(file, contents).trim_end();
    fs::read_to_string(receipt_path(file)).is_ok_and(is_right)
}

/// Returns whether a file can be read, and is as its receipt says.
pub fn is_as_dumped(file: &Path) -> bool {
    fs::read(file).is_ok_and(|contents| is_unedited(file, &contents))
}

/// Returns what an editor saved, as a compiler needs it.
///
/// UTF-16 with a byte-order mark becomes UTF-8. Any other text only loses its mark, because the
/// bytes of a source's string literals must not change.
pub fn edited_text(bytes: &[u8]) -> Vec<u8> {
    let bytes = text::without_bom(bytes);
    if text::has_byte_order_mark(bytes) {
        text::decode(bytes).into_owned().into_bytes()
    } else {
        bytes.to_vec()
    }
}

/// Returns the build options in a file, in which the end of a line stands for a space.
pub fn edited_options(bytes: &[u8]) -> Vec<u8> {
    let text = edited_text(bytes);
    let lines: Vec<&[u8]> = text
        .split(|byte| matches!(byte, b'\r' | b'\n' | b'\0'))
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
        .collect();
    lines.join(&b' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_holds_whatever_ends_its_line() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(argument_file(0));
        let from_windows = receipt(&file, b"dumped").replace('\n', "\r\n");
        fs::write(receipt_path(&file), from_windows).unwrap();
        assert!(is_unedited(&file, b"dumped"));
        assert!(!is_unedited(&file, b"edited"));
    }
}

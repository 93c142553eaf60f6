// OLD
use std::path::{Path, PathBuf};

pub use crate::codec::{decode, encode};
pub const FOLDER: &str = "spool";
pub const CONTROL: &str = "control";
pub const SETTINGS: &str = "settings";
pub const JOURNAL: &str = "journal";
pub const WORDS_BYTES: usize = 128;
pub const VERSION: u64 = 2;

#[derive(Clone, Copy)]
pub enum Progress {
    Launches,
    Done,
}

pub fn process_file(spool: &Path, index: u32) -> PathBuf {
    spool.join(format!("process-{index}"))
}

pub fn trigger_file(spool: &Path, index: u64) -> PathBuf {
    spool.join(format!("trigger-{index}"))
}

pub fn volume_folder(spool: &Path, process: u32, index: u32) -> PathBuf {
    spool.join(format!("volume-{process}-{index}"))
}

pub fn data_file(volume: &Path, index: u64) -> PathBuf {
    volume.join(format!("data-{index}"))
}

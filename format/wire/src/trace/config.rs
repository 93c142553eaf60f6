//! What the library is asked to report and to patch. `docs/tracing.md` documents the flags.

use super::hazard::HazardKind;
use crate::settings::{InvalidSetting, Settings};
use bincode::{Decode, Encode};
use clreplay_format::enums;
use clreplay_format::select::Selection;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// What a trace does inside the application.
///
/// Every path must be absolute, since the application may change its working directory, and
/// valid UTF-8, since no other can be encoded.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Config {
    /// Describe every call.
    pub calls: bool,
    /// Describe the calls that fail.
    pub errors: bool,
    /// Report the log of every build, and not only of those that fail.
    pub build_logs: bool,
    /// Time each command on the device.
    pub device_times: bool,
    /// Time each work size of a kernel apart.
    pub by_size: bool,
    /// Report each object that is made, retained or released.
    pub leaks: bool,
    /// Look for mistakes in the order of commands and in the use of memory.
    pub hazards: bool,
    /// The kinds of hazard that are suppressed for every kernel.
    pub ignored_hazards: Vec<HazardKind>,
    /// The folder to write each program and its builds to.
    pub dump_programs: Option<PathBuf>,
    /// The launches whose memory is written to a folder.
    pub dump_buffers: Option<BufferDump>,
    /// The folder of a dump whose edited files replace what the application gives.
    pub inject: Option<PathBuf>,
    /// Options to append to each build and compilation.
    pub build_options: Option<String>,
    /// Options to append to each link.
    pub link_options: Option<String>,
    /// Wait for each command before its call returns.
    pub finish_each: bool,
    /// Flush the queue after each command.
    pub flush_each: bool,
    /// Make every host queue run its commands in order.
    pub in_order: bool,
    /// Let the driver choose each local size.
    pub null_local_size: bool,
    /// Fill each new buffer with zeros.
    pub zero_buffers: bool,
    /// Refuse every program binary.
    pub reject_binaries: bool,
    /// The queries that we answer in the driver's place. Of two for one query, the later counts.
    pub overrides: Vec<Override>,
    /// A capture in the same run takes only launches with these enqueue numbers.
    pub capture_enqueues: Option<RangeInclusive<u64>>,
}

impl Config {
    /// Returns whether a hazard of this kind may be reported.
    pub fn looks_for(&self, kind: HazardKind) -> bool {
        self.hazards && !self.ignored_hazards.contains(&kind)
    }

    /// Returns whether the memory of some launch may be dumped or injected.
    #[inline]
    pub fn touches_memory(&self) -> bool {
        self.inject.is_some() || self.dump_buffers.is_some()
    }

    /// Returns whether some program may be dumped or injected.
    pub fn touches_programs(&self) -> bool {
        self.inject.is_some() || self.dump_programs.is_some()
    }
}

/// A request to write the memory arguments of some launches to a folder.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct BufferDump {
    /// The folder, which gets a folder for each launch.
    pub folder: PathBuf,
    /// Only launches with these enqueue numbers are shown to the selection.
    pub enqueues: Option<RangeInclusive<u64>>,
    /// The selection, in the form in which a capture gets it.
    selection: String,
}

impl BufferDump {
    /// Asks for the selected launches among those with the given enqueue numbers.
    pub fn new(
        folder: PathBuf,
        selection: &Selection,
        enqueues: Option<RangeInclusive<u64>>,
    ) -> BufferDump {
        let settings = Settings {
            selection: selection.clone(),
            ..Settings::default()
        };
        BufferDump {
            folder,
            enqueues,
            selection: settings.to_lines(),
        }
    }

    /// Returns the selection that was given to [`BufferDump::new`].
    pub fn selection(&self) -> Result<Selection, InvalidSetting> {
        Ok(Settings::from_lines(&self.selection)?.selection)
    }
}

/// A query of platforms or devices, and what it is to answer.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Override {
    /// The query's `cl_platform_info` or `cl_device_info`.
    pub query: u32,
    /// What the application is told.
    pub answer: Answer,
}

impl Override {
    /// Returns the query's name in the Khronos headers.
    pub fn name(&self) -> &'static str {
        enums::name(self.query.into()).unwrap_or_default()
    }

    /// Returns whether it is a query of a platform, and not of a device.
    pub fn is_of_platform(&self) -> bool {
        self.name().starts_with("CL_PLATFORM_")
    }
}

/// The answer to a query.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Answer {
    /// A string, without its terminator.
    Text(String),
    /// Integers, each of which is written as wide as the driver's own.
    Numbers(Vec<u64>),
}

//! The limits of a bundle. They lie far above what applications use.

pub const JSON_BYTES: u64 = 64 << 20;
/// All the files of one program together.
pub const PROGRAM_BYTES: u64 = 512 << 20;
pub const PROGRAM_FILES: usize = 20_000;
pub const LAUNCHES: u64 = 5_000_000;
pub const ALLOCATION_BYTES: u64 = 256 << 30;
pub const OPTIONS_BYTES: usize = 4 << 20;
/// Replay keeps every folder on the way to a path, so these three bound its memory together.
pub const PATH_BYTES: usize = 4096;
pub const PATH_PARTS: usize = 128;
pub const ALL_PATHS_BYTES: usize = 2 << 20;
pub const ALLOCATIONS: usize = 100_000;
pub const ARGUMENTS: usize = 4096;
pub const VALUE_BYTES: usize = 1 << 20;
pub const NAME_BYTES: usize = 1 << 16;
/// For images that are read row by row; those in a buffer have no such limit.
pub const ROW_BYTES: u64 = 16 << 20;

//! The limits of a bundle. They lie far above what applications use, and keep a damaged bundle
//! from taking all of a machine's time or memory.

/// The most bytes in one JSON file, or in the rules.
pub const JSON_BYTES: u64 = 64 << 20;
/// The most launches in one bundle.
pub const LAUNCHES: u64 = 5_000_000;

/// The most bytes in all the files of one program.
pub const PROGRAM_BYTES: u64 = 512 << 20;
/// The most files in one program.
pub const PROGRAM_FILES: usize = 20_000;
/// The most bytes in the options of one build.
pub const OPTIONS_BYTES: usize = 4 << 20;

// A replay keeps every folder on the way to a path, so these three bound its memory together.
/// The most bytes in one path.
pub const PATH_BYTES: usize = 4096;
/// The most names in one path.
pub const PATH_PARTS: usize = 128;
/// The most bytes in all the paths of one program.
pub const ALL_PATHS_BYTES: usize = 2 << 20;

/// The most bytes in a kernel's name.
pub const NAME_BYTES: usize = 1 << 16;
/// The most arguments of one launch.
pub const ARGUMENTS: usize = 4096;
/// The most bytes in an argument that is passed by value.
pub const VALUE_BYTES: usize = 1 << 20;
/// The most allocations that one launch can reach.
pub const ALLOCATIONS: usize = 100_000;
/// The most bytes in one allocation.
pub const ALLOCATION_BYTES: u64 = 256 << 30;
/// The most bytes in one pixel.
pub const PIXEL_BYTES: u64 = 64;
/// The most bytes in a row of an image, which is always transferred whole. An image that lies in a
/// buffer has no such limit.
pub const ROW_BYTES: u64 = 16 << 20;
/// The largest alignment of memory or of a type.
pub const ALIGNMENT_BYTES: u64 = 1 << 30;
/// The most bytes in the file that describes a device.
pub const CAPABILITIES_BYTES: u64 = 1 << 20;

/// The most patches that lie between a chunk and one that is stored whole.
pub const PATCHES: usize = 256;
/// The most bytes in those patches together, before compression.
pub const PATCHES_BYTES: usize = 2 << 20;
/// The most bytes in a page of a list of chunks.
pub const PAGE_BYTES: u64 = 4 << 10;
/// The most pages that lie between a launch's file and the name of a chunk.
pub const PAGE_DEPTH: usize = 4;
/// The most chunks that the pages and changes of one launch stand for: 4 TiB, before and after.
pub const INDIRECT_CHUNKS: usize = 8 << 20;
/// The most pages and other shared files that one launch leads to, each as often as it is named.
pub const SHARED_FILES: usize = 500_000;

/// The most commands between two launches.
#[doc(hidden)]
pub const COMMANDS: usize = 100_000;
/// The most bytes in the pattern of a fill, which are those of OpenCL's largest vector.
#[doc(hidden)]
pub const PATTERN_BYTES: usize = 128;
/// The most further references of one launch.
#[doc(hidden)]
pub const REFERENCES: usize = 64;
/// The most bytes in the file of a program's types.
#[doc(hidden)]
pub const TYPES_BYTES: u64 = 16 << 20;
/// The most types of one program.
#[doc(hidden)]
pub const TYPES: usize = 100_000;
/// The most types that lie within each other.
#[doc(hidden)]
pub const TYPE_DEPTH: usize = 128;
/// The most fields in one type, with those of the structs in it. An array's count once.
#[doc(hidden)]
pub const TYPE_LEAVES: u64 = 16 << 10;

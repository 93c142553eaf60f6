//! The names of the files and folders at the top of a bundle.

/// The format's number, and the index of launches.
pub const MANIFEST: &str = "bundle.json";
/// Tolerances and expected failures: the one file that people edit.
pub const RULES: &str = "clreplay.toml";
/// Keeps git from changing line endings.
pub const GIT_ATTRIBUTES: &str = ".gitattributes";
/// The folder with a JSON file for each launch.
pub const LAUNCHES: &str = "launches";
/// The folder with a JSON file for each build that was saved without a launch.
pub const BUILDS: &str = "builds";
/// The folder with a JSON file for the capabilities of each device.
pub const DEVICES: &str = "devices";
/// The folder with a JSON file for the types of each program.
pub const TYPES: &str = "types";
/// The folder with a folder for each program.
pub const PROGRAMS: &str = "programs";
/// The folder with a JSON file for each page of a long list of chunks.
pub const HASHES: &str = "hashes";
/// The folder with a compressed file for each chunk of memory.
pub const CHUNKS: &str = "chunks";
/// The folder whose files stand in for those of the same name outside it, so that many can change
/// in one step.
pub const PENDING: &str = "pending";
/// The folder that holds a capture's raw records until they are sealed.
pub const SPOOL: &str = "spool";
/// The file in [`SPOOL`] that shows it to be a spool.
pub const SPOOL_CONTROL: &str = "control";
/// The file whose lock gives one process the right to capture into the folder, or to finish a
/// capture there. It is gone once the capture has ended.
pub const CLAIM: &str = "capture.lock";

/// The folder in which `capture --force` keeps the bundle that it replaces. While that is being
/// moved or deleted, the name has an extension.
pub const REPLACING: &str = "replacing";
/// What that folder's name starts with once it is kept for the user. A number follows.
pub const REPLACED_PREFIX: &str = "replaced-";

/// The folders that hold what the manifest leads to.
pub const CONTENT_FOLDERS: [&str; 7] = [LAUNCHES, BUILDS, DEVICES, TYPES, PROGRAMS, HASHES, CHUNKS];

/// All that a capture writes at the top. Anything else, such as the rules, is the user's, and so are
/// files of other names than a writer's in the [`CONTENT_FOLDERS`].
pub const RECORDED: [&str; 11] = [
    MANIFEST,
    GIT_ATTRIBUTES,
    LAUNCHES,
    BUILDS,
    DEVICES,
    TYPES,
    PROGRAMS,
    HASHES,
    CHUNKS,
    SPOOL,
    PENDING,
];

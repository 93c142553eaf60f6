//! Finds today's version of a recorded source and its headers, for `--source`.
//!
//! OpenCL hands a driver text without a file name, so the main file is known by the kernel that it
//! defines, unless the user names it. A header is known by the end of its path, since the project
//! may have moved.
//!
//! The danger is a pass that has tested yesterday's code. So where two files could be meant, that
//! is an error: the one that is nearer to the recording is often a stale copy. And each recorded
//! text that is built gets a [`SourceNote`](super::SourceNote), which withholds the pass if there
//! is a sign of an edit that was not built.
//!
//! | module | job |
//! |---|---|
//! | `search` | replaces the texts of one part of a program |
//! | `main_file` | finds the file that holds a main text |
//! | `headers` | decides what each `#include` finds |
//! | `lookup` | finds a header by its path, in the folder and above it |
//! | `copies` | tells a file from what may be a stale copy of another |
//! | `generated` | tells a generated header from a deleted one |
//! | `leftovers` | looks for edits to the recorded texts that no file has replaced |
//! | `joined` | looks for edits to the files that the application joins to the main file |
//! | `files`, `listing` | the user's files, and the list of them |
//! | `likeness` | compares texts |
//! | `kernel`, `cache` | let the kernels of a program share one search |

mod cache;
mod copies;
mod files;
mod generated;
mod headers;
mod joined;
mod kernel;
mod leftovers;
mod likeness;
mod listing;
mod lookup;
mod main_file;
mod search;

pub(crate) use cache::ProjectCache;
pub(super) use search::ProjectSearch;

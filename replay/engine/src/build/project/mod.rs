//! Finds today's version of a recorded source and its headers in a project's folder.
//!
//! OpenCL hands a driver text without a file name, so the main file is known by the kernel that it
//! defines. A header is known by the end of its path, since the project may have moved. Where two
//! files could be meant, that is an error: choosing the one that is nearer to the recording would
//! favour a stale copy, and pass without testing today's code.

mod files;
mod headers;
mod main_file;
mod search;

pub(crate) use files::ProjectCache;
pub(super) use search::ProjectSearch;

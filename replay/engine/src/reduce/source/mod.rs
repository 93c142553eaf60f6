//! A program's source as pieces that can be dropped: its files, and the items at the top of each.
//!
//! Nothing here needs to understand C exactly. A wrong cut gives a case that fails its trial.

mod files;
mod item;
mod split;

pub(super) use files::{File, drop_unreached_headers, files, with_files};
pub(super) use item::{Item, join, reachable_names};
pub(super) use split::split;

//! The stored form of a command between launches.

use super::contents;
use super::page::StoredContents;
use super::shared::{Loader, SharedFiles};
use crate::bundle::error::Result;
use crate::commands::{Change, Command, Extent};
use crate::memory::Contents;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredCommand {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    call: Option<String>,
    target: Extent,
    change: StoredChange,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unordered: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum StoredChange {
    Create {},
    Write {
        data: Option<StoredContents>,
    },
    Map {
        data: Option<StoredContents>,
    },
    Fill {
        #[serde(with = "hex")]
        pattern: Vec<u8>,
    },
    Copy {
        source: Extent,
    },
    Unexplained {
        data: Option<StoredContents>,
    },
    Read {},
}

impl StoredCommand {
    pub fn of(command: &Command, shared: &mut SharedFiles) -> StoredCommand {
        let mut store = |data: &Option<Contents>| {
            let data = data.as_ref()?;
            Some(contents::store(data, None, shared))
        };
        let change = match &command.change {
            Change::Create => StoredChange::Create {},
            Change::Write { data } => StoredChange::Write { data: store(data) },
            Change::Map { data } => StoredChange::Map { data: store(data) },
            Change::Fill { pattern } => StoredChange::Fill {
                pattern: pattern.clone(),
            },
            Change::Copy { source } => StoredChange::Copy {
                source: source.clone(),
            },
            Change::Unexplained { data } => StoredChange::Unexplained { data: store(data) },
            Change::Read => StoredChange::Read {},
        };
        StoredCommand {
            call: command.call.clone(),
            target: command.target.clone(),
            change,
            unordered: command.is_unordered,
        }
    }

    pub fn load(self, loader: &mut Loader) -> Result<Command> {
        let size = self.target.bytes();
        let mut load = |data: Option<StoredContents>| {
            let loaded = data.map(|data| contents::load(data, None, size, loader));
            loaded.transpose()
        };
        let change = match self.change {
            StoredChange::Create {} => Change::Create,
            StoredChange::Write { data } => Change::Write { data: load(data)? },
            StoredChange::Map { data } => Change::Map { data: load(data)? },
            StoredChange::Fill { pattern } => Change::Fill { pattern },
            StoredChange::Copy { source } => Change::Copy { source },
            StoredChange::Unexplained { data } => Change::Unexplained { data: load(data)? },
            StoredChange::Read {} => Change::Read,
        };
        Ok(Command {
            call: self.call,
            target: self.target,
            change,
            is_unordered: self.unordered,
        })
    }
}

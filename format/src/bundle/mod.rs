//! Sealed bundles, as `docs/format.md` specifies them.

mod chunks;
mod error;
mod layout;
mod manifest;
mod open;
mod predecessors;
mod programs;
mod reader;
mod store;
mod writer;

pub use error::{Error, Result};
pub use manifest::{Entry, FORMAT, Manifest};
pub use open::Bundle;
pub use predecessors::Predecessors;
pub use reader::{ChunkSource, Reader};
pub use writer::Writer;

use crate::launch::LaunchId;
use crate::limits;
use serde::de::DeserializeOwned;
use store::Store;

use crate::names::PENDING;
pub use crate::names::{MANIFEST, RULES};

fn launch_file(id: LaunchId) -> String {
    format!(
        "launches/{}-{}{:06}.json",
        id.process,
        if id.build { "build-" } else { "" },
        id.number
    )
}

/// The launch that a file of this name holds.
fn launch_in(name: &str) -> Option<LaunchId> {
    let (process, rest) = name
        .strip_prefix("launches/")?
        .strip_suffix(".json")?
        .split_once('-')?;
    let number = rest.trim_start_matches("build-");
    let id = LaunchId {
        process: process.parse().ok()?,
        build: number != rest,
        number: number.parse().ok()?,
    };
    (launch_file(id) == name).then_some(id)
}

fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

impl Store {
    fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let bytes = self.read(name, limits::JSON_BYTES)?;
        serde_json::from_slice(without_bom(&bytes))
            .map_err(|error| self.error(name, format!("damaged: {error}")))
    }
}

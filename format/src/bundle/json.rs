//! The JSON files of a bundle.

use super::error::{Damage, Result};
use super::store::Store;
use crate::{limits, text};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Reads and parses a file of the bundle.
pub fn read<T: DeserializeOwned>(store: &Store, name: &str) -> Result<T> {
    read_at_most(store, name, limits::JSON_BYTES)
}

/// Reads and parses a file that has a lower limit on its bytes.
pub fn read_at_most<T: DeserializeOwned>(store: &Store, name: &str, limit: u64) -> Result<T> {
    let bytes = store.read(name, limit)?;
    serde_json::from_slice(text::without_bom(&bytes))
        .map_err(|error| store.error(name, Damage::Json(error.to_string())))
}

/// Returns a value's file. It is indented, so that `git diff` of a bundle can be read.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut json = serde_json::to_vec_pretty(value).expect("the model has only string keys");
    json.push(b'\n');
    json
}

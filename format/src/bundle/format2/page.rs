//! The forms that a list of chunks has in JSON: in a launch's file, and in a page.

use crate::memory::{ChunkId, Contents};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// A list of chunks as a launch's file or a page holds it.
#[derive(PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum StoredContents {
    /// The list itself.
    Inline(Contents),
    Indirect(Indirect),
}

/// A list of chunks that is made from others.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Indirect {
    /// The lists that the pages with these keys hold, one after another.
    Pages(Vec<String>),
    /// The allocation's input, with other chunks at these indices.
    Changes(BTreeMap<usize, Option<ChunkId>>),
}

/// A part of a long list.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Page(pub StoredContents);

/// An array is the list itself, and an object says how to make it. Unlike the derived reader, this
/// one tells what is wrong inside either.
impl<'de> Deserialize<'de> for StoredContents {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(EitherForm)
    }
}

struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = StoredContents;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of chunks, or its pages or changes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, array: A) -> Result<Self::Value, A::Error> {
        Contents::deserialize(SeqAccessDeserializer::new(array)).map(StoredContents::Inline)
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Self::Value, A::Error> {
        Indirect::deserialize(MapAccessDeserializer::new(object)).map(StoredContents::Indirect)
    }
}

//! The contents of memory: inline where small, and otherwise in a file. Zeros at either end are left out.

use crate::memory::Chunks;
use crate::pack::Staged;
use anyhow::{Context, Result};
use clreplay_format::element::{Element, Scalar};
use clreplay_format::memory::{Allocation, CHUNK, Contents};
use serde::Serialize;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;

const INLINE_BYTES: u64 = 2048;
/// What is kept starts and ends at a multiple of this, so that it is whole numbers.
const ALIGNMENT: u64 = 8;

/// Bytes at an offset, with zeros around them.
#[derive(Clone, Default, Serialize)]
pub struct Data {
    offset: u64,
    size: u64,
    /// The name of an inline array, or of a file. With neither, all is zero.
    array: Option<String>,
    file: Option<String>,
}

#[derive(Serialize)]
pub struct Inline {
    name: String,
    #[serde(flatten)]
    numbers: Numbers,
}

/// Bytes as literals that give exactly those bytes, in C and in Python.
#[derive(Serialize)]
pub struct Numbers {
    /// An OpenCL scalar type.
    scalar: String,
    values: Vec<String>,
}

pub fn scalar_name(scalar: Scalar) -> String {
    Element {
        scalar,
        ..Element::BYTE
    }
    .to_string()
}

impl Numbers {
    pub fn new(bytes: &[u8], element: Option<Element>) -> Numbers {
        let scalar = element
            .map(|it| it.scalar)
            .filter(|it| bytes.len().is_multiple_of(it.size()));
        let words = |scalar: Scalar| {
            bytes
                .chunks_exact(scalar.size())
                .map(move |lane| scalar.bits(lane))
        };
        let is_exact = |scalar: Scalar, bits: u64| match scalar {
            Scalar::Half => false,
            // Both languages read the literal as a double first.
            Scalar::Float => scalar
                .show(bits)
                .parse::<f64>()
                .is_ok_and(|it| it.is_finite() && u64::from((it as f32).to_bits()) == bits),
            Scalar::Double => scalar.value(bits).is_finite(),
            // These have no plain decimal literal in C.
            Scalar::Long => bits != 1 << 63,
            Scalar::Ulong => bits < 1 << 63,
            _ => true,
        };
        if let Some(scalar) =
            scalar.filter(|&scalar| words(scalar).all(|bits| is_exact(scalar, bits)))
        {
            return Numbers {
                scalar: scalar_name(scalar),
                values: words(scalar).map(|bits| scalar.show(bits)).collect(),
            };
        }
        let raw = match scalar.map_or(1, Scalar::size) {
            2 => Scalar::Ushort,
            4 => Scalar::Uint,
            8 => Scalar::Ulong,
            _ => Scalar::Uchar,
        };
        let values = words(raw)
            .map(|bits| format!("{bits:#0width$x}", width = 2 + 2 * raw.size()))
            .collect();
        Numbers {
            scalar: scalar_name(raw),
            values,
        }
    }
}

pub struct Store<'a> {
    chunks: Chunks<'a>,
    staged: &'a Staged,
    known: HashMap<(u64, Contents), Data>,
    pub inline: Vec<Inline>,
}

impl<'a> Store<'a> {
    pub fn new(chunks: Chunks<'a>, staged: &'a Staged) -> Self {
        Store {
            chunks,
            staged,
            known: HashMap::new(),
            inline: Vec::new(),
        }
    }

    /// `contents` is one side of `allocation`. `name` is an identifier that nothing else has.
    pub fn add(
        &mut self,
        name: String,
        allocation: &Allocation,
        contents: &Contents,
        element: Option<Element>,
    ) -> Result<Data> {
        let key = (allocation.size, contents.clone());
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let ends = contents
            .iter()
            .position(Option::is_some)
            .zip(contents.iter().rposition(Option::is_some));
        let Some((first, last)) = ends else {
            return Ok(Data::default());
        };
        let (chunks, mut bytes) = (self.chunks, Vec::new());
        let mut reader = chunks.reader(allocation, contents);
        let whole = |chunk: usize| {
            (chunk * CHUNK) as u64..(chunk * CHUNK + allocation.chunk_len(chunk)) as u64
        };
        reader.read(whole(first), &mut bytes)?;
        let start =
            whole(first).start + bytes.iter().position(|&byte| byte != 0).unwrap_or(0) as u64;
        reader.read(whole(last), &mut bytes)?;
        let end =
            whole(last).start + bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0) as u64 + 1;
        let kept =
            start / ALIGNMENT * ALIGNMENT..end.next_multiple_of(ALIGNMENT).min(allocation.size);
        let mut data = Data {
            offset: kept.start,
            size: kept.end - kept.start,
            ..Data::default()
        };
        if data.size <= INLINE_BYTES {
            reader.read(kept, &mut bytes)?;
            self.inline.push(Inline {
                name: name.clone(),
                numbers: Numbers::new(&bytes, element),
            });
            data.array = Some(name);
        } else {
            let name = format!("data/{name}.bin");
            let unwritable = || format!("cannot write {name}");
            let folder = self.staged.folder();
            fs::create_dir_all(folder.join("data")).with_context(unwritable)?;
            let mut file = File::create(folder.join(&name)).with_context(unwritable)?;
            reader.stream(kept, |piece| {
                self.staged.check_signal()?;
                file.write_all(piece).with_context(unwritable)
            })?;
            data.file = Some(name);
        }
        self.known.insert(key, data.clone());
        Ok(data)
    }
}

//! The chunks of memory that a volume's records carry or point to, as the application wrote them.

use clreplay_fingerprint::Key;
use clreplay_format::memory::{CHUNK, ChunkId};
use clreplay_wire::spool::{Record, VolumeReader};
use std::borrow::Cow;

/// The chunks of one record.
pub struct Parcel<'a> {
    pub chunks: Vec<RawChunk<'a>>,
    /// The number of the data file that holds them, unless the record itself does.
    pub data_file: Option<u64>,
    /// The size of that file.
    pub data_bytes: u64,
}

/// A chunk in the spool.
pub struct RawChunk<'a> {
    /// Its name there.
    pub id: ChunkId,
    place: Place<'a>,
}

/// Where a chunk's bytes are.
enum Place<'a> {
    Journal(Cow<'a, [u8]>),
    DataFile(Span),
}

/// Some bytes of a data file.
#[derive(Clone, Copy)]
struct Span {
    file: u64,
    offset: u64,
    length: usize,
}

impl<'a> Parcel<'a> {
    /// Returns the chunks of a record, if it is of a kind that has any.
    pub fn of(record: &'a Record) -> Option<Parcel<'a>> {
        match record {
            Record::Chunk { id, bytes } => Some(Parcel {
                chunks: vec![RawChunk {
                    id: *id,
                    place: Place::Journal(bytes.into()),
                }],
                data_file: None,
                data_bytes: 0,
            }),
            Record::Data { file, chunks } => Some(Parcel::of_data_file(*file, chunks)),
            _ => None,
        }
    }

    fn of_data_file(file: u64, index: &[(ChunkId, u32)]) -> Parcel<'a> {
        let mut chunks = Vec::new();
        let mut offset = 0;
        for &(id, length) in index {
            let place = Place::DataFile(Span {
                file,
                offset,
                // A damaged length must not decide how much is allocated.
                length: (length as usize).min(CHUNK),
            });
            chunks.push(RawChunk { id, place });
            offset += u64::from(length);
        }
        Parcel {
            chunks,
            data_file: Some(file),
            data_bytes: offset,
        }
    }
}

impl RawChunk<'_> {
    /// Returns the same chunk, with a copy of its bytes if a record holds those.
    pub fn into_owned(self) -> RawChunk<'static> {
        let place = match self.place {
            Place::Journal(bytes) => Place::Journal(bytes.into_owned().into()),
            Place::DataFile(span) => Place::DataFile(span),
        };
        RawChunk { id: self.id, place }
    }

    /// Returns the number of the data file that holds it, if one does.
    pub fn data_file(&self) -> Option<u64> {
        match self.place {
            Place::Journal(_) => None,
            Place::DataFile(span) => Some(span.file),
        }
    }

    /// Fills `out` with the chunk's bytes, and returns whether they were there and had that length.
    pub fn read_into(&self, volume: &VolumeReader, out: &mut [u8]) -> bool {
        match &self.place {
            Place::Journal(bytes) if bytes.len() == out.len() => {
                out.copy_from_slice(bytes);
                true
            }
            Place::DataFile(span) if span.length == out.len() => {
                volume.read_data(span.file, span.offset, out).is_ok()
            }
            _ => false,
        }
    }

    /// Returns the chunk's bytes, unless they cannot be read or do not have its name.
    pub fn read_checked<'a>(
        &'a self,
        key: &Key,
        volume: &VolumeReader,
        buffer: &'a mut Vec<u8>,
    ) -> Option<&'a [u8]> {
        let bytes: &[u8] = match self.place {
            Place::Journal(ref bytes) => bytes,
            Place::DataFile(span) => {
                buffer.resize(span.length, 0);
                volume.read_data(span.file, span.offset, buffer).ok()?;
                buffer
            }
        };
        let is_whole = bytes.len() <= CHUNK && self.id == key.fingerprint(bytes).into();
        is_whole.then_some(bytes)
    }
}

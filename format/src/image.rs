//! The shape of an image, and how its pixels lie when tightly packed.

use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
pub enum ImageKind {
    #[serde(rename = "1d")]
    D1,
    #[serde(rename = "1d_buffer")]
    D1Buffer,
    #[serde(rename = "1d_array")]
    D1Array,
    #[serde(rename = "2d")]
    D2,
    #[serde(rename = "2d_array")]
    D2Array,
    #[serde(rename = "3d")]
    D3,
}

impl ImageKind {
    const ALL: [ImageKind; 6] = [
        Self::D2,
        Self::D3,
        Self::D2Array,
        Self::D1,
        Self::D1Array,
        Self::D1Buffer,
    ];

    /// The `cl_mem_object_type`.
    pub fn code(self) -> u32 {
        match self {
            Self::D2 => 0x10F1,
            Self::D3 => 0x10F2,
            Self::D2Array => 0x10F3,
            Self::D1 => 0x10F4,
            Self::D1Array => 0x10F5,
            Self::D1Buffer => 0x10F6,
        }
    }

    /// Returns how many numbers of a region are in use. An array's layers count as a dimension.
    pub fn dimensions(self) -> usize {
        match self {
            Self::D1 | Self::D1Buffer => 1,
            Self::D1Array | Self::D2 => 2,
            Self::D2Array | Self::D3 => 3,
        }
    }

    pub fn from_code(code: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.code() == code)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct ImageShape {
    pub kind: ImageKind,
    /// The `cl_channel_order`.
    pub order: u32,
    /// The `cl_channel_type`.
    pub channel_type: u32,
    pub pixel_size: u64,
    /// As `clEnqueueReadImage` takes it: layers are the last dimension in use, and unused ones are 1.
    pub region: [u64; 3],
}

/// A box of whole rows, and where it starts among the packed pixels.
#[derive(Debug, PartialEq)]
pub struct Rows {
    pub origin: [usize; 3],
    pub region: [usize; 3],
    pub bytes: Range<u64>,
}

impl ImageShape {
    pub fn row_bytes(&self) -> u64 {
        self.region[0].saturating_mul(self.pixel_size)
    }

    pub fn rows(&self) -> u64 {
        self.region[1].saturating_mul(self.region[2])
    }

    pub fn bytes(&self) -> u64 {
        self.row_bytes().saturating_mul(self.rows())
    }

    /// `bytes`, widened to whole rows.
    pub fn whole_rows(&self, bytes: Range<u64>) -> Range<u64> {
        let row = self.row_bytes();
        bytes.start / row * row..bytes.end.next_multiple_of(row)
    }

    /// The boxes that hold the rows which `bytes` touches, in order.
    pub fn boxes(&self, bytes: Range<u64>) -> Vec<Rows> {
        let (row, height) = (self.row_bytes(), self.region[1]);
        let (mut at, end) = (bytes.start / row, bytes.end.div_ceil(row));
        let mut boxes = Vec::new();
        while at < end {
            let (y, z, left) = (at % height, at / height, end - at);
            let (rows, slices) = if y == 0 && left >= height {
                (height, left / height)
            } else {
                (left.min(height - y), 1)
            };
            boxes.push(Rows {
                origin: [0, y as usize, z as usize],
                region: [self.region[0] as usize, rows as usize, slices as usize],
                bytes: at * row..(at + rows * slices) * row,
            });
            at += rows * slices;
        }
        boxes
    }
}

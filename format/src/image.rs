//! The shape of an image, and how its pixels lie when they are tightly packed.

use crate::enums;
use bincode::{Decode, Encode};
use opencl_sys as cl;
use serde::{Deserialize, Serialize};
use std::ops::{Range, RangeInclusive};

/// The channel orders whose pixels each have bytes of their own: the core ones, and Intel's YUV
/// without planes.
const PLAIN_ORDERS: [RangeInclusive<u32>; 3] = [
    cl::CL_R..=cl::CL_DEPTH,
    cl::CL_sRGB..=cl::CL_ABGR,
    cl::CL_YUYV_INTEL..=cl::CL_VYUY_INTEL,
];
/// The same for channel types: the core ones, and extensions' that pad a channel to a whole word.
/// Between them lie RAW10 and RAW12, in which pixels share bytes.
const PLAIN_CHANNEL_TYPES: [RangeInclusive<u32>; 2] = [cl::CL_SNORM_INT8..=0x10E1, 0x10E5..=0x10EA];

/// The kinds of image that OpenCL has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
pub enum ImageKind {
    /// An `image1d_t`.
    #[serde(rename = "1d")]
    D1,
    /// An `image1d_buffer_t`, whose pixels lie in a buffer.
    #[serde(rename = "1d_buffer")]
    D1Buffer,
    /// An `image1d_array_t`.
    #[serde(rename = "1d_array")]
    D1Array,
    /// An `image2d_t`.
    #[serde(rename = "2d")]
    D2,
    /// An `image2d_array_t`.
    #[serde(rename = "2d_array")]
    D2Array,
    /// An `image3d_t`.
    #[serde(rename = "3d")]
    D3,
}

impl ImageKind {
    const ALL: [ImageKind; 6] = [
        Self::D1,
        Self::D1Buffer,
        Self::D1Array,
        Self::D2,
        Self::D2Array,
        Self::D3,
    ];

    /// Returns its `cl_mem_object_type`.
    pub fn code(self) -> u32 {
        match self {
            Self::D1 => cl::CL_MEM_OBJECT_IMAGE1D,
            Self::D1Buffer => cl::CL_MEM_OBJECT_IMAGE1D_BUFFER,
            Self::D1Array => cl::CL_MEM_OBJECT_IMAGE1D_ARRAY,
            Self::D2 => cl::CL_MEM_OBJECT_IMAGE2D,
            Self::D2Array => cl::CL_MEM_OBJECT_IMAGE2D_ARRAY,
            Self::D3 => cl::CL_MEM_OBJECT_IMAGE3D,
        }
    }

    /// Returns the kind that a `cl_mem_object_type` names, if it names an image.
    pub fn from_code(code: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.code() == code)
    }

    /// Returns how many numbers of a region are in use. An array's layers count as a dimension.
    pub fn dimensions(self) -> usize {
        match self {
            Self::D1 | Self::D1Buffer => 1,
            Self::D1Array | Self::D2 => 2,
            Self::D2Array | Self::D3 => 3,
        }
    }
}

/// The kind, format and size of an image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct ImageShape {
    /// Its dimensions, and whether it is an array.
    pub kind: ImageKind,
    /// The `cl_channel_order`.
    pub order: u32,
    /// The `cl_channel_type`.
    pub channel_type: u32,
    /// The bytes in one pixel.
    pub pixel_size: u64,
    /// Its size in pixels, as `clEnqueueReadImage` takes it: an array's layers are the last
    /// dimension in use, and unused dimensions are 1.
    pub region: [u64; 3],
}

/// A box of whole rows, which one call can read from an image or write to it.
#[derive(Debug, PartialEq)]
pub struct RowBox {
    /// Its first pixel.
    pub origin: [usize; 3],
    /// Its size in pixels.
    pub region: [usize; 3],
    /// Where it lies among the tightly packed pixels.
    pub bytes: Range<u64>,
}

// The sizes saturate, since they are also asked of shapes that have not been validated yet.
impl ImageShape {
    /// Returns whether each pixel is known to have `pixel_size` bytes of its own. If not, a driver
    /// may copy more than the sizes below say.
    pub fn has_plain_pixels(&self) -> bool {
        let is_among =
            |ranges: &[RangeInclusive<u32>], code| ranges.iter().any(|it| it.contains(code));
        self.pixel_size > 0
            && is_among(&PLAIN_ORDERS, &self.order)
            && is_among(&PLAIN_CHANNEL_TYPES, &self.channel_type)
    }

    /// Returns whether the channels of a pixel share one word, as in `CL_UNORM_SHORT_565`.
    pub fn packs_channels(&self) -> bool {
        matches!(
            self.channel_type,
            cl::CL_UNORM_SHORT_565
                | cl::CL_UNORM_SHORT_555
                | cl::CL_UNORM_INT_101010
                | cl::CL_UNORM_INT_101010_2
        )
    }

    /// Returns the bytes in one row of pixels.
    pub fn row_bytes(&self) -> u64 {
        self.region[0].saturating_mul(self.pixel_size)
    }

    /// Returns the number of rows, in all slices together.
    pub fn rows(&self) -> u64 {
        self.region[1].saturating_mul(self.region[2])
    }

    /// Returns the bytes in the whole image, tightly packed.
    pub fn bytes(&self) -> u64 {
        self.row_bytes().saturating_mul(self.rows())
    }

    /// Widens a range of the packed bytes to whole rows.
    pub fn whole_rows(&self, bytes: Range<u64>) -> Range<u64> {
        let row_bytes = self.row_bytes();
        let start = bytes.start / row_bytes * row_bytes;
        start..bytes.end.next_multiple_of(row_bytes)
    }

    /// Returns the boxes that hold the rows which a range of the packed bytes touches, in order.
    ///
    /// There are at most three: the rest of a slice, whole slices, and the start of a slice.
    pub fn boxes(&self, bytes: Range<u64>) -> Vec<RowBox> {
        let row_bytes = self.row_bytes();
        let [width, height, _] = self.region;
        let end_row = bytes.end.div_ceil(row_bytes);

        let mut boxes = Vec::new();
        let mut row = bytes.start / row_bytes;
        while row < end_row {
            let y = row % height;
            let z = row / height;
            let rows_left = end_row - row;
            let takes_whole_slices = y == 0 && rows_left >= height;
            let region = if takes_whole_slices {
                [width, height, rows_left / height]
            } else {
                [width, rows_left.min(height - y), 1]
            };
            let next_row = row + region[1] * region[2];
            boxes.push(RowBox {
                origin: [0, y as usize, z as usize],
                region: region.map(|size| size as usize),
                bytes: row * row_bytes..next_row * row_bytes,
            });
            row = next_row;
        }
        boxes
    }

    /// Words its format: `CL_RGBA, CL_UNORM_INT8`. An extension's code is given as a number.
    pub fn format_name(&self) -> String {
        let core_orders = cl::CL_R..=cl::CL_ABGR;
        let core_types = cl::CL_SNORM_INT8..=cl::CL_UNORM_INT_101010_2;
        let order = name_within(core_orders, self.order);
        let channel_type = name_within(core_types, self.channel_type);
        format!("{order}, {channel_type}")
    }
}

/// Returns the name of `code` if it is one of `known`, and otherwise its number.
fn name_within(known: RangeInclusive<u32>, code: u32) -> String {
    match enums::name(code.into()) {
        Some(name) if known.contains(&code) => name.into(),
        _ => format!("{code:#x}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns an image of 2 x 3 x 4 pixels, whose rows have 8 bytes.
    fn volume() -> ImageShape {
        ImageShape {
            kind: ImageKind::D3,
            order: cl::CL_RGBA,
            channel_type: cl::CL_UNORM_INT8,
            pixel_size: 4,
            region: [2, 3, 4],
        }
    }

    #[test]
    fn a_range_across_slices_is_the_rest_of_one_then_whole_ones_then_the_start_of_one() {
        let row_box = |origin, region, bytes| RowBox {
            origin,
            region,
            bytes,
        };
        let expected = [
            row_box([0, 1, 0], [2, 2, 1], 8..24),
            row_box([0, 0, 1], [2, 3, 2], 24..72),
            row_box([0, 0, 3], [2, 1, 1], 72..80),
        ];
        assert_eq!(volume().boxes(9..73), expected);
    }

    #[test]
    fn packed_planar_and_unknown_formats_have_no_plain_pixels() {
        let is_plain = |order, channel_type| {
            let shape = ImageShape {
                order,
                channel_type,
                ..volume()
            };
            shape.has_plain_pixels()
        };
        let [raw_10, raw_12] = [0x10E3, 0x10E4];
        assert!(is_plain(cl::CL_sBGRA, cl::CL_UNORM_INT8));
        assert!(is_plain(cl::CL_RGB, cl::CL_UNORM_SHORT_565));
        assert!(!is_plain(cl::CL_R, raw_10) && !is_plain(cl::CL_R, raw_12));
        assert!(!is_plain(cl::CL_NV12_INTEL, cl::CL_UNORM_INT8));
        assert!(!is_plain(0x4FFF, cl::CL_UNORM_INT8));
    }

    #[test]
    fn a_format_is_named_unless_its_code_is_no_core_format() {
        assert_eq!(volume().format_name(), "CL_RGBA, CL_UNORM_INT8");
        let odd = ImageShape {
            order: cl::CL_DEVICE_TYPE,
            ..volume()
        };
        assert_eq!(odd.format_name(), "0x1000, CL_UNORM_INT8");
    }
}

//! Small launches for the tests of plans and comparisons.

use crate::rules::Check;
use clreplay_format::bundle::{ChunkSource, Error};
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{Access, AddressApi, Allocation, CHUNK, ChunkId, Storage};
use clreplay_format::types::DataType;

/// The chunks of memory that holds only zeros.
pub struct Zeros;

impl ChunkSource for Zeros {
    fn chunk(&self, _: Option<ChunkId>, out: &mut [u8]) -> Result<(), Error> {
        out.fill(0);
        Ok(())
    }
}

/// Returns a launch on this memory, with these arguments.
pub fn launch(
    allocations: impl IntoIterator<Item = Allocation>,
    values: impl IntoIterator<Item = Value>,
) -> Launch {
    Launch {
        kernel: "kernel".into(),
        allocations: allocations.into_iter().collect(),
        arguments: values.into_iter().map(Into::into).collect(),
        ..Launch::default()
    }
}

/// Returns an allocation that holds zeros.
pub fn allocation(storage: Storage, size: u64) -> Allocation {
    Allocation {
        storage,
        access: Access::ReadWrite,
        size,
        identity: None,
        before: vec![None; size.div_ceil(CHUNK as u64) as usize],
        after: None,
    }
}

/// Returns a buffer that holds zeros.
pub fn buffer(size: u64) -> Allocation {
    allocation(Storage::Buffer, size)
}

/// Returns coarse-grained SVM that holds zeros.
pub fn svm(address: u64, size: u64) -> Allocation {
    let api = AddressApi::Svm;
    allocation(Storage::Addressed { address, api }, size)
}

/// Returns the shape of a 2D image with one float to a pixel.
pub fn float_image(width: u64, height: u64) -> ImageShape {
    ImageShape {
        kind: ImageKind::D2,
        order: opencl_sys::CL_R,
        channel_type: opencl_sys::CL_FLOAT,
        pixel_size: 4,
        region: [width, height, 1],
    }
}

/// Returns an argument that is a buffer in the first allocation.
pub fn buffer_at(offset: u64, size: u64) -> Value {
    Value::Buffer {
        allocation: 0,
        offset,
        size,
    }
}

/// Returns an argument that points into the first allocation.
pub fn pointer_to(offset: u64) -> Value {
    Value::Pointer {
        allocation: 0,
        offset,
    }
}

/// Returns an argument that is an image at the start of the first allocation.
pub fn image_with_pitch(shape: ImageShape, row_pitch: u64) -> Value {
    Value::Image {
        allocation: 0,
        offset: 0,
        row_pitch,
        shape,
    }
}

/// Returns an exact check of an argument whose elements have the OpenCL type `type_name`.
pub fn check(name: &str, type_name: &str) -> Check {
    let element = type_name.parse().unwrap();
    Check {
        element: Some(element),
        data_type: Some(DataType::of_element(element)),
        ..Check::of_bytes(name.into())
    }
}

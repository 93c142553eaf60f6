//! Which of the application's memory objects a launch's memory is a part of.
//!
//! An *object* is a buffer, an image, or an allocation of SVM or USM. Each has a number that no
//! other object of its process has, even after it is released. So the same byte can be followed
//! from one launch to the next, although each launch holds only the parts that it can reach.

use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};

/// The size of `long16`. A driver aligns its own memory to that at least.
pub const LARGEST_TYPE_BYTES: u64 = 128;

/// The object that an allocation lies in, and how the application made that object.
///
/// Buffers that overlap in one array of the host's are one allocation. It has the identity of the
/// first of them, and may reach past that one's end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    /// The object's number.
    pub object: u64,
    /// The object's size in bytes, if its driver told it. An image counts as tightly packed.
    pub object_size: Option<u64>,
    /// Where the allocation starts in the object.
    pub offset: u64,
    /// The object's `cl_mem_flags` or `cl_svm_mem_flags`, or for USM its
    /// `cl_mem_alloc_flags_intel`.
    pub flags: u64,
    /// The alignment that the application asked of SVM or USM, unless it left that to the driver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alignment: Option<u64>,
    /// Where the object started in the application, if it was made with `CL_MEM_USE_HOST_PTR`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host_address: Option<u64>,
}

impl Identity {
    /// Returns whether the object lay on an array that is not aligned for every type. One driver
    /// runs kernels on such an array and another on an aligned copy, so the address says what the
    /// kernel saw only on the device that ran it.
    pub fn is_on_misaligned_array(&self) -> bool {
        self.host_address
            .is_some_and(|address| !address.is_multiple_of(LARGEST_TYPE_BYTES))
    }
}

/// The object that an argument was set to, where that is not its allocation's own: a sub-buffer, an
/// image on other memory, or a buffer on shared memory or on an array that another buffer is on
/// too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct View {
    /// Its own number.
    pub object: u64,
    /// The number of the buffer or image that holds its memory, which may be itself.
    pub root: u64,
    /// Where it starts in that one.
    pub offset: u64,
    /// Its `cl_mem_flags`.
    pub flags: u64,
}

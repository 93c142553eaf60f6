//! What a device offers to its kernels. A source often chooses its code by these facts, so the same
//! text may be another program on another device.

use bincode::{Decode, Encode};
use opencl_sys as cl;
use serde::{Deserialize, Serialize};

/// How the versions of OpenCL start that have no optional features of the language.
const BEFORE_FEATURES: [&str; 2] = ["OpenCL 1.", "OpenCL 2."];

/// The question that tells a device's sub-group sizes, and the extension that brings it.
struct SubGroupQuery {
    extension: &'static str,
    name: u32,
    /// The bytes in each number of the answer.
    width: usize,
}

/// OpenCL itself tells a sub-group's size only for one launch of one kernel.
const SUB_GROUP_QUERIES: [SubGroupQuery; 3] = [
    SubGroupQuery {
        extension: "cl_intel_required_subgroup_size",
        name: cl::CL_DEVICE_SUB_GROUP_SIZES_INTEL,
        width: size_of::<usize>(),
    },
    SubGroupQuery {
        extension: "cl_nv_device_attribute_query",
        name: cl::CL_DEVICE_WARP_SIZE_NV,
        width: size_of::<u32>(),
    },
    SubGroupQuery {
        extension: "cl_amd_device_attribute_query",
        name: cl::CL_DEVICE_WAVEFRONT_WIDTH_AMD,
        width: size_of::<u32>(),
    },
];

/// The language, extensions and sub-groups of a device. What its driver does not tell is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Capabilities {
    /// `CL_DEVICE_OPENCL_C_VERSION`.
    pub language: String,
    /// The names in `CL_DEVICE_OPENCL_C_FEATURES`, sorted.
    pub features: Vec<String>,
    /// The names in `CL_DEVICE_EXTENSIONS`, sorted.
    pub extensions: Vec<String>,
    /// The sizes that its sub-groups can have, from the least.
    pub sub_group_sizes: Vec<u64>,
}

impl Capabilities {
    /// Asks a device. `ask` returns the bytes that `clGetDeviceInfo` gives for a name, if any.
    #[doc(hidden)]
    pub fn query(ask: impl Fn(u32) -> Option<Vec<u8>>) -> Capabilities {
        let answer = |name| ask(name).unwrap_or_default();

        let extensions = text_of(&answer(cl::CL_DEVICE_EXTENSIONS));
        let extensions = sorted(extensions.split_whitespace().map(String::from));

        let version = text_of(&answer(cl::CL_DEVICE_VERSION));
        let has_features = !BEFORE_FEATURES.iter().any(|old| version.starts_with(old));
        let features = has_features.then(|| answer(cl::CL_DEVICE_OPENCL_C_FEATURES));
        let features = features.unwrap_or_default();
        // Each item is a version, and then a name.
        let features = features.chunks_exact(size_of::<cl::cl_name_version>());
        let features = features.map(|item| text_of(&item[size_of::<cl::cl_version>()..]));

        let mut sub_group_sizes = Vec::new();
        for query in SUB_GROUP_QUERIES {
            if extensions.iter().any(|known| known == query.extension) {
                let sizes = answer(query.name);
                sub_group_sizes.extend(sizes.chunks_exact(query.width).filter_map(number_of));
            }
        }
        // PoCL 7 starts its list with a size of 0.
        sub_group_sizes.retain(|&size| size > 0);
        Capabilities {
            language: text_of(&answer(cl::CL_DEVICE_OPENCL_C_VERSION)),
            features: sorted(features),
            extensions,
            sub_group_sizes: sorted(sub_group_sizes),
        }
    }
}

/// Returns a C string without the space around it.
fn text_of(bytes: &[u8]) -> String {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().into()
}

/// Returns the number that the host holds in four or eight bytes.
fn number_of(bytes: &[u8]) -> Option<u64> {
    let narrow = bytes.try_into().map(u32::from_ne_bytes).map(u64::from);
    let wide = bytes.try_into().map(u64::from_ne_bytes);
    narrow.or(wide).ok()
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items.dedup();
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_answers_nothing_has_no_capabilities() {
        assert_eq!(Capabilities::query(|_| None), Capabilities::default());
    }

    #[test]
    fn only_the_questions_of_the_devices_version_and_extensions_are_asked() {
        let capabilities = Capabilities::query(|name| match name {
            cl::CL_DEVICE_EXTENSIONS => {
                Some(b"cl_nv_device_attribute_query  cl_khr_fp64 \0".into())
            }
            cl::CL_DEVICE_OPENCL_C_VERSION => Some(b"OpenCL C 1.2 \0".into()),
            cl::CL_DEVICE_VERSION => Some(b"OpenCL 1.2 CUDA\0".into()),
            cl::CL_DEVICE_WARP_SIZE_NV => Some(32u32.to_ne_bytes().into()),
            other => panic!("{other:#x} was asked"),
        });
        assert_eq!(capabilities.language, "OpenCL C 1.2");
        assert_eq!(
            capabilities.extensions,
            ["cl_khr_fp64", "cl_nv_device_attribute_query"]
        );
        assert_eq!(capabilities.sub_group_sizes, [32]);
    }
}

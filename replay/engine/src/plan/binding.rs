//! What each of a kernel's arguments is set to.

use clreplay_format::image::ImageShape;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::Storage;

/// What one argument is set to. Each `allocation` is an index into the launch's allocations, and
/// offsets and sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding<'a> {
    /// A scalar, vector or struct. It may hold pointers, which must be relocated.
    Bytes(&'a [u8]),
    /// Local memory.
    Local { size: u64 },
    /// A NULL buffer.
    Null,
    /// The buffer or the image that was made for an allocation.
    Whole { allocation: usize },
    /// A buffer that shares the memory of an allocation: a part of a buffer, or a part or all of
    /// memory that has an address.
    SubBuffer {
        allocation: usize,
        offset: u64,
        size: u64,
    },
    /// An image that shares the memory of a buffer, or of an image with another format.
    ImageView {
        allocation: usize,
        offset: u64,
        row_pitch: u64,
        shape: &'a ImageShape,
    },
    /// The sub-buffer or image view that was made for an earlier argument. Where a device can
    /// make only a copy of a view, the two arguments must still alias each other.
    SameAs { argument: usize },
    /// An SVM, USM or device address.
    Pointer { allocation: usize, offset: u64 },
    /// A sampler, with the arguments of `clCreateSampler`.
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

/// The error for a launch whose capture lacks the argument with this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("argument {0} was not recorded")]
pub struct UnrecordedArgument(pub usize);

/// Returns the indices of the arguments that lead into the allocation with this index.
pub(crate) fn arguments_in(launch: &Launch, allocation: usize) -> impl Iterator<Item = usize> {
    (0..launch.arguments.len()).filter(move |&index| {
        let range = launch.arguments[index]
            .value
            .memory_range(&launch.allocations);
        range.is_some_and(|(seen, _)| seen == allocation)
    })
}

/// Returns a binding for each argument.
pub(super) fn of_arguments(launch: &Launch) -> Result<Vec<Binding<'_>>, UnrecordedArgument> {
    let mut bindings = Vec::with_capacity(launch.arguments.len());
    for (index, argument) in launch.arguments.iter().enumerate() {
        let binding = of_value(launch, &argument.value).ok_or(UnrecordedArgument(index))?;
        bindings.push(reusing_view(binding, &bindings));
    }
    Ok(bindings)
}

/// Returns `binding`, or a reference to the earlier argument that has the same view.
fn reusing_view<'a>(binding: Binding<'a>, earlier: &[Binding<'a>]) -> Binding<'a> {
    if let Binding::SubBuffer { .. } | Binding::ImageView { .. } = binding
        && let Some(argument) = earlier.iter().position(|other| *other == binding)
    {
        return Binding::SameAs { argument };
    }
    binding
}

/// Returns the binding for a recorded value, or `None` if the value is missing.
fn of_value<'a>(launch: &Launch, value: &'a Value) -> Option<Binding<'a>> {
    let binding = match *value {
        Value::Bytes { ref bytes } => Binding::Bytes(bytes),
        Value::Local { size } => Binding::Local { size },
        Value::Null => Binding::Null,
        Value::Buffer {
            allocation,
            offset,
            size,
        } => {
            let memory = &launch.allocations[allocation];
            if memory.storage == Storage::Buffer && memory.size == size {
                Binding::Whole { allocation }
            } else {
                Binding::SubBuffer {
                    allocation,
                    offset,
                    size,
                }
            }
        }
        Value::Image {
            allocation,
            offset,
            row_pitch,
            ref shape,
        } => match &launch.allocations[allocation].storage {
            Storage::Image { shape: own } if own == shape => Binding::Whole { allocation },
            _ => Binding::ImageView {
                allocation,
                offset,
                row_pitch,
                shape,
            },
        },
        Value::Pointer { allocation, offset } => Binding::Pointer { allocation, offset },
        Value::Sampler {
            normalized,
            addressing,
            filter,
        } => Binding::Sampler {
            normalized,
            addressing,
            filter,
        },
        Value::Missing => return None,
    };
    Some(binding)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::samples::{
        allocation, buffer, buffer_at, float_image, image_with_pitch, launch, svm,
    };

    fn sub_buffer(offset: u64, size: u64) -> Binding<'static> {
        Binding::SubBuffer {
            allocation: 0,
            offset,
            size,
        }
    }

    #[test]
    fn a_buffer_that_fills_its_allocation_needs_no_view() {
        let launch = launch([buffer(64)], [buffer_at(0, 64), buffer_at(0, 64)]);
        let whole = Binding::Whole { allocation: 0 };
        assert_eq!(of_arguments(&launch).unwrap(), [whole, whole]);
    }

    #[test]
    fn a_buffer_over_all_of_svm_is_a_view() {
        let launch = launch([svm(0x1000, 64)], [buffer_at(0, 64)]);
        assert_eq!(of_arguments(&launch).unwrap(), [sub_buffer(0, 64)]);
    }

    #[test]
    fn equal_views_are_one_object() {
        let values = [buffer_at(0, 16), buffer_at(16, 16), buffer_at(16, 16)];
        let launch = launch([buffer(64)], values);
        let again = Binding::SameAs { argument: 1 };
        let expected = [sub_buffer(0, 16), sub_buffer(16, 16), again];
        assert_eq!(of_arguments(&launch).unwrap(), expected);
    }

    #[test]
    fn an_image_in_another_format_is_a_view() {
        let own = float_image(4, 4);
        let as_integers = ImageShape {
            channel_type: opencl_sys::CL_UNSIGNED_INT32,
            ..own.clone()
        };
        let values = [&own, &as_integers].map(|shape| image_with_pitch(shape.clone(), 16));
        let launch = launch([allocation(Storage::Image { shape: own }, 64)], values);
        let view = Binding::ImageView {
            allocation: 0,
            offset: 0,
            row_pitch: 16,
            shape: &as_integers,
        };
        let expected = [Binding::Whole { allocation: 0 }, view];
        assert_eq!(of_arguments(&launch).unwrap(), expected);
    }

    #[test]
    fn a_missing_argument_is_named() {
        let launch = launch([], [Value::Null, Value::Missing]);
        assert_eq!(of_arguments(&launch), Err(UnrecordedArgument(1)));
    }
}

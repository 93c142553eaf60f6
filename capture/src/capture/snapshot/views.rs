//! Turns a launch's buffer and image arguments into regions.
//!
//! Arguments may be views of the same memory: sub-buffers, an image made from a buffer, or buffers
//! on one host array. Views that overlap become one region, so that they overlap in a replay too.
//! The parts of a parent buffer that no argument covers are left out, because they may be large,
//! mapped, or in use by other commands.

use super::region::{Piece, Region};
use super::regions::Regions;
use crate::api::Handle;
use crate::cl::Source;
use crate::objects::allocations::Allocation;
use crate::objects::memory::{self, Mem};
use crate::objects::{Form, Layout};
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{ArgumentGap, Value};
use clreplay_format::memory::{Access, Identity, Storage};
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

/// The views of plain buffers among a launch's arguments. Their regions can be made only once all
/// of them are known.
#[derive(Default)]
pub struct Views(Vec<BufferView>);

/// An argument's place in the memory that it is a view of.
struct BufferView {
    argument: usize,
    space: Space,
    range: Range<u64>,
    source: Source,
    access: Access,
    identity: Identity,
    is_exposed: bool,
}

/// What a view's range is measured in. Only views in the same space can overlap.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Space {
    /// The host's addresses, for `CL_MEM_USE_HOST_PTR`.
    Host,
    /// A buffer that is not a sub-buffer.
    Buffer(Handle),
}

impl Views {
    /// Adds a memory argument, and returns its value. Where it lies in a plain buffer, its
    /// allocation and offset are left for [`merge`](Self::merge) to fill in.
    pub fn add(
        &mut self,
        argument: usize,
        mem: &Arc<Mem>,
        regions: &mut Regions,
    ) -> Result<Value, ArgumentGap> {
        let layout = mem.layout()?;
        // Some drivers name an object of their own as the parent, which the registry lacks.
        let parent = layout.parent.and_then(memory::get);
        match &layout.form {
            &Form::Buffer { offset, size } => {
                let root = layout.parent.unwrap_or(mem.handle);
                let in_root = offset..offset + size;
                if let Some((allocation, offset)) = addressed_place(root, in_root, layout, regions)
                {
                    return Ok(Value::Buffer {
                        allocation: regions.include(allocation),
                        offset,
                        size,
                    });
                }
                // A released parent need not answer questions, so the view's own answers are used.
                let (space, start) = match layout.host_address {
                    Some(address) => (Space::Host, address),
                    None => (Space::Buffer(root), offset),
                };
                self.0.push(BufferView {
                    argument,
                    space,
                    range: start..start + size,
                    source: mem.source()?,
                    access: layout.access,
                    identity: mem.identity(layout),
                    is_exposed: mem.is_exposed()
                        || parent.is_some_and(|parent| parent.is_exposed())
                        || space == Space::Host,
                });
                Ok(Value::Buffer {
                    allocation: 0,
                    offset: 0,
                    size,
                })
            }
            // Some drivers disown a parent that the application has released. And a plane of an
            // image can be read although the whole image cannot.
            Form::Image { shape, row_pitch } => match parent.filter(|it| is_readable(it)) {
                Some(parent) => image_in(self.add(argument, &parent, regions)?, shape, *row_pitch),
                None => separate_image(mem, layout, shape, regions),
            },
        }
    }

    /// Joins overlapping views into regions, and tells each view's argument where it lies.
    pub fn merge(self, regions: &mut Regions, values: &mut [Value]) {
        for group in overlapping_groups(self.0) {
            let index = regions.push(region_of(&group));
            let start = group[0].range.start;
            for view in group {
                if let Value::Buffer {
                    allocation, offset, ..
                }
                | Value::Image {
                    allocation, offset, ..
                } = &mut values[view.argument]
                {
                    *allocation = index;
                    *offset = view.range.start - start;
                }
            }
        }
    }
}

/// Returns whether the contents of an image's parent can be read.
fn is_readable(parent: &Mem) -> bool {
    parent.answers_queries() && !matches!(parent.layout(), Err(ArgumentGap::UnknownImageFormat(..)))
}

/// Finds a buffer in addressed memory: its root has a device address, or it was made on SVM or USM.
/// Returns the allocation, and the offset in it.
fn addressed_place(
    root: Handle,
    in_root: Range<u64>,
    layout: &Layout,
    regions: &Regions,
) -> Option<(Arc<Allocation>, u64)> {
    if let Some(allocation) = regions.addresses.of_buffer(root) {
        return Some((allocation, in_root.start));
    }
    let address = layout.host_address?;
    let allocation = regions.addresses.containing(address)?;
    let offset = address - allocation.address;
    let size = in_root.end - in_root.start;
    (offset + size <= allocation.size).then_some((allocation, offset))
}

/// Returns the value of an image that shares the memory of `parent`.
fn image_in(parent: Value, shape: &ImageShape, row_pitch: u64) -> Result<Value, ArgumentGap> {
    let image = |allocation, offset, row_pitch| Value::Image {
        allocation,
        offset,
        row_pitch,
        shape: shape.clone(),
    };
    match parent {
        Value::Image {
            allocation,
            offset,
            row_pitch: parent_pitch,
            shape: parent_shape,
        } if parent_shape.bytes() == shape.bytes() => Ok(image(allocation, offset, parent_pitch)),
        Value::Buffer {
            allocation, offset, ..
        } => match shape.kind {
            ImageKind::D1Buffer => Ok(image(allocation, offset, shape.row_bytes())),
            ImageKind::D2 => Ok(image(allocation, offset, row_pitch)),
            _ => Err(ArgumentGap::UnknownImageSharing),
        },
        _ => Err(ArgumentGap::UnknownImageSharing),
    }
}

/// Returns the value of an image that is a region by itself, which is added if it is new.
fn separate_image(
    mem: &Arc<Mem>,
    layout: &Layout,
    shape: &ImageShape,
    regions: &mut Regions,
) -> Result<Value, ArgumentGap> {
    let source = mem.source()?;
    let is_this_image = |region: &Region| region.first_source() == Some(&source);
    let known = regions.list.iter().position(is_this_image);
    let allocation = known.unwrap_or_else(|| {
        // A replay can make this kind of image only from a buffer.
        let storage = match shape.kind {
            ImageKind::D1Buffer => Storage::Buffer,
            _ => Storage::Image {
                shape: shape.clone(),
            },
        };
        regions.push(Region {
            storage,
            access: layout.access,
            size: shape.bytes(),
            identity: Some(mem.identity(layout)),
            pieces: vec![Piece::whole(source, shape.bytes())],
            is_exposed: mem.is_exposed()
                || layout.host_address.is_some()
                || layout.parent.is_some(),
        })
    });
    Ok(Value::Image {
        allocation,
        offset: 0,
        row_pitch: shape.row_bytes(),
        shape: shape.clone(),
    })
}

/// Sorts views into groups that overlap. Within a group, they are in the order of their starts.
fn overlapping_groups(mut views: Vec<BufferView>) -> Vec<Vec<BufferView>> {
    views.sort_by_key(|view| (view.space, view.range.start, Reverse(view.range.end)));
    let mut groups: Vec<Vec<BufferView>> = Vec::new();
    let mut group_end = 0;
    for view in views {
        match groups.last_mut() {
            Some(group) if group[0].space == view.space && view.range.start < group_end => {
                group_end = group_end.max(view.range.end);
                group.push(view);
            }
            _ => {
                group_end = view.range.end;
                groups.push(vec![view]);
            }
        }
    }
    // Handles differ from run to run, and the order of allocations should not.
    groups.sort_by_key(|group| group.iter().map(|view| view.argument).min());
    groups
}

/// Makes the region that a group of views covers. Each byte is read through the first that has it.
fn region_of(group: &[BufferView]) -> Region {
    let first = &group[0];
    let mut pieces = Vec::new();
    let mut size = 0;
    for view in group {
        let end = view.range.end - first.range.start;
        if end > size {
            pieces.push(Piece {
                range: size..end,
                source: view.source.clone(),
                source_start: view.range.start - first.range.start,
            });
            size = end;
        }
    }
    let access = if group.iter().all(|view| view.access == first.access) {
        first.access
    } else {
        Access::ReadWrite
    };
    Region {
        storage: Storage::Buffer,
        access,
        size,
        identity: Some(first.identity),
        pieces,
        is_exposed: group.iter().any(|view| view.is_exposed),
    }
}

//! The identity of memory, by which a bundle follows it from one launch to the next.

use super::allocations;
use super::layout::{Form, Layout};
use super::memory::{self, Mem};
use crate::api::Handle;
use clreplay_format::commands::Extent;
use clreplay_format::image::ImageKind;
use clreplay_format::memory::{Identity, View};
use std::collections::HashSet;
use std::sync::Arc;

/// Returns the number of each memory object, and of each allocation, that has not been freed.
pub fn live_objects() -> HashSet<u64> {
    let mut objects = allocations::live_objects();
    objects.extend(memory::all().iter().map(|mem| mem.serial()));
    objects
}

impl Mem {
    /// Returns the object that holds its memory, and where it starts there: a sub-buffer's parent,
    /// or else itself. `layout` is its own.
    pub fn identity(&self, layout: &Layout) -> Identity {
        let own = Identity {
            object: self.serial(),
            object_size: Some(layout.form.bytes()),
            offset: 0,
            flags: layout.flags,
            alignment: None,
            host_address: layout.host_address,
        };
        let parent = layout.parent.and_then(memory::get);
        let (&Form::Buffer { offset, .. }, Some(parent)) = (&layout.form, parent) else {
            return own;
        };
        // A released parent need not answer questions. A sub-buffer inherits most of its flags.
        let of_parent = parent.layout().ok();
        let parent_size = of_parent.map(|it| it.form.bytes());
        Identity {
            object: parent.serial(),
            object_size: parent_size.filter(|&size| size > offset),
            offset,
            flags: of_parent.map_or(layout.flags, |it| it.flags),
            alignment: None,
            host_address: layout.host_address.map(|it| it.wrapping_sub(offset)),
        }
    }

    /// Returns its place in the buffer or image that it is a view of, if the driver describes it.
    pub fn view(&self) -> Option<View> {
        let layout = self.layout().ok()?;
        let (root, offset) = match (&layout.form, layout.parent.and_then(memory::get)) {
            (&Form::Buffer { offset, .. }, Some(parent)) => (parent.serial(), offset),
            (Form::Image { .. }, Some(parent)) => match parent.view() {
                Some(of_parent) => (of_parent.root, of_parent.offset),
                None => (parent.serial(), 0),
            },
            (_, None) => (self.serial(), 0),
        };
        Some(View {
            object: self.serial(),
            root,
            offset,
            flags: layout.flags,
        })
    }

    /// Returns all its bytes, in the object that holds them. That is the object which a launch's
    /// allocation names, if the launch is given this one.
    pub fn whole(&self, context: Handle) -> Option<Extent> {
        let layout = self.layout().ok()?;
        if let Some(parent) = self.beneath_image() {
            return parent.whole(context);
        }
        let size = layout.form.bytes();
        let on_addressed = match (&layout.form, layout.host_address) {
            (Form::Buffer { .. }, Some(start)) => {
                allocations::place_of(context, start..start + size)
            }
            _ => None,
        };
        let (object, offset) = on_addressed.unwrap_or_else(|| {
            let identity = self.identity(layout);
            (identity.object, identity.offset)
        });
        Some(Extent::run(object, offset..offset + size))
    }

    /// Returns how far apart an image's rows are in the object that holds them.
    pub(super) fn row_pitch(&self) -> Option<u64> {
        let Form::Image { shape, row_pitch } = &self.layout().ok()?.form else {
            return None;
        };
        match self.beneath_image() {
            Some(parent) if shape.kind == ImageKind::D2 => parent.row_pitch().or(Some(*row_pitch)),
            _ => Some(shape.row_bytes()),
        }
    }

    /// Returns the buffer or image whose memory an image shares, if the driver describes it.
    fn beneath_image(&self) -> Option<Arc<Mem>> {
        let layout = self.layout().ok()?;
        let is_image = matches!(layout.form, Form::Image { .. });
        let parent = memory::get(layout.parent.filter(|_| is_image)?)?;
        parent.layout().is_ok().then_some(parent)
    }
}

impl Form {
    /// Returns the size of a buffer, or of an image's tightly packed pixels.
    fn bytes(&self) -> u64 {
        match self {
            Form::Buffer { size, .. } => *size,
            Form::Image { shape, .. } => shape.bytes(),
        }
    }
}

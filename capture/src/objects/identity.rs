//! The identity of memory, by which a bundle follows it from one launch to the next.

use super::layout::{Form, Layout};
use super::memory::{self, Mem};
use clreplay_format::memory::{Identity, View};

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

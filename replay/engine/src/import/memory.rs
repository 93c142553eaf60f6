//! Turns a capture's dumps into a launch's allocations.
//!
//! The Intercept Layer dumps memory once for each argument, and a launch has one allocation for
//! each memory object. The first argument on an object provides its contents.

use super::dumps::{Dump, Dumps, ObjectKind};
use super::error::{Damage, Result};
use super::folder::Folder;
use super::values;
use clreplay_format::bundle::Writer;
use clreplay_format::image::ImageKind;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{Access, Allocation, Contents, Storage};

/// A memory object of the capture, which becomes one allocation.
pub struct MemoryObject {
    /// The first argument that is set to it.
    pub argument: usize,
    pub size: u64,
    /// Where it starts if it is SVM or USM. For a buffer the same word is only a handle.
    pub possible_address: Option<u64>,
    storage: Storage,
}

/// The memory of one capture.
pub struct Memory<'a> {
    folder: &'a Folder,
    dumps: &'a Dumps,
    /// Those that have been met so far, in the order of their allocations.
    objects: Vec<MemoryObject>,
}

impl<'a> Memory<'a> {
    /// Begins with no object.
    pub fn new(folder: &'a Folder, dumps: &'a Dumps) -> Memory<'a> {
        Memory {
            folder,
            dumps,
            objects: Vec::new(),
        }
    }

    /// Returns the objects, in the order of their allocations.
    pub fn objects(&self) -> &[MemoryObject] {
        &self.objects
    }

    /// Returns the value of an argument whose dump from before the launch is `dump`. The object
    /// that it is set to is added, unless an earlier argument shares it.
    pub fn add_argument(&mut self, argument: usize, dump: &Dump) -> Result<Value> {
        let is_same =
            |known: &MemoryObject| self.dumps.before[&known.argument].object == dump.object;
        let shared = self.objects.iter().position(is_same);
        let allocation = shared.unwrap_or(self.objects.len());
        let value = values::with_memory(self.folder, argument, dump, allocation)?;
        let possible_address = match dump.object.kind {
            ObjectKind::Buffer => values::handle_or_address(self.folder, argument)?,
            ObjectKind::Image => None,
        };
        if shared.is_none() {
            self.objects.push(MemoryObject {
                argument,
                size: dump.size,
                possible_address,
                storage: storage_for(&value),
            });
        }
        Ok(value)
    }

    /// Copies each object into the bundle, and gives the launch an allocation for it. `inspect`
    /// sees every chunk. If the launch is `finished`, every object must have a dump from after it.
    pub fn store(
        &self,
        writer: &Writer,
        launch: &mut Launch,
        mut inspect: impl FnMut(&[u8]),
    ) -> Result<()> {
        for object in &self.objects {
            let before = &self.dumps.before[&object.argument];
            let mut allocation = Allocation {
                storage: object.storage.clone(),
                access: Access::ReadWrite,
                size: object.size,
                identity: None,
                before: before.store(self.folder, writer, &mut inspect)?,
                after: None,
            };
            if launch.finished {
                let after = &self.dumps.after[&object.argument];
                if after.size != before.size {
                    let size_before = before.size;
                    return Err(self
                        .folder
                        .damaged(&after.file(), Damage::SizeChanged { size_before }));
                }
                allocation.after = Some(after.store(self.folder, writer, &mut inspect)?);
            }
            launch.allocations.push(allocation);
        }
        Ok(())
    }

    /// Checks that the dumps which were not used equal those that were. Otherwise an edit to one of
    /// them would be ignored, and the launch could pass in spite of it.
    pub fn check_unused_dumps(&self, writer: &Writer, launch: &Launch) -> Result<()> {
        for (index, argument) in launch.arguments.iter().enumerate() {
            let Some((viewed, _)) = argument.value.memory_range(&launch.allocations) else {
                continue;
            };
            if self.objects[viewed].argument == index {
                continue;
            }
            let allocation = &launch.allocations[viewed];
            self.check_copy(
                writer,
                &self.dumps.before[&index],
                allocation.size,
                &allocation.before,
            )?;
            if let Some(after) = &allocation.after {
                self.check_copy(writer, &self.dumps.after[&index], allocation.size, after)?;
            }
        }
        Ok(())
    }

    /// Fails unless a dump has this size and these contents.
    fn check_copy(
        &self,
        writer: &Writer,
        copy: &Dump,
        size: u64,
        contents: &Contents,
    ) -> Result<()> {
        if copy.size != size || copy.store(self.folder, writer, |_| {})? != *contents {
            return Err(self.folder.damaged(&copy.file(), Damage::CopiesDiffer));
        }
        Ok(())
    }
}

/// Returns how to store the object that an argument is set to. Whether a buffer is really SVM is
/// decided later, by [`super::svm`].
fn storage_for(value: &Value) -> Storage {
    match value {
        Value::Image { shape, .. } if shape.kind != ImageKind::D1Buffer => Storage::Image {
            shape: shape.clone(),
        },
        _ => Storage::Buffer,
    }
}

//! Questions about a context.

use super::error::{Result, check};
use super::info::{Info, related};
use crate::api::{ContextRef, DeviceRef, Handle, MemRef, Ref, driver, place_for};
use opencl_sys::{CL_CONTEXT_DEVICES, CL_MEM_CONTEXT};

impl<'a> ContextRef<'a> {
    pub fn devices(self) -> Result<Vec<DeviceRef<'a>>> {
        let handles: Vec<Handle> = self.list(CL_CONTEXT_DEVICES)?;
        // SAFETY: a context keeps its devices alive.
        let alive = |handle| unsafe { Ref::assume_alive(handle) };
        Ok(handles.into_iter().map(alive).collect())
    }

    /// Returns the channel order and type of each format that an image of this type may have.
    pub fn image_formats(self, flags: u64, image_type: u32) -> Result<Vec<[u32; 2]>> {
        // SAFETY: the context is alive, and each caller below has room for what it asks for.
        let ask = |room: u32, formats: usize, count: usize| unsafe {
            let context = self.handle();
            let status = driver::clGetSupportedImageFormats(
                context, flags, image_type, room, formats, count,
            );
            check("clGetSupportedImageFormats", status)
        };
        let mut count = 0u32;
        ask(0, 0, place_for(&mut count))?;
        let mut formats = vec![[0; 2]; count as usize];
        if count > 0 {
            ask(count, formats.as_mut_ptr() as usize, 0)?;
        }
        Ok(formats)
    }
}

impl<'a> MemRef<'a> {
    pub fn context(self) -> Result<ContextRef<'a>> {
        // SAFETY: a memory object keeps its context alive.
        unsafe { related(self, CL_MEM_CONTEXT) }
    }
}

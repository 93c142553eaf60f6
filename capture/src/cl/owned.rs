//! OpenCL references of our own.

use super::error::{Error, Result};
use crate::api::{Handle, Ref, driver, object, place_for};
use opencl_sys::CL_SUCCESS;
use std::marker::PhantomData;

/// A type of object whose references are counted.
pub trait Counted {
    const RELEASE: unsafe fn(Handle) -> i32;
}

impl Counted for object::Queue {
    const RELEASE: unsafe fn(Handle) -> i32 = driver::clReleaseCommandQueue;
}

impl Counted for object::Mem {
    const RELEASE: unsafe fn(Handle) -> i32 = driver::clReleaseMemObject;
}

impl Counted for object::Program {
    const RELEASE: unsafe fn(Handle) -> i32 = driver::clReleaseProgram;
}

impl Counted for object::Kernel {
    const RELEASE: unsafe fn(Handle) -> i32 = driver::clReleaseKernel;
}

/// One reference to an object, which is released when this is dropped.
pub struct Owned<K: Counted> {
    handle: Handle,
    object: PhantomData<K>,
}

impl<K: Counted> Owned<K> {
    /// # Safety
    /// The caller has a reference to this object of the type `K`, and gives it up.
    pub(super) unsafe fn adopt(handle: Handle) -> Self {
        Owned {
            handle,
            object: PhantomData,
        }
    }

    /// Makes an object with the function named `call`. `create` is given the place for the status.
    ///
    /// # Safety
    /// `create` returns NULL or a new object of the type `K`.
    pub(super) unsafe fn create(
        call: &'static str,
        create: impl FnOnce(usize) -> Handle,
    ) -> Result<Self> {
        let handle = created(call, create)?;
        // SAFETY: as the caller promises.
        Ok(unsafe { Owned::adopt(handle) })
    }

    pub fn handle(&self) -> Handle {
        self.handle
    }

    pub fn as_ref(&self) -> Ref<'_, K> {
        // SAFETY: we hold a reference.
        unsafe { Ref::assume_alive(self.handle) }
    }
}

impl<K: Counted> Drop for Owned<K> {
    fn drop(&mut self) {
        // SAFETY: we hold this reference.
        unsafe { K::RELEASE(self.handle) };
    }
}

/// Runs a `clCreate...` function named `call`. `create` is given the place for the status.
pub(super) fn created(call: &'static str, create: impl FnOnce(usize) -> Handle) -> Result<Handle> {
    let mut status = CL_SUCCESS;
    let handle = create(place_for(&mut status));
    handle.non_null().ok_or(Error { call, status })
}

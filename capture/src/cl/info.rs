//! The `clGet...Info` functions, behind one trait.

use super::error::{Result, check};
use crate::api::{
    ContextRef, DeviceRef, EventRef, Handle, KernelRef, MemRef, PlatformRef, ProgramRef, QueueRef,
    Ref, SamplerRef, driver, place_for,
};
use bytemuck::Pod;

/// Something that the driver can be asked about. Each `name` is a constant such as `CL_MEM_SIZE`.
pub trait Info: Copy {
    /// The name of the function that asks.
    const FUNCTION: &'static str;

    /// Calls that function, and returns its status.
    ///
    /// # Safety
    /// The arguments are as that function requires.
    unsafe fn ask(self, name: u32, size: usize, value: usize, size_ret: usize) -> i32;

    /// Returns an answer that has the size of a `T`.
    fn value<T: Pod>(self, name: u32) -> Result<T> {
        let mut value = T::zeroed();
        let place = place_for(&mut value);
        // SAFETY: there is room for a `T`. It holds zeros, so it leads the driver nowhere else.
        let status = unsafe { self.ask(name, size_of::<T>(), place, 0) };
        check(Self::FUNCTION, status)?;
        Ok(value)
    }

    /// Returns an answer that is an array.
    fn list<T: Pod>(self, name: u32) -> Result<Vec<T>> {
        let mut size = 0usize;
        // SAFETY: only the size is asked for.
        let status = unsafe { self.ask(name, 0, 0, place_for(&mut size)) };
        check(Self::FUNCTION, status)?;

        let mut items = vec![T::zeroed(); size.div_ceil(size_of::<T>())];
        if !items.is_empty() {
            // SAFETY: there is room for `size` bytes, which hold zeros.
            let status = unsafe { self.ask(name, size, items.as_mut_ptr() as usize, 0) };
            check(Self::FUNCTION, status)?;
        }
        Ok(items)
    }

    /// Returns a `cl_uint`.
    fn uint(self, name: u32) -> Result<u32> {
        self.value(name)
    }

    /// Returns a `cl_ulong`, a `size_t` or an address.
    fn word(self, name: u32) -> Result<u64> {
        self.value(name)
    }

    fn words(self, name: u32) -> Result<Vec<u64>> {
        self.list(name)
    }

    fn bytes(self, name: u32) -> Result<Vec<u8>> {
        self.list(name)
    }

    fn text(self, name: u32) -> Result<String> {
        let bytes = self.bytes(name)?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(text.trim_end_matches('\0').into())
    }
}

/// Returns an object that another one names.
///
/// # Safety
/// The answer is an object of the type `K`, which `subject` keeps alive during `'a`.
pub(super) unsafe fn related<'a, K>(subject: impl Info, name: u32) -> Result<Ref<'a, K>> {
    let handle: Handle = subject.value(name)?;
    // SAFETY: as the caller promises.
    Ok(unsafe { Ref::assume_alive(handle) })
}

/// A memory object, asked about as an image.
#[derive(Clone, Copy)]
pub struct ImageOf<'a>(pub MemRef<'a>);

/// The times of an event's command.
#[derive(Clone, Copy)]
pub struct ProfileOf<'a>(pub EventRef<'a>);

/// A program's build for one device.
#[derive(Clone, Copy)]
pub struct BuildOf<'a> {
    pub program: ProgramRef<'a>,
    pub device: DeviceRef<'a>,
}

/// One parameter of a kernel.
#[derive(Clone, Copy)]
pub struct ParameterOf<'a> {
    pub kernel: KernelRef<'a>,
    pub index: u32,
}

/// A kernel's work-groups on one device.
#[derive(Clone, Copy)]
pub struct WorkGroupOf<'a> {
    pub kernel: KernelRef<'a>,
    pub device: DeviceRef<'a>,
}

/// Implements [`Info`] for each subject, given its function and that function's first arguments.
macro_rules! subjects {
    ($($type:ident: |$subject:ident| $function:ident($($argument:expr),*);)*) => {$(
        impl Info for $type<'_> {
            const FUNCTION: &'static str = stringify!($function);

            unsafe fn ask(self, name: u32, size: usize, value: usize, size_ret: usize) -> i32 {
                let $subject = self;
                // SAFETY: the objects are alive, and the caller vouches for the rest.
                unsafe { driver::$function($($argument,)* name, size, value, size_ret) }
            }
        }
    )*};
}

subjects! {
    PlatformRef: |platform| clGetPlatformInfo(platform.handle());
    DeviceRef: |device| clGetDeviceInfo(device.handle());
    ContextRef: |context| clGetContextInfo(context.handle());
    QueueRef: |queue| clGetCommandQueueInfo(queue.handle());
    MemRef: |mem| clGetMemObjectInfo(mem.handle());
    ImageOf: |image| clGetImageInfo(image.0.handle());
    SamplerRef: |sampler| clGetSamplerInfo(sampler.handle());
    ProgramRef: |program| clGetProgramInfo(program.handle());
    BuildOf: |build| clGetProgramBuildInfo(build.program.handle(), build.device.handle());
    KernelRef: |kernel| clGetKernelInfo(kernel.handle());
    ParameterOf: |parameter| clGetKernelArgInfo(parameter.kernel.handle(), parameter.index);
    WorkGroupOf: |group| clGetKernelWorkGroupInfo(group.kernel.handle(), group.device.handle());
    EventRef: |event| clGetEventInfo(event.handle());
    ProfileOf: |profile| clGetEventProfilingInfo(profile.0.handle());
}

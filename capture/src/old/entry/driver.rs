//! The library's own questions to the driver, and its own events.
//!
//! Every `Handle` comes from the application or the driver, so passing one back is as sound as the application's
//! own call.

use super::Handle;
use super::call::{list, out};
use super::table::cl;
use clreplay_format::launch::Device;
use opencl_sys::*;
use std::ffi::CString;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A failed call of ours.
#[derive(Debug)]
pub struct Error(pub &'static str, pub i32);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} failed with {}", self.0, super::names::status(self.1))
    }
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn check(call: &'static str, status: i32) -> Result<()> {
    if status == CL_SUCCESS {
        Ok(())
    } else {
        Err(Error(call, status))
    }
}

/// What a `clGet...Info` call can be asked about.
#[derive(Clone, Copy)]
pub enum About {
    Platform(Handle),
    Device(Handle),
    Queue(Handle),
    Mem(Handle),
    Image(Handle),
    Sampler(Handle),
    Program(Handle),
    Build { program: Handle, device: Handle },
    Kernel(Handle),
    Argument { kernel: Handle, index: u32 },
    Event(Handle),
}

impl About {
    fn ask(self, name: u32, value: &mut [u8]) -> Result<usize> {
        let mut length = 0usize;
        let (size, value, ret) = (
            value.len(),
            if value.is_empty() {
                0
            } else {
                value.as_mut_ptr() as usize
            },
            out(&mut length),
        );
        // SAFETY: `value` has room for `size` bytes, and no name that we ask for has pointers in its answer followed.
        let (call, status) = unsafe {
            match self {
                About::Platform(it) => (
                    "clGetPlatformInfo",
                    cl::clGetPlatformInfo(it, name, size, value, ret),
                ),
                About::Device(it) => (
                    "clGetDeviceInfo",
                    cl::clGetDeviceInfo(it, name, size, value, ret),
                ),
                About::Queue(it) => (
                    "clGetCommandQueueInfo",
                    cl::clGetCommandQueueInfo(it, name, size, value, ret),
                ),
                About::Mem(it) => (
                    "clGetMemObjectInfo",
                    cl::clGetMemObjectInfo(it, name, size, value, ret),
                ),
                About::Image(it) => (
                    "clGetImageInfo",
                    cl::clGetImageInfo(it, name, size, value, ret),
                ),
                About::Sampler(it) => (
                    "clGetSamplerInfo",
                    cl::clGetSamplerInfo(it, name, size, value, ret),
                ),
                About::Program(it) => (
                    "clGetProgramInfo",
                    cl::clGetProgramInfo(it, name, size, value, ret),
                ),
                About::Build { program, device } => (
                    "clGetProgramBuildInfo",
                    cl::clGetProgramBuildInfo(program, device, name, size, value, ret),
                ),
                About::Kernel(it) => (
                    "clGetKernelInfo",
                    cl::clGetKernelInfo(it, name, size, value, ret),
                ),
                About::Argument { kernel, index } => (
                    "clGetKernelArgInfo",
                    cl::clGetKernelArgInfo(kernel, index, name, size, value, ret),
                ),
                About::Event(it) => (
                    "clGetEventInfo",
                    cl::clGetEventInfo(it, name, size, value, ret),
                ),
            }
        };
        check(call, status).map(|()| length)
    }

    fn fixed<const N: usize>(self, name: u32) -> Result<[u8; N]> {
        let mut value = [0; N];
        self.ask(name, &mut value).map(|_| value)
    }

    pub fn uint(self, name: u32) -> Result<u32> {
        self.fixed(name).map(u32::from_ne_bytes)
    }

    /// A `cl_ulong`, a `size_t` or an address.
    pub fn word(self, name: u32) -> Result<u64> {
        self.fixed(name).map(u64::from_ne_bytes)
    }

    pub fn handle(self, name: u32) -> Result<Handle> {
        self.fixed(name).map(usize::from_ne_bytes).map(Handle)
    }

    pub fn bytes(self, name: u32) -> Result<Vec<u8>> {
        let mut value = vec![0; self.ask(name, &mut [])?];
        self.ask(name, &mut value).map(|_| value)
    }

    pub fn words(self, name: u32) -> Result<Vec<u64>> {
        Ok(self
            .bytes(name)?
            .as_chunks()
            .0
            .iter()
            .map(|word| u64::from_ne_bytes(*word))
            .collect())
    }

    pub fn handles(self, name: u32) -> Result<Vec<Handle>> {
        Ok(self
            .words(name)?
            .into_iter()
            .map(|word| Handle(word as usize))
            .collect())
    }

    pub fn text(self, name: u32) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(name)?)
            .trim_end_matches('\0')
            .into())
    }
}

pub fn describe(device: Handle) -> Result<Device> {
    let about = About::Device(device);
    Ok(Device {
        name: about.text(CL_DEVICE_NAME)?.trim().into(),
        platform: About::Platform(about.handle(CL_DEVICE_PLATFORM)?).text(CL_PLATFORM_NAME)?,
        driver: about.text(CL_DRIVER_VERSION)?,
        version: about.text(CL_DEVICE_VERSION)?.trim().into(),
        address_bits: about.uint(CL_DEVICE_ADDRESS_BITS)?,
        big_endian: about.uint(CL_DEVICE_ENDIAN_LITTLE)? == CL_FALSE,
    })
}

/// A reference of our own, released when dropped.
pub struct Owned(pub Handle, pub unsafe fn(Handle) -> i32);

impl Owned {
    pub fn handle(&self) -> Handle {
        self.0
    }

    pub fn made(
        call: &'static str,
        release: unsafe fn(Handle) -> i32,
        create: impl FnOnce(usize) -> Handle,
    ) -> Result<Owned> {
        let mut status = CL_SUCCESS;
        match create(out(&mut status)) {
            Handle::NULL => Err(Error(call, status)),
            made => Ok(Owned(made, release)),
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: we hold this reference, and the function releases its kind of object.
        unsafe { self.1(self.0) };
    }
}

/// A kernel that the application never sees. It must be dropped soon: it would make a rebuild fail.
pub fn private_kernel(program: Handle, name: &str) -> Result<Owned> {
    let name = CString::new(name).unwrap_or_default();
    // SAFETY: the name outlives the call.
    Owned::made("clCreateKernel", cl::clReleaseKernel, |status| unsafe {
        cl::clCreateKernel(program, name.as_ptr() as usize, status)
    })
}

/// Whether a parameter that took eight bytes is a pointer: only a pointer also takes NULL. Not for images, where
/// some drivers crash.
pub fn takes_null(kernel: &Owned, index: u32) -> Option<bool> {
    // SAFETY: a NULL value is not read.
    match unsafe { cl::clSetKernelArg(kernel.0, index, size_of::<Handle>(), 0) } {
        CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY => None,
        status => Some(status == CL_SUCCESS),
    }
}

pub fn flush(queue: Handle) {
    // SAFETY: see the top of the file.
    persist(|| unsafe { cl::clFlush(queue) });
}

pub struct Event {
    owned: Owned,
    /// Set if a further reference could not be had, and ours went in its place.
    given_away: AtomicBool,
}

impl From<Owned> for Event {
    fn from(owned: Owned) -> Event {
        Event {
            owned,
            given_away: false.into(),
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if *self.given_away.get_mut() {
            self.owned.1 = |_| CL_SUCCESS;
        }
    }
}

/// A user event that completes when dropped, so that no path of ours leaves a kernel waiting. The driver may run
/// the application's callbacks inside the drop.
pub struct Gate(Event);

impl Gate {
    pub fn new(context: Handle) -> Result<Gate> {
        // SAFETY: see the top of the file.
        let create = |status| unsafe { cl::clCreateUserEvent(context, status) };
        Ok(Gate(
            Owned::made("clCreateUserEvent", cl::clReleaseEvent, create)?.into(),
        ))
    }

    pub fn handle(&self) -> Handle {
        self.0.handle()
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        // SAFETY: we hold a reference.
        persist(|| unsafe { cl::clSetUserEventStatus(self.handle(), CL_COMPLETE) });
    }
}

/// Tries again after a shortage, for calls whose failure the application would feel.
fn persist(mut call: impl FnMut() -> i32) -> i32 {
    let is_shortage = |status: &i32| [CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY].contains(status);
    (0..3)
        .map(|_| call())
        .find(|status| !is_shortage(status))
        .unwrap_or(CL_OUT_OF_RESOURCES)
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    Complete,
    Failed(i32),
}

impl Event {
    /// The event of the command that `enqueue` puts in a queue; it is given the address for it.
    pub fn of(call: &'static str, enqueue: impl FnOnce(usize) -> i32) -> Result<Event> {
        let mut event = Handle::NULL;
        check(call, enqueue(out(&mut event))).map(|()| Owned(event, cl::clReleaseEvent).into())
    }

    /// Completes after `wait_list`, or after everything in the queue if that is empty.
    pub fn marker(queue: Handle, wait_list: &[Handle]) -> Result<Event> {
        // SAFETY: the list outlives the call.
        Event::of("clEnqueueMarkerWithWaitList", |event| unsafe {
            cl::clEnqueueMarkerWithWaitList(queue, wait_list.len() as u32, list(wait_list), event)
        })
    }

    pub fn handle(&self) -> Handle {
        self.owned.0
    }

    /// A further reference, for the application or for a callback to release.
    pub fn retained(&self) -> Handle {
        // SAFETY: we hold a reference.
        if persist(|| unsafe { cl::clRetainEvent(self.handle()) }) != CL_SUCCESS {
            self.given_away.store(true, Ordering::Relaxed);
        }
        self.handle()
    }

    pub fn share(&self) -> Event {
        Owned(self.retained(), cl::clReleaseEvent).into()
    }

    pub fn state(&self) -> State {
        let (mut status, name) = (CL_QUEUED, CL_EVENT_COMMAND_EXECUTION_STATUS);
        // SAFETY: `status` has room for the answer.
        match (
            persist(|| unsafe { cl::clGetEventInfo(self.handle(), name, 4, out(&mut status), 0) }),
            status,
        ) {
            (CL_SUCCESS, CL_COMPLETE) => State::Complete,
            (CL_SUCCESS, 1..) => State::Running,
            (CL_SUCCESS, code) | (code, _) => State::Failed(code),
        }
    }

    /// Waits, but not for ever: the command may be waiting for the very thread that is calling.
    pub fn wait(&self, patience: Duration) -> State {
        let start = Instant::now();
        loop {
            let (state, waited) = (self.state(), start.elapsed());
            if state != State::Running || waited >= patience {
                return state;
            }
            match waited.as_micros() {
                ..300 => std::thread::yield_now(),
                _ => std::thread::sleep((waited / 16).min(Duration::from_millis(2))),
            }
        }
    }

    /// Waits for commands that nothing holds up.
    pub fn wait_for_all(events: &[Event]) -> Result<()> {
        let handles: Vec<_> = events.iter().map(Event::handle).collect();
        if handles.is_empty() {
            return Ok(());
        }
        // SAFETY: the list outlives the call.
        check("clWaitForEvents", unsafe {
            cl::clWaitForEvents(handles.len() as u32, list(&handles))
        })
    }
}

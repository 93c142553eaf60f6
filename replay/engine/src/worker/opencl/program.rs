//! A program object, and the single calls that make, compile and link one.
//!
//! The `Program` of `opencl3` is not used. It takes source only as UTF-8, cannot pass NULL for the
//! options (which a driver may treat differently from an empty string), and drops the result of a
//! failed link, which holds the log.

use super::loader::{self, MISSING_FUNCTION, c_string, error_of};
use super::session::Session;
use crate::worker::api_version::ApiVersion;
use crate::worker::failure::{Call, ClError};
use clreplay_format::program::Constant;
use opencl_sys::clCreateProgramWithILKHR_fn;
use opencl3::program::{
    CL_PROGRAM_BUILD_LOG, CL_PROGRAM_KERNEL_NAMES, CL_SUCCESS, cl_program,
    create_program_with_binary, create_program_with_builtin_kernels, create_program_with_il,
    get_program_build_data, get_program_data, release_program, set_program_specialization_constant,
};
use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// The number of devices that every call here is for.
const ONE_DEVICE: u32 = 1;

/// An owned reference to a program object.
pub(in crate::worker) struct ClProgram {
    handle: cl_program,
    session: Arc<Session>,
}

/// A header that is handed to the compiler, and not read from disk.
pub(super) struct EmbeddedHeader {
    /// The name by which it is included.
    pub name: CString,
    pub text: ClProgram,
}

/// The error of a compiler or a linker.
pub(super) struct Rejection {
    pub code: i32,
    pub log: String,
}

impl ClProgram {
    pub(super) fn from_source(session: &Arc<Session>, text: &[u8]) -> Result<ClProgram, ClError> {
        // A length of 0 would tell the driver to look for a NUL.
        let text = if text.is_empty() { b"\n" } else { text };
        let strings = [text.as_ptr().cast::<c_char>()];
        let lengths = [text.len()];
        let mut code = MISSING_FUNCTION;
        // SAFETY: the one string has the length that is given, and the new reference is ours.
        let program = unsafe {
            let handle = loader::functions().clCreateProgramWithSource(
                session.context.get(),
                1,
                strings.as_ptr(),
                lengths.as_ptr(),
                &mut code,
            );
            ClProgram::adopt_if_any(session, handle)
        };
        program.ok_or(Call::CreateProgramWithSource.failed_with(code))
    }

    pub(super) fn from_spirv(session: &Arc<Session>, module: &[u8]) -> Result<ClProgram, ClError> {
        if session.info.is_older_than(ApiVersion::V2_1) {
            return ClProgram::from_spirv_by_extension(session, module);
        }
        let handle = create_program_with_il(session.context.get(), module)
            .map_err(error_of(Call::CreateProgramWithIl))?;
        // SAFETY: the new reference is ours.
        Ok(unsafe { ClProgram::adopt(session, handle) })
    }

    /// Uses `cl_khr_il_program`, which is how a driver takes SPIR-V before OpenCL 2.1.
    fn from_spirv_by_extension(
        session: &Arc<Session>,
        module: &[u8],
    ) -> Result<ClProgram, ClError> {
        let context = session.context.get();
        let mut code = MISSING_FUNCTION;
        // SAFETY: this is the function's type, the module has the length that is given, and the new
        // reference is ours.
        let program = unsafe {
            let create: clCreateProgramWithILKHR_fn =
                session.extension(c"clCreateProgramWithILKHR");
            let handle = create
                .map(|create| create(context, module.as_ptr().cast(), module.len(), &mut code));
            ClProgram::adopt_if_any(session, handle)
        };
        program.ok_or(Call::CreateProgramWithIl.failed_with(code))
    }

    pub(super) fn from_binary(session: &Arc<Session>, binary: &[u8]) -> Result<ClProgram, ClError> {
        let devices = [session.device.id()];
        // SAFETY: the device is the context's, and the new reference is ours.
        unsafe {
            let handle = create_program_with_binary(session.context.get(), &devices, &[binary])
                .map_err(error_of(Call::CreateProgramWithBinary))?;
            Ok(ClProgram::adopt(session, handle))
        }
    }

    /// Makes a program of the built-in kernels in `names`, which has semicolons between them.
    pub(super) fn from_built_in(session: &Arc<Session>, names: &str) -> Result<ClProgram, ClError> {
        let devices = [session.device.id()];
        // SAFETY: the device is the context's, and the new reference is ours.
        unsafe {
            let handle = create_program_with_builtin_kernels(
                session.context.get(),
                &devices,
                &c_string(names),
            )
            .map_err(error_of(Call::CreateProgramWithBuiltInKernels))?;
            Ok(ClProgram::adopt(session, handle))
        }
    }

    /// Links compiled programs and libraries into a new program.
    pub(super) fn link(
        session: &Arc<Session>,
        inputs: &[ClProgram],
        options: Option<&str>,
    ) -> Result<ClProgram, Rejection> {
        let options = options.map(c_string);
        let handles: Vec<_> = inputs.iter().map(ClProgram::handle).collect();
        let mut code = MISSING_FUNCTION;
        // SAFETY: each list has the length that is given. Without a callback, the call returns only
        // when the link has ended. The new reference is ours.
        let linked = unsafe {
            let handle = loader::functions().clLinkProgram(
                session.context.get(),
                ONE_DEVICE,
                &session.device.id(),
                text_or_null(options.as_deref()),
                handles.len() as u32,
                list_or_null(&handles),
                None,
                null_mut(),
                &mut code,
            );
            ClProgram::adopt_if_any(session, handle)
        };
        let Some(linked) = linked else {
            let log = String::new();
            return Err(Rejection { code, log });
        };
        linked.check_step(Some(code))?;
        Ok(linked)
    }

    /// # Safety
    ///
    /// `handle` must be a program of the session's context, and the reference the caller's to give.
    unsafe fn adopt(session: &Arc<Session>, handle: cl_program) -> ClProgram {
        ClProgram {
            handle,
            session: session.clone(),
        }
    }

    /// # Safety
    ///
    /// As for [`ClProgram::adopt`], if there is a handle and it is not NULL.
    unsafe fn adopt_if_any(
        session: &Arc<Session>,
        handle: Option<cl_program>,
    ) -> Option<ClProgram> {
        let handle = handle.filter(|handle| !handle.is_null())?;
        // SAFETY: the caller vouches for the handle.
        Some(unsafe { ClProgram::adopt(session, handle) })
    }

    pub(super) fn handle(&self) -> cl_program {
        self.handle
    }

    pub(super) fn session(&self) -> &Arc<Session> {
        &self.session
    }

    /// Returns the names of the kernels of a program that has been built.
    pub(super) fn kernel_names(&self) -> Result<Vec<String>, ClError> {
        let list = get_program_data(self.handle, CL_PROGRAM_KERNEL_NAMES)
            .map_err(error_of(Call::GetProgramInfo))?;
        let list = String::from_utf8_lossy(&list);
        let names = list.split([';', '\0']).map(str::trim);
        Ok(names
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect())
    }

    /// Sets a specialization constant of a SPIR-V module.
    pub(super) fn specialize(&self, constant: &Constant) -> Result<(), ClError> {
        let value = &constant.bytes;
        // SAFETY: the driver copies as many bytes as the value has.
        unsafe {
            set_program_specialization_constant(
                self.handle,
                constant.id,
                value.len(),
                value.as_ptr().cast(),
            )
        }
        .map_err(error_of(Call::SetProgramSpecializationConstant))
    }

    /// Compiles and links the program in one step.
    pub(super) fn build(&self, options: Option<&str>) -> Result<(), Rejection> {
        let options = options.map(c_string);
        // SAFETY: the options are NULL or end in a NUL. Without a callback, the call returns only
        // when the build has ended.
        let status = unsafe {
            loader::functions().clBuildProgram(
                self.handle,
                ONE_DEVICE,
                &self.session.device.id(),
                text_or_null(options.as_deref()),
                None,
                null_mut(),
            )
        };
        self.check_step(status)
    }

    /// Compiles the program into an input for [`ClProgram::link`].
    pub(super) fn compile(
        &self,
        options: Option<&str>,
        headers: &[EmbeddedHeader],
    ) -> Result<(), Rejection> {
        let options = options.map(c_string);
        let texts: Vec<_> = headers.iter().map(|header| header.text.handle).collect();
        let names: Vec<_> = headers.iter().map(|header| header.name.as_ptr()).collect();
        // SAFETY: both lists have the length that is given, and each string ends in a NUL. Without
        // a callback, the call returns only when the compiler has ended.
        let status = unsafe {
            loader::functions().clCompileProgram(
                self.handle,
                ONE_DEVICE,
                &self.session.device.id(),
                text_or_null(options.as_deref()),
                headers.len() as u32,
                list_or_null(&texts),
                list_or_null(&names),
                None,
                null_mut(),
            )
        };
        self.check_step(status)
    }

    /// Checks the status of a build, a compilation or a link, and fetches the log if it has failed.
    fn check_step(&self, status: Option<i32>) -> Result<(), Rejection> {
        let code = status.unwrap_or(MISSING_FUNCTION);
        if code == CL_SUCCESS {
            return Ok(());
        }
        let device = self.session.device.id();
        let log =
            get_program_build_data(self.handle, device, CL_PROGRAM_BUILD_LOG).unwrap_or_default();
        let log = String::from_utf8_lossy(&log).trim_end_matches('\0').into();
        Err(Rejection { code, log })
    }
}

impl Drop for ClProgram {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and nothing uses it after this.
        let _ = unsafe { release_program(self.handle) };
    }
}

fn text_or_null(text: Option<&CStr>) -> *const c_char {
    text.map_or(null(), CStr::as_ptr)
}

/// Returns a list as OpenCL takes it: an empty one must be NULL.
fn list_or_null<T>(items: &[T]) -> *const T {
    if items.is_empty() {
        null()
    } else {
        items.as_ptr()
    }
}

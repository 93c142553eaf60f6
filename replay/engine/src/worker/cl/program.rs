//! Building a program from its recipe.

use super::{Error, Kernel, Result, Session, check, loader, status_name};
use crate::build::mirror::Mirror;
use crate::verdict::Verdict;
use crate::worker::protocol::Failure;
use clreplay_format::program::{Code, Program};
use opencl_sys::*;
use std::ffi::{CString, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

pub struct Built(cl_program);

impl Drop for Built {
    fn drop(&mut self) {
        loader().clReleaseProgram(self.0);
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

fn list<T>(items: &[T]) -> *const T {
    if items.is_empty() {
        null()
    } else {
        items.as_ptr()
    }
}

impl Built {
    fn made(
        call: &'static str,
        create: impl FnOnce(&mut i32) -> Option<cl_program>,
    ) -> Result<Built> {
        let mut code = CL_INVALID_OPERATION;
        create(&mut code)
            .filter(|program| !program.is_null())
            .map(Built)
            .ok_or(Error { call, code })
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        cl3::kernel::create_kernel(self.0, &c_string(name))
            .map(Kernel::new)
            .map_err(super::during("clCreateKernel"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::new(Verdict::BuildFailed, error)
    }
}

impl Session {
    /// Headers are laid out under `folder`. This changes the working directory.
    pub fn build(&self, program: &Program, folder: &Path) -> std::result::Result<Built, Failure> {
        self.make(program, folder, false)
    }

    fn source(&self, text: &[u8]) -> Result<Built> {
        // A length of 0 would mean a C string.
        let text = if text.is_empty() { b"\n" } else { text };
        Built::made("clCreateProgramWithSource", |code| {
            loader().clCreateProgramWithSource(
                self.context.get(),
                1,
                &text.as_ptr().cast(),
                &text.len(),
                code,
            )
        })
    }

    fn il(&self, module: &[u8]) -> Result<Built> {
        type Create =
            unsafe extern "C" fn(cl_context, *const c_void, usize, *mut i32) -> cl_program;
        let (context, bytes) = (self.context.get(), module.as_ptr().cast());
        Built::made("clCreateProgramWithIL", |code| {
            match self.info.device.version.starts_with("OpenCL 1.")
                || self.info.device.version.starts_with("OpenCL 2.0")
            {
                // SAFETY: this is the function's type, and the module outlives the call.
                true => unsafe {
                    Some(self.extension::<Create>(c"clCreateProgramWithILKHR")?(
                        context,
                        bytes,
                        module.len(),
                        code,
                    ))
                },
                false => loader().clCreateProgramWithIL(context, bytes, module.len(), code),
            }
        })
    }

    /// With `to_link`, the result is an input for the linker.
    fn make(
        &self,
        program: &Program,
        folder: &Path,
        to_link: bool,
    ) -> std::result::Result<Built, Failure> {
        let (context, device) = (self.context.get(), self.device.id());
        let (mut options, mut headers, mut names) = (
            program.options.as_deref().map(c_string),
            Vec::new(),
            Vec::new(),
        );
        let mut _mirror = None;
        let built = match &program.code {
            Code::Source(source) => {
                let mirror = Mirror::new(source, program.options.as_deref())?;
                let root = _mirror
                    .insert(tempfile::tempdir_in(folder).map_err(anyhow::Error::from)?)
                    .path();
                std::env::set_current_dir(mirror.write(root)?).map_err(anyhow::Error::from)?;
                mirror.check_contained(root)?;
                options = mirror.options.as_deref().map(c_string);
                for header in &mirror.embedded {
                    headers.push(self.source(&header.text)?);
                    names.push(c_string(&header.path));
                }
                self.source(&mirror.text)?
            }
            Code::Il { module, constants } => {
                let built = self.il(module)?;
                for constant in constants {
                    let set = loader().clSetProgramSpecializationConstant(
                        built.0,
                        constant.id,
                        constant.bytes.len(),
                        constant.bytes.as_ptr().cast(),
                    );
                    check("clSetProgramSpecializationConstant", set).map_err(|error| {
                        error.unsupported("a specialization constant was refused")
                    })?;
                }
                built
            }
            Code::Binary { binary } => Built::made("clCreateProgramWithBinary", |code| {
                loader().clCreateProgramWithBinary(
                    context,
                    1,
                    &device,
                    &binary.len(),
                    &binary.as_ptr(),
                    null_mut(),
                    code,
                )
            })?,
            Code::BuiltIn { kernels } => {
                let built = Built::made("clCreateProgramWithBuiltInKernels", |code| {
                    loader().clCreateProgramWithBuiltInKernels(
                        context,
                        1,
                        &device,
                        c_string(kernels).as_ptr(),
                        code,
                    )
                });
                let built = built.map_err(|error| {
                    error.unsupported(&format!("it needs the built-in kernels {kernels}"))
                })?;
                // Some drivers want this and others refuse it. PoCL can list kernels whose code is not installed.
                let code = loader().clBuildProgram(built.0, 1, &device, null(), None, null_mut());
                if code == Some(CL_BUILD_PROGRAM_FAILURE) {
                    let reason = format!(
                        "it needs the built-in kernels {kernels}, which this driver fails to load"
                    );
                    return Err(Failure::new(Verdict::Unsupported, reason));
                }
                return Ok(built);
            }
            Code::Linked { inputs } => {
                let inputs = inputs
                    .iter()
                    .map(|input| self.make(input, folder, true))
                    .collect::<std::result::Result<Vec<_>, _>>()?;
                return self.link(
                    &inputs,
                    options.as_ref().map_or(null(), |options| options.as_ptr()),
                );
            }
        };
        let options = options.as_ref().map_or(null(), |options| options.as_ptr());
        let (handles, names): (Vec<_>, Vec<_>) = headers
            .iter()
            .zip(&names)
            .map(|(header, name)| (header.0, name.as_ptr()))
            .unzip();
        let status = match (&program.code, to_link || !headers.is_empty()) {
            (Code::Binary { .. }, true) => Some(CL_SUCCESS),
            (_, true) => loader().clCompileProgram(
                built.0,
                1,
                &device,
                options,
                handles.len() as u32,
                list(&handles),
                list(&names),
                None,
                null_mut(),
            ),
            (_, false) => loader().clBuildProgram(built.0, 1, &device, options, None, null_mut()),
        };
        // The mirror is about to go, and some compilers abort without a working directory.
        let _ = std::env::set_current_dir(folder);
        self.judge(
            Some(&built),
            status.unwrap_or(CL_INVALID_OPERATION),
            "build",
        )?;
        if to_link || headers.is_empty() {
            Ok(built)
        } else {
            self.link(&[built], null())
        }
    }

    fn link(
        &self,
        inputs: &[Built],
        options: *const std::ffi::c_char,
    ) -> std::result::Result<Built, Failure> {
        let (handles, mut code): (Vec<_>, _) = (
            inputs.iter().map(|input| input.0).collect(),
            CL_INVALID_OPERATION,
        );
        let linked = loader().clLinkProgram(
            self.context.get(),
            1,
            &self.device.id(),
            options,
            handles.len() as u32,
            list(&handles),
            None,
            null_mut(),
            &mut code,
        );
        let linked = linked.filter(|program| !program.is_null()).map(Built);
        self.judge(linked.as_ref(), code, "link")?;
        Ok(linked.ok_or(Error {
            call: "clLinkProgram",
            code,
        })?)
    }

    fn judge(
        &self,
        program: Option<&Built>,
        status: i32,
        step: &str,
    ) -> std::result::Result<(), Failure> {
        if status == CL_SUCCESS {
            return Ok(());
        }
        let log = program.and_then(|program| {
            cl3::program::get_program_build_data(program.0, self.device.id(), CL_PROGRAM_BUILD_LOG)
                .ok()
        });
        let log = String::from_utf8_lossy(&log.unwrap_or_default())
            .trim_end_matches('\0')
            .into();
        Err(Failure {
            log,
            ..Failure::new(
                Verdict::BuildFailed,
                format!("the {step} failed with {}", status_name(status)),
            )
        })
    }
}

//! Builds a recorded program by repeating the steps that the application took.

use super::loader::c_string;
use super::program::{ClProgram, EmbeddedHeader, Rejection};
use super::session::Session;
use crate::build::Mirror;
use crate::worker::failure::{BuildStep, Cause, ClError, Refusal, RunFailure, Stage};
use clreplay_format::program::{Code, Constant, Program, Source};
use opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use std::env;
use std::path::Path;
use std::sync::Arc;
use tempfile::TempDir;

/// Builds a program that kernels can be created from.
///
/// It lays headers out under `folder`, and changes this process's working directory.
pub(super) fn build(
    session: &Arc<Session>,
    program: &Program,
    folder: &Path,
) -> Result<ClProgram, RunFailure> {
    Builder { session, folder }.make(program, Goal::Executable)
}

/// What a program, or a part of one, is to become.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Executable,
    LinkerInput,
}

struct Builder<'a> {
    session: &'a Arc<Session>,
    folder: &'a Path,
}

impl Builder<'_> {
    fn make(&self, program: &Program, goal: Goal) -> Result<ClProgram, RunFailure> {
        let options = program.options.as_deref();
        match &program.code {
            Code::Source(source) => self.make_from_source(source, options, goal),
            Code::Il { module, constants } => {
                let program = self.load_spirv(module, constants)?;
                compile_for(goal, program, options)
            }
            Code::Binary { binary } => {
                let program = ClProgram::from_binary(self.session, binary).map_err(not_created)?;
                match goal {
                    Goal::Executable => compile_for(goal, program, options),
                    // It is a compiled object or a library already.
                    Goal::LinkerInput => Ok(program),
                }
            }
            Code::BuiltIn { kernels } => self.load_built_in(kernels).map_err(failure),
            Code::Linked { inputs } => {
                let compiled = inputs
                    .iter()
                    .map(|input| self.make(input, Goal::LinkerInput));
                self.link(&compiled.collect::<Result<Vec<_>, _>>()?, options)
            }
        }
    }

    fn make_from_source(
        &self,
        source: &Source,
        options: Option<&str>,
        goal: Goal,
    ) -> Result<ClProgram, RunFailure> {
        let mirror = Mirror::new(source, options)
            .map_err(Cause::unreadable)
            .map_err(failure)?;
        let _inside_mirror = InsideMirror::enter(&mirror, self.folder).map_err(failure)?;
        let options = mirror.options.as_deref();

        let mut headers = Vec::new();
        for header in &mirror.embedded {
            headers.push(EmbeddedHeader {
                name: c_string(&header.path),
                text: ClProgram::from_source(self.session, &header.text).map_err(not_created)?,
            });
        }
        let program = ClProgram::from_source(self.session, &mirror.text).map_err(not_created)?;
        if headers.is_empty() {
            return compile_for(goal, program, options);
        }
        // Only `clCompileProgram` takes headers, and what it makes must still be linked.
        program
            .compile(options, &headers)
            .map_err(rejected_by(BuildStep::Build))?;
        match goal {
            Goal::Executable => self.link(&[program], None),
            Goal::LinkerInput => Ok(program),
        }
    }

    fn load_spirv(&self, module: &[u8], constants: &[Constant]) -> Result<ClProgram, RunFailure> {
        let program = ClProgram::from_spirv(self.session, module).map_err(not_created)?;
        for constant in constants {
            program
                .specialize(constant)
                .map_err(|error| failure(Cause::refused(Refusal::SpecializationConstant, error)))?;
        }
        Ok(program)
    }

    fn load_built_in(&self, names: &str) -> Result<ClProgram, Cause> {
        let program = ClProgram::from_built_in(self.session, names)
            .map_err(|error| Cause::refused(Refusal::BuiltInKernels(names.into()), error))?;
        // Some drivers want such a program built and others refuse that, so a refusal is no error.
        match program.build(None) {
            // PoCL can list kernels whose code is not installed.
            Err(rejection) if rejection.code == CL_BUILD_PROGRAM_FAILURE => {
                Err(Cause::BuiltInKernelsUnloadable(names.into()))
            }
            _ => Ok(program),
        }
    }

    fn link(&self, inputs: &[ClProgram], options: Option<&str>) -> Result<ClProgram, RunFailure> {
        ClProgram::link(self.session, inputs, options).map_err(rejected_by(BuildStep::Link))
    }
}

/// Takes a program that has no embedded headers through the compiler.
fn compile_for(
    goal: Goal,
    program: ClProgram,
    options: Option<&str>,
) -> Result<ClProgram, RunFailure> {
    let compiled = match goal {
        Goal::Executable => program.build(options),
        Goal::LinkerInput => program.compile(options, &[]),
    };
    compiled.map_err(rejected_by(BuildStep::Build))?;
    Ok(program)
}

/// A guard during whose life a mirror is on disk, and this process works in it.
struct InsideMirror<'a> {
    root: TempDir,
    /// The folder that holds the mirror, and that stays.
    outside: &'a Path,
}

impl<'a> InsideMirror<'a> {
    fn enter(mirror: &Mirror, outside: &'a Path) -> Result<InsideMirror<'a>, Cause> {
        let root = tempfile::tempdir_in(outside).map_err(Cause::unreadable)?;
        let guard = InsideMirror { root, outside };
        let working_dir = mirror.write(guard.root.path()).map_err(Cause::unreadable)?;
        env::set_current_dir(working_dir).map_err(Cause::unreadable)?;
        mirror
            .check_contained(guard.root.path())
            .map_err(Cause::unreadable)?;
        Ok(guard)
    }
}

impl Drop for InsideMirror<'_> {
    fn drop(&mut self) {
        // The mirror is about to be deleted, and some compilers abort without a working directory.
        let _ = env::set_current_dir(self.outside);
    }
}

fn failure(cause: Cause) -> RunFailure {
    RunFailure::new(Stage::Building, cause)
}

fn not_created(error: ClError) -> RunFailure {
    failure(Cause::NotCreated(error))
}

/// Returns a function that makes a rejection by `step` into a failure, for use with `map_err`.
fn rejected_by(step: BuildStep) -> impl Fn(Rejection) -> RunFailure {
    move |Rejection { code, log }| RunFailure {
        log,
        ..failure(Cause::Compiler { step, code })
    }
}

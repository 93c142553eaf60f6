//! Turns an OpenCL program into the steps that build it, and writes its sources and headers.

use super::error::ExportError;
use super::files::write_file;
use crate::build::{Mirror, MirrorError};
use crate::pack::Output;
use clreplay_format::launch::LaunchId;
use clreplay_format::program::{Code, Program, Source};
use serde::Serialize;
use std::path::PathBuf;

/// An empty file that keeps a folder, since archives and repositories drop empty ones.
const FOLDER_KEEPER: &str = ".keep";

/// The making of one program object. A program's last step makes the one whose kernels are run.
#[derive(Serialize)]
pub(super) struct Step {
    #[serde(flatten)]
    input: StepInput,
    options: Option<String>,
    /// Whether the object is only compiled, as an input for the linker.
    to_link: bool,
}

/// What a program object is made from. Each `file` is a path in the export's folder.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum StepInput {
    Source {
        file: String,
        /// The folder in which the compiler must run to find the headers, if there are any.
        folder: Option<String>,
        headers: Vec<EmbeddedHeader>,
    },
    Il {
        file: String,
        constants: Vec<Constant>,
    },
    Binary {
        file: String,
    },
    BuiltIn {
        kernels: String,
    },
    Linked {
        /// The indices of earlier steps.
        inputs: Vec<usize>,
    },
}

/// A header that is handed to `clCompileProgram`.
#[derive(Serialize)]
struct EmbeddedHeader {
    /// What the source includes it as.
    name: String,
    file: String,
}

/// A specialization constant.
#[derive(Serialize)]
struct Constant {
    id: u32,
    bytes: Vec<u8>,
}

/// What a program object is for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Run,
    Link,
}

/// Writes the files of the program with this index in the script, and returns its steps. Messages
/// name `launch` as the one that needs it.
pub(super) fn write(
    program: &Program,
    index: usize,
    launch: LaunchId,
    output: &Output,
) -> Result<Vec<Step>, ExportError> {
    let mut writer = ProgramWriter {
        folder: output.folder(),
        final_folder: output.target()?,
        index,
        launch,
        steps: Vec::new(),
    };
    writer.add(program, Purpose::Run)?;
    Ok(writer.steps)
}

struct ProgramWriter {
    /// The folder that is being filled.
    folder: PathBuf,
    /// Where that folder will be when the exported program runs.
    final_folder: PathBuf,
    index: usize,
    launch: LaunchId,
    steps: Vec<Step>,
}

impl ProgramWriter {
    /// Adds the steps that make `program`, and returns the index of the last.
    fn add(&mut self, program: &Program, purpose: Purpose) -> Result<usize, ExportError> {
        let input = match &program.code {
            Code::Source(source) => {
                return self.add_source(source, program.options.as_deref(), purpose);
            }
            Code::Il { module, constants } => {
                let constants = constants.iter().map(|constant| Constant {
                    id: constant.id,
                    bytes: constant.bytes.clone(),
                });
                StepInput::Il {
                    file: self.write_file("kernel", ".spv", module)?,
                    constants: constants.collect(),
                }
            }
            Code::Binary { binary } => StepInput::Binary {
                file: self.write_file("kernel", ".bin", binary)?,
            },
            Code::BuiltIn { kernels } => StepInput::BuiltIn {
                kernels: kernels.clone(),
            },
            Code::Linked { inputs } => {
                let steps = inputs.iter().map(|input| self.add(input, Purpose::Link));
                StepInput::Linked {
                    inputs: steps.collect::<Result<_, _>>()?,
                }
            }
        };
        Ok(self.push(input, program.options.clone(), purpose))
    }

    fn add_source(
        &mut self,
        source: &Source,
        options: Option<&str>,
        purpose: Purpose,
    ) -> Result<usize, ExportError> {
        let mut mirror = Mirror::new(source, options).map_err(|it| self.headers_error(it))?;
        let folder = self.lay_out_headers(&mut mirror)?;
        let mut headers = Vec::new();
        for (index, header) in mirror.embedded.iter().enumerate() {
            headers.push(EmbeddedHeader {
                name: header.path.clone(),
                file: self.write_file("embedded", &format!("-{index}.h"), &header.text)?,
            });
        }
        // Only `clCompileProgram` takes embedded headers, and what it makes must be linked.
        let needs_own_link = purpose == Purpose::Run && !headers.is_empty();
        let input = StepInput::Source {
            file: self.write_file("kernel", ".cl", &mirror.text)?,
            folder,
            headers,
        };
        if !needs_own_link {
            return Ok(self.push(input, mirror.options, purpose));
        }
        let inputs = vec![self.push(input, mirror.options, Purpose::Link)];
        Ok(self.push(StepInput::Linked { inputs }, None, Purpose::Run))
    }

    /// Writes the headers that the compiler reads from disk, and returns the folder in which it
    /// must run. If there are none, it runs in the export's own folder.
    fn lay_out_headers(&self, mirror: &mut Mirror) -> Result<Option<String>, ExportError> {
        let headers_error = |cause| self.headers_error(cause);
        // The working directory is always one of the mirror's folders.
        if mirror.files.is_empty() && mirror.folders.len() <= 1 {
            mirror.working_dir = "/".into();
            mirror
                .check_contained(&self.final_folder)
                .map_err(headers_error)?;
            return Ok(None);
        }

        let root = self.name("headers");
        mirror
            .check_contained(&self.final_folder.join(&root))
            .map_err(headers_error)?;
        mirror
            .write(&self.folder.join(&root))
            .map_err(headers_error)?;
        for folder in &mirror.folders {
            let folder = self.folder.join(format!("{root}{folder}"));
            if folder.read_dir().is_ok_and(|mut it| it.next().is_none()) {
                write_file(folder.join(FOLDER_KEEPER), b"")?;
            }
        }
        Ok(Some(format!("{root}{}", mirror.working_dir)))
    }

    fn push(&mut self, input: StepInput, options: Option<String>, purpose: Purpose) -> usize {
        self.steps.push(Step {
            input,
            options,
            to_link: purpose == Purpose::Link,
        });
        self.steps.len() - 1
    }

    /// Writes a file for the step that comes next, and returns its name.
    fn write_file(&self, stem: &str, ending: &str, bytes: &[u8]) -> Result<String, ExportError> {
        let name = self.name(stem) + ending;
        write_file(self.folder.join(&name), bytes)?;
        Ok(name)
    }

    /// Returns a name that tells the program and the step, but for the first of each: `kernel`,
    /// `kernel2` for the second program, and `kernel2_1` for that program's second step.
    fn name(&self, stem: &str) -> String {
        let mut name = stem.to_owned();
        if self.index > 0 {
            name += &(self.index + 1).to_string();
        }
        if !self.steps.is_empty() {
            name += &format!("_{}", self.steps.len());
        }
        name
    }

    fn headers_error(&self, cause: MirrorError) -> ExportError {
        ExportError::Headers(self.launch, cause)
    }
}

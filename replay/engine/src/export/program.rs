//! A program's recipe as a list of steps, with its files written out.

use super::write_file;
use crate::build::mirror::Mirror;
use crate::pack::Staged;
use anyhow::Result;
use clreplay_format::program::{Code, Program};
use serde::Serialize;
use std::path::Path;

/// Makes one program object. The last step makes the one that is run.
#[derive(Serialize)]
pub struct Step {
    #[serde(flatten)]
    origin: Origin,
    options: Option<String>,
    /// Whether it is an input for the linker.
    to_link: bool,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Origin {
    /// `folder` is where the compiler must run; `headers` are the name and file of each embedded one.
    Source {
        file: String,
        folder: Option<String>,
        headers: Vec<(String, String)>,
    },
    Il {
        file: String,
        constants: Vec<(u32, Vec<u8>)>,
    },
    Binary {
        file: String,
    },
    BuiltIn {
        kernels: String,
    },
    Linked {
        inputs: Vec<usize>,
    },
}

struct Planner<'a> {
    folder: &'a Path,
    /// Where `folder` will be when the program runs.
    target: &'a Path,
    number: usize,
    steps: Vec<Step>,
}

impl Planner<'_> {
    /// `kernel`, `kernel2`, `kernel2_1`: by program and step.
    fn name(&self, stem: &str) -> String {
        let program = if self.number > 0 {
            (self.number + 1).to_string()
        } else {
            String::new()
        };
        let step = if self.steps.is_empty() {
            String::new()
        } else {
            format!("_{}", self.steps.len())
        };
        format!("{stem}{program}{step}")
    }

    fn file(&self, stem: &str, ending: &str, bytes: &[u8]) -> Result<String> {
        let name = format!("{}{ending}", self.name(stem));
        write_file(&self.folder.join(&name), bytes).map(|()| name)
    }

    fn push(&mut self, origin: Origin, options: Option<String>, to_link: bool) -> usize {
        self.steps.push(Step {
            origin,
            options,
            to_link,
        });
        self.steps.len() - 1
    }

    fn add(&mut self, program: &Program, to_link: bool) -> Result<usize> {
        let origin = match &program.code {
            Code::Source(source) => {
                let mut mirror = Mirror::new(source, program.options.as_deref())?;
                let root = self.name("headers");
                let is_laid_out = !mirror.files.is_empty() || mirror.folders.len() > 1;
                if is_laid_out {
                    mirror.check_contained(&self.target.join(&root))?;
                } else {
                    mirror.working_dir = "/".into();
                    mirror.check_contained(self.target)?;
                }
                let folder = is_laid_out.then(|| {
                    mirror.write(&self.folder.join(&root))?;
                    // Archives and repositories drop empty folders.
                    for folder in &mirror.folders {
                        let folder = self.folder.join(format!("{root}{folder}"));
                        if folder.read_dir()?.next().is_none() {
                            write_file(&folder.join(".keep"), b"")?;
                        }
                    }
                    anyhow::Ok(format!("{root}{}", mirror.working_dir))
                });
                let embedded = mirror.embedded.iter().enumerate().map(|(index, header)| {
                    Ok((
                        header.path.clone(),
                        self.file("embedded", &format!("-{index}.h"), &header.text)?,
                    ))
                });
                let headers: Vec<_> = embedded.collect::<Result<_>>()?;
                let needs_link = !to_link && !headers.is_empty();
                let (file, folder) = (
                    self.file("kernel", ".cl", &mirror.text)?,
                    folder.transpose()?,
                );
                let step = self.push(
                    Origin::Source {
                        file,
                        folder,
                        headers,
                    },
                    mirror.options,
                    to_link || needs_link,
                );
                return Ok(if needs_link {
                    self.push(Origin::Linked { inputs: vec![step] }, None, false)
                } else {
                    step
                });
            }
            Code::Il { module, constants } => Origin::Il {
                file: self.file("kernel", ".spv", module)?,
                constants: constants
                    .iter()
                    .map(|it| (it.id, it.bytes.clone()))
                    .collect(),
            },
            Code::Binary { binary } => Origin::Binary {
                file: self.file("kernel", ".bin", binary)?,
            },
            Code::BuiltIn { kernels } => Origin::BuiltIn {
                kernels: kernels.clone(),
            },
            Code::Linked { inputs } => Origin::Linked {
                inputs: inputs
                    .iter()
                    .map(|input| self.add(input, true))
                    .collect::<Result<_>>()?,
            },
        };
        Ok(self.push(origin, program.options.clone(), to_link))
    }
}

pub fn plan(program: &Program, number: usize, staged: &Staged) -> Result<Vec<Step>> {
    let mut planner = Planner {
        folder: &staged.folder(),
        target: &staged.target()?,
        number,
        steps: Vec::new(),
    };
    planner.add(program, false)?;
    Ok(planner.steps)
}

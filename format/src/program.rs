//! The recipe that builds a program again.

use crate::limits;
use crate::memory::ChunkId;
use bincode::{Decode, Encode};
use clreplay_source::includes::{Found, ReadFile, Search};
use clreplay_source::{spirv, variables};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The contents of a file.
pub type Blob = Arc<[u8]>;

/// `B` is a file's contents in memory, and a reference to the file in a bundle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Program<B = Blob> {
    /// As the application gave them. NULL differs from empty for binaries.
    pub options: Option<String>,
    /// Whether kernels keep state in program-scope variables.
    pub variables: bool,
    pub code: Code<B>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Code<B = Blob> {
    Source(Source<B>),
    Il {
        module: B,
        constants: Vec<Constant>,
    },
    Binary {
        binary: B,
    },
    BuiltIn {
        kernels: String,
    },
    /// Each input is compiled, or is itself a library, and then all are linked with the program's options.
    Linked {
        inputs: Vec<Program<B>>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Source<B = Blob> {
    pub text: B,
    /// Where relative paths start. Empty if no header was read from disk.
    pub working_dir: String,
    /// Files read from disk, by absolute path. A path may pass through folders by `..`.
    pub headers: Vec<Header<B>>,
    /// Headers handed to `clCompileProgram`, by the name that includes them.
    pub embedded: Vec<Header<B>>,
}

impl Source {
    pub fn new(text: Blob) -> Self {
        Source {
            text,
            working_dir: String::new(),
            headers: Vec::new(),
            embedded: Vec::new(),
        }
    }

    /// Returns the headers that a build with `options` may read from disk, on any driver.
    pub fn find_headers(&self, options: &str, read: &mut ReadFile) -> Vec<Header> {
        let embedded = self
            .embedded
            .iter()
            .map(|header| (header.path.as_str(), &*header.text));
        let search = Search {
            text: &self.text,
            embedded: embedded.collect(),
            options,
            working_dir: &self.working_dir,
            max_files: limits::PROGRAM_FILES,
            max_bytes: limits::PROGRAM_BYTES,
        };
        let found = search.run(read).into_iter();
        found
            .map(|Found { path, text }| Header { path, text })
            .collect()
    }

    /// The main text, then every header.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        std::iter::once(&*self.text).chain(
            self.headers
                .iter()
                .chain(&self.embedded)
                .map(|header| &*header.text),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Header<B = Blob> {
    pub path: String,
    pub text: B,
}

/// A SPIR-V specialization constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Constant {
    pub id: u32,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

/// What a file is to its program.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    Source,
    Header(&'a str),
    Il,
    Binary,
}

impl<B> Program<B> {
    /// The same recipe with each file replaced.
    pub fn try_map<C, E>(
        &self,
        file: &mut impl FnMut(Role, &B) -> Result<C, E>,
    ) -> Result<Program<C>, E> {
        let code = match &self.code {
            Code::Source(source) => {
                let text = file(Role::Source, &source.text)?;
                let mut map = |headers: &[Header<B>]| -> Result<Vec<Header<C>>, E> {
                    let header = |h: &Header<B>| {
                        Ok(Header {
                            path: h.path.clone(),
                            text: file(Role::Header(&h.path), &h.text)?,
                        })
                    };
                    headers.iter().map(header).collect()
                };
                let (headers, embedded) = (map(&source.headers)?, map(&source.embedded)?);
                Code::Source(Source {
                    text,
                    working_dir: source.working_dir.clone(),
                    headers,
                    embedded,
                })
            }
            Code::Il { module, constants } => Code::Il {
                module: file(Role::Il, module)?,
                constants: constants.clone(),
            },
            Code::Binary { binary } => Code::Binary {
                binary: file(Role::Binary, binary)?,
            },
            Code::BuiltIn { kernels } => Code::BuiltIn {
                kernels: kernels.clone(),
            },
            Code::Linked { inputs } => Code::Linked {
                inputs: inputs
                    .iter()
                    .map(|input| input.try_map(file))
                    .collect::<Result<_, _>>()?,
            },
        };
        Ok(Program {
            options: self.options.clone(),
            variables: self.variables,
            code,
        })
    }

    /// The programs that are not links: this one, or all that went into it.
    pub fn parts(&self) -> Vec<&Self> {
        match &self.code {
            Code::Linked { inputs } => inputs.iter().flat_map(Self::parts).collect(),
            _ => vec![self],
        }
    }

    pub fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self.code {
            Code::Linked { ref mut inputs } => {
                inputs.iter_mut().flat_map(Self::parts_mut).collect()
            }
            _ => vec![self],
        }
    }

    /// Whether only the driver that made it can run it.
    pub fn is_tied_to_driver(&self) -> bool {
        self.parts()
            .iter()
            .any(|part| matches!(part.code, Code::Binary { .. }))
    }
}

impl Program {
    /// Equal for equal recipes, within one release.
    pub fn fingerprint(&self) -> String {
        let encoded = bincode::encode_to_vec(self, bincode::config::standard());
        ChunkId::fast(&encoded.expect("encoding to memory cannot fail")).to_string()
    }

    /// Returns whether the code declares program-scope variables, which is what `variables` records.
    pub fn declares_variables(&self) -> bool {
        match &self.code {
            Code::Source(source) => {
                variables::declared_in(source.texts(), self.options.as_deref().unwrap_or_default())
            }
            Code::Il { module, .. } => spirv::declares_variable(module),
            Code::Linked { inputs } => inputs.iter().any(|input| input.variables),
            Code::Binary { .. } | Code::BuiltIn { .. } => false,
        }
    }
}

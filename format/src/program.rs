//! The recipe that builds a program again: its code, headers and options.

use crate::limits;
use crate::memory::ChunkId;
use bincode::{Decode, Encode};
use clreplay_source::includes::{Found, ReadFile, Search};
use clreplay_source::paths::normalize;
use clreplay_source::preprocess::Files;
use clreplay_source::{spirv, variables};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::convert::Infallible;
use std::iter;
use std::sync::Arc;

/// The contents of a file.
pub type Blob = Arc<[u8]>;

/// The recipe of a program.
///
/// `B` is the form that its files take: their contents in memory, or their names in a bundle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Program<B = Blob> {
    /// The build options, as the application gave them. `None` stands for NULL. That is not the
    /// same as an empty text to a driver that builds a binary.
    pub options: Option<String>,
    /// Whether its kernels keep state in program-scope variables.
    pub variables: bool,
    /// What it was made from.
    pub code: Code<B>,
}

/// What a program was made from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Code<B = Blob> {
    /// OpenCL C.
    Source(Source<B>),
    /// SPIR-V.
    Il {
        /// The module.
        module: B,
        /// The specialization constants that the application set.
        constants: Vec<Constant>,
    },
    /// A device binary, which only the driver that made it can run.
    Binary {
        /// The binary, for the device that the launch ran on.
        binary: B,
    },
    /// Kernels that are built into the device.
    BuiltIn {
        /// Their names, with `;` between them.
        kernels: String,
    },
    /// Other programs, linked with this program's options.
    Linked {
        /// Each is compiled first, or is itself a linked library.
        inputs: Vec<Program<B>>,
    },
}

/// OpenCL C, with every header that it may include.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Source<B = Blob> {
    /// The text that the application passed, with its strings joined.
    pub text: B,
    /// The folder in which relative paths start. It is empty if no header was read from disk. If it
    /// is a path of Windows, then so are those of the headers, the options and the `#include`
    /// lines.
    pub working_dir: String,
    /// The files that were read from disk, by absolute path. A path may hold `..`.
    pub headers: Vec<Header<B>>,
    /// The headers that were handed to `clCompileProgram`, by the name that includes them.
    pub embedded: Vec<Header<B>>,
}

/// A file that a source may include.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Header<B = Blob> {
    /// Its path on the capturing machine, or its name if it is embedded.
    pub path: String,
    /// Its text.
    pub text: B,
}

/// The value of a SPIR-V specialization constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Constant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its value, as it lay in the application's memory.
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

/// What a file is to its program.
#[derive(Clone, Copy, Debug)]
pub enum Role<'a> {
    /// The text that is compiled.
    Source,
    /// A header with this path.
    Header(&'a str),
    /// A SPIR-V module.
    Il,
    /// A device binary.
    Binary,
}

impl<B> Source<B> {
    /// Returns the headers from disk, and then the embedded ones.
    pub fn all_headers(&self) -> impl Iterator<Item = &Header<B>> {
        self.headers.iter().chain(&self.embedded)
    }

    fn try_map<'a, C, E>(
        &'a self,
        convert: &mut impl FnMut(Role<'a>, &'a B) -> Result<C, E>,
    ) -> Result<Source<C>, E> {
        let text = convert(Role::Source, &self.text)?;
        let mut convert_header = |header: &'a Header<B>| {
            Ok(Header {
                path: header.path.clone(),
                text: convert(Role::Header(&header.path), &header.text)?,
            })
        };
        let headers = self.headers.iter().map(&mut convert_header);
        let headers = headers.collect::<Result<_, E>>()?;
        let embedded = self.embedded.iter().map(&mut convert_header);
        let embedded = embedded.collect::<Result<_, E>>()?;
        Ok(Source {
            text,
            working_dir: self.working_dir.clone(),
            headers,
            embedded,
        })
    }
}

impl Source {
    /// Makes a source that has no headers.
    pub fn new(text: Blob) -> Self {
        Source {
            text,
            working_dir: String::new(),
            headers: Vec::new(),
            embedded: Vec::new(),
        }
    }

    /// Returns the text that is compiled, and then that of every header.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let of_headers = self.all_headers().map(|header| &*header.text);
        iter::once(&*self.text).chain(of_headers)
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

    /// Returns those of its own `headers` that a build with `options` may read. After an edit, that
    /// may be fewer than it has.
    pub fn headers_reached(&self, options: &str) -> Vec<Header> {
        let texts: HashMap<String, &Blob> = self
            .headers
            .iter()
            .map(|header| (normalize(&header.path), &header.text))
            .collect();
        self.find_headers(options, &mut |path| {
            texts.get(&normalize(path)).map(|&text| text.clone())
        })
    }
}

impl<B> Program<B> {
    /// Returns its build options, which are empty if the application passed NULL.
    pub fn options_text(&self) -> &str {
        self.options.as_deref().unwrap_or_default()
    }

    /// Returns whether one of its parts is SPIR-V.
    #[doc(hidden)]
    pub fn has_spirv(&self) -> bool {
        match &self.code {
            Code::Il { .. } => true,
            Code::Linked { inputs } => inputs.iter().any(Program::has_spirv),
            Code::Source(_) | Code::Binary { .. } | Code::BuiltIn { .. } => false,
        }
    }

    /// Returns the same recipe with each file replaced by what `convert` makes of it.
    pub fn try_map<'a, C, E>(
        &'a self,
        convert: &mut impl FnMut(Role<'a>, &'a B) -> Result<C, E>,
    ) -> Result<Program<C>, E> {
        let code = match &self.code {
            Code::Source(source) => Code::Source(source.try_map(convert)?),
            Code::Il { module, constants } => Code::Il {
                module: convert(Role::Il, module)?,
                constants: constants.clone(),
            },
            Code::Binary { binary } => Code::Binary {
                binary: convert(Role::Binary, binary)?,
            },
            Code::BuiltIn { kernels } => Code::BuiltIn {
                kernels: kernels.clone(),
            },
            Code::Linked { inputs } => {
                let inputs = inputs.iter().map(|input| input.try_map(convert));
                Code::Linked {
                    inputs: inputs.collect::<Result<_, E>>()?,
                }
            }
        };
        Ok(Program {
            options: self.options.clone(),
            variables: self.variables,
            code,
        })
    }

    /// Returns each of its files with its role, in order, those of linked inputs too.
    pub fn files(&self) -> Vec<(Role<'_>, &B)> {
        let mut files = Vec::new();
        let Ok(_) = self.try_map(&mut |role, file| {
            files.push((role, file));
            Ok::<(), Infallible>(())
        });
        files
    }

    /// Returns the programs that hold code: this one, or all that were linked into it.
    pub fn parts(&self) -> Vec<&Self> {
        match &self.code {
            Code::Linked { inputs } => inputs.iter().flat_map(Self::parts).collect(),
            _ => vec![self],
        }
    }

    /// Returns the same programs as [`Program::parts`], to be changed.
    pub fn parts_mut(&mut self) -> Vec<&mut Self> {
        match self.code {
            Code::Linked { ref mut inputs } => {
                inputs.iter_mut().flat_map(Self::parts_mut).collect()
            }
            _ => vec![self],
        }
    }

    /// Returns whether it holds a device binary, so that only one driver can run it.
    pub fn is_tied_to_driver(&self) -> bool {
        self.parts()
            .iter()
            .any(|part| matches!(part.code, Code::Binary { .. }))
    }
}

impl Program {
    /// Returns its source with all that the build may read, if it is made of source.
    #[doc(hidden)]
    pub fn source_files(&self) -> Option<Files<'_>> {
        fn named(header: &Header) -> (&str, &[u8]) {
            (&header.path, &header.text)
        }
        let Code::Source(source) = &self.code else {
            return None;
        };
        Some(Files {
            text: &source.text,
            headers: source.headers.iter().map(named).collect(),
            embedded: source.embedded.iter().map(named).collect(),
            options: self.options_text(),
            working_dir: &source.working_dir,
        })
    }

    /// Returns a hash of the whole recipe. It may change between releases, so it is never stored in
    /// a bundle.
    pub fn fingerprint(&self) -> String {
        let encoded = bincode::encode_to_vec(self, bincode::config::standard());
        let encoded = encoded.expect("encoding to memory cannot fail");
        ChunkId::fast(&encoded).to_string()
    }

    /// Returns whether the code declares program-scope variables, which is what `variables`
    /// records.
    pub fn declares_variables(&self) -> bool {
        match &self.code {
            Code::Source(source) => variables::declared_in(source.texts(), self.options_text()),
            Code::Il { module, .. } => spirv::declares_variable(module),
            // Each input's answer was recorded when it was compiled.
            Code::Linked { inputs } => inputs.iter().any(|input| input.variables),
            // There is no code to look into.
            Code::Binary { .. } | Code::BuiltIn { .. } => false,
        }
    }
}

//! A file through which the library's warnings reach the launcher, which prints them.
//!
//! Each process appends its own. It begins each with a byte for its [`Subject`], and ends it with a
//! zero byte.

use crate::os;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

/// The name of the file, in the launcher's private folder.
pub const FILE: &str = "warnings";
/// The environment variable that names the file. Without a launcher there is none.
pub const FILE_VARIABLE: &str = "CLREPLAY_WARNINGS";

const END: u8 = 0;

/// What a warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The library's own work.
    Library = 1,
    /// A call of the application's that the driver has refused.
    Refusal = 2,
}

/// Hands a warning to the launcher, from inside the application.
pub fn send(file: &Path, subject: Subject, warning: &str) -> io::Result<()> {
    let bytes = [&[subject as u8], warning.as_bytes(), &[END]].concat();
    os::with_own_descriptors(|| {
        let mut file = File::options().append(true).open(file)?;
        os::may_write(file.metadata()?.len() + bytes.len() as u64)?;
        file.write_all(&bytes)
    })
}

/// The launcher's end of the file.
pub struct Receiver {
    file: File,
    /// The start of a warning whose end has yet to come.
    unfinished: Vec<u8>,
}

impl Receiver {
    /// Makes the file, which must not exist.
    pub fn create(path: &Path) -> io::Result<Receiver> {
        Ok(Receiver {
            file: File::create_new(path)?,
            unfinished: Vec::new(),
        })
    }

    /// Returns the warnings that have come since the last call.
    pub fn receive(&mut self) -> Vec<(Subject, String)> {
        // What cannot be read now is read next time.
        let _ = self.file.read_to_end(&mut self.unfinished);
        let mut warnings = Vec::new();
        while let Some(end) = self.unfinished.iter().position(|&byte| byte == END) {
            if let Some((&first, text)) = self.unfinished[..end].split_first() {
                let subject = if first == Subject::Refusal as u8 {
                    Subject::Refusal
                } else {
                    Subject::Library
                };
                warnings.push((subject, String::from_utf8_lossy(text).into()));
            }
            self.unfinished.drain(..=end);
        }
        warnings
    }
}

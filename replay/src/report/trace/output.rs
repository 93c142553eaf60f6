//! The files and streams that a trace writes to.
//!
//! Each is opened before the application starts, so that no run is wasted on a bad path. A write
//! that fails later does not stop the trace. Its error is kept, and reported at the end.

use crate::stdout::{Stdout, ignoring_closed_pipe};
use anyhow::{Context, Result, ensure};
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// The name that stands for standard output.
const STANDARD_OUTPUT: &str = "-";
/// How much is gathered for one write.
pub const BUFFER_BYTES: usize = 64 << 10;

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Makes the folder that a file is to be in, and returns it.
fn make_folder_of(file: &Path) -> io::Result<&Path> {
    let named = file.parent().filter(|folder| *folder != Path::new(""));
    let folder = named.unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    Ok(folder)
}

/// Lines for people, written as they come. By default they go to standard error.
pub struct Text {
    writer: BufWriter<Box<dyn Write + Send>>,
    /// What an error calls the place that the lines go to.
    name: PathBuf,
    /// The first error that has not been taken.
    error: Option<io::Error>,
}

impl Default for Text {
    fn default() -> Text {
        Text::new(io::stderr(), "to standard error")
    }
}

impl Text {
    /// Drops every line.
    pub fn nowhere() -> Text {
        Text::new(io::sink(), "")
    }

    /// Writes to a file, in place of what it holds. `-` is standard output.
    pub fn create(path: &Path) -> Result<Text> {
        Text::open(path, File::options().write(true).truncate(true))
    }

    /// Writes to a file, after what it holds. `-` is standard output.
    pub fn append(path: &Path) -> Result<Text> {
        Text::open(path, File::options().append(true))
    }

    fn open(path: &Path, options: &mut OpenOptions) -> Result<Text> {
        if path == Path::new(STANDARD_OUTPUT) {
            return Ok(Text::new(Stdout, "to standard output"));
        }
        let file = make_folder_of(path)
            .and_then(|_| options.create(true).open(path))
            .with_context(|| cannot_write(path))?;
        Ok(Text::new(file, path))
    }

    fn new(writer: impl Write + Send + 'static, name: impl Into<PathBuf>) -> Text {
        Text {
            writer: BufWriter::with_capacity(BUFFER_BYTES, Box::new(writer)),
            name: name.into(),
            error: None,
        }
    }

    /// Writes text that has been escaped, and a line end.
    pub(super) fn line(&mut self, text: &str) {
        // One write keeps the application's own output from landing inside the line.
        let written = self.writer.write_all(format!("{text}\n").as_bytes());
        self.keep_error(written);
    }

    pub(super) fn flush(&mut self) {
        let flushed = self.writer.flush();
        self.keep_error(flushed);
    }

    /// Flushes, and fails if anything was lost since the last check.
    pub(super) fn check(&mut self) -> Result<()> {
        self.flush();
        match self.error.take() {
            Some(error) => Err(error).context(cannot_write(&self.name)),
            None => Ok(()),
        }
    }

    fn keep_error(&mut self, result: io::Result<()>) {
        if self.error.is_none() {
            self.error = ignoring_closed_pipe(result).err();
        }
    }
}

/// A file for programs to read, which appears whole or not at all. A device, a pipe, a link or `-`
/// cannot be replaced, and so is written directly.
pub struct Document {
    writer: Box<dyn Write + Send>,
    path: PathBuf,
    /// The hidden file that is being written, which is removed unless it is finished.
    partial: Option<TempPath>,
    /// The error that has stopped the writing.
    error: Option<io::Error>,
}

impl Document {
    pub fn create(path: &Path) -> Result<Document> {
        ensure!(!path.is_dir(), "{}: it is a folder", cannot_write(path));
        Document::open(path).with_context(|| cannot_write(path))
    }

    fn open(path: &Path) -> io::Result<Document> {
        let document = |writer: Box<dyn Write + Send>, partial| Document {
            writer,
            path: path.into(),
            partial,
            error: None,
        };
        if path == Path::new(STANDARD_OUTPUT) {
            return Ok(document(Box::new(Stdout), None));
        }
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Ok(document(Box::new(File::create(path)?), None));
        }
        // `create_new` gives the permissions of an ordinary file, which this is going to become.
        let (file, partial) = tempfile::Builder::new()
            .prefix(".clreplay-")
            .make_in(make_folder_of(path)?, |partial| File::create_new(partial))?
            .into_parts();
        Ok(document(Box::new(file), Some(partial)))
    }

    /// Adds to the file. [`Document::finish`] says whether that worked.
    pub fn write(&mut self, bytes: &[u8]) {
        if self.error.is_none() {
            self.error = self.writer.write_all(bytes).err();
        }
    }

    /// Puts the file in its place, if all of it was written.
    pub fn finish(self) -> Result<()> {
        let context = cannot_write(&self.path);
        ignoring_closed_pipe(self.persist()).context(context)
    }

    fn persist(mut self) -> io::Result<()> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.writer.flush()?;
        if let Some(partial) = self.partial {
            partial.persist(&self.path)?;
        }
        Ok(())
    }
}

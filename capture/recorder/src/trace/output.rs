//! Where a trace's results go. Each is opened before the application starts, so that no run is wasted on a bad path.

use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(".".as_ref());
    fs::create_dir_all(folder).map(|()| folder)
}

/// Lines for people, written as they come. By default they go to standard error.
pub struct Text {
    out: BufWriter<Box<dyn Write + Send>>,
    path: Option<PathBuf>,
    error: Option<io::Error>,
}

impl Default for Text {
    fn default() -> Text {
        Text::to(io::stderr(), None)
    }
}

impl Text {
    fn to(out: impl Write + Send + 'static, path: Option<&Path>) -> Text {
        Text {
            out: BufWriter::with_capacity(1 << 16, Box::new(out)),
            path: path.map(Into::into),
            error: None,
        }
    }

    pub fn nowhere() -> Text {
        Text::to(io::sink(), None)
    }

    pub fn file(path: &Path, append: bool) -> Result<Text> {
        if path == Path::new("-") {
            return Ok(Text::to(io::stdout(), None));
        }
        let open = |_| {
            File::options()
                .create(true)
                .write(true)
                .append(append)
                .truncate(!append)
                .open(path)
        };
        Ok(Text::to(
            folder_of(path)
                .and_then(open)
                .with_context(|| unwritable(path))?,
            Some(path),
        ))
    }

    /// The text must be plain already.
    pub fn line(&mut self, text: &str) {
        self.error = self
            .error
            .take()
            .or(self.out.write_all(format!("{text}\n").as_bytes()).err());
    }

    pub fn flush(&mut self) {
        self.error = self.error.take().or(self.out.flush().err());
    }

    /// Flushes, and says if a file has missed anything. A closed pipe is not our failure.
    pub fn trouble(&mut self) -> Option<String> {
        self.flush();
        Some(format!(
            "{}: {}",
            unwritable(self.path.as_ref()?),
            self.error.take()?
        ))
    }
}

/// A file that appears whole or not at all. A device, a pipe or `-` is written directly.
pub struct Whole {
    pub out: Box<dyn Write + Send>,
    partial: Option<tempfile::TempPath>,
    path: PathBuf,
}

impl Whole {
    pub fn create(name: &Path) -> Result<Whole> {
        ensure!(!name.is_dir(), "{}: it is a folder", unwritable(name));
        let open = || -> io::Result<Whole> {
            if name == Path::new("-") {
                return Ok(Whole {
                    out: Box::new(io::stdout()),
                    partial: None,
                    path: name.into(),
                });
            }
            if name.symlink_metadata().is_ok_and(|found| !found.is_file()) {
                return Ok(Whole {
                    out: Box::new(File::create(name)?),
                    partial: None,
                    path: name.into(),
                });
            }
            let mut builder = tempfile::Builder::new();
            builder
                .prefix(".clreplay-")
                .permissions(PermissionsExt::from_mode(0o666));
            let (file, partial) = builder.tempfile_in(folder_of(name)?)?.into_parts();
            Ok(Whole {
                out: Box::new(file),
                partial: Some(partial),
                path: name.into(),
            })
        };
        open().with_context(|| unwritable(name))
    }

    /// `written`: how the writing went.
    pub fn finish(mut self, written: io::Result<()>) -> Result<()> {
        let keep = |()| {
            self.partial.map_or(Ok(()), |partial| {
                partial.persist(&self.path).map_err(|it| it.error)
            })
        };
        written
            .and_then(|()| self.out.flush())
            .and_then(keep)
            .with_context(|| unwritable(&self.path))
    }
}

//! Writing a dump, and reading what is to be injected.

use super::Tracer;
use clreplay_format::trace::Record;
use std::fs;
use std::io;
use std::path::Path;

impl Tracer {
    /// Writes a file whole or not at all, in place of any earlier one.
    pub fn save(&self, path: &Path, bytes: &[u8]) {
        let partial = path.with_extension(format!("{}.partial", super::thread()));
        let written = crate::os::may_write(bytes.len() as u64)
            .and_then(|()| path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::write(&partial, bytes))
            .and_then(|()| fs::rename(&partial, path));
        if let Err(error) = written {
            let _ = fs::remove_file(partial);
            self.problem(format_args!("cannot write {}: {error}", path.display()));
        }
    }

    /// For a file that can be injected: one that is there may have been edited, and stays.
    pub fn save_original(&self, path: &Path, bytes: &[u8]) {
        if !path.exists() {
            self.save(path, bytes);
        }
    }

    /// The contents of a file in the folder to inject from, if it is there.
    pub fn injection(&self, name: &str) -> Option<Vec<u8>> {
        let path = Path::new(self.config.inject.as_ref()?).join(name);
        let read = path.metadata().and_then(|found| match found.is_file() {
            true => fs::read(&path),
            false => Err(io::Error::other("it is not a regular file")),
        });
        let report = |error: &io::Error| {
            if error.kind() != io::ErrorKind::NotFound {
                self.problem(format_args!("cannot read {}: {error}", path.display()));
            }
        };
        read.inspect_err(report).ok()
    }

    /// The file as `tidy` leaves it, if that differs from what the application gave.
    pub fn edit_of(&self, name: &str, original: &[u8], tidy: fn(&[u8]) -> Vec<u8>) -> Option<Vec<u8>> {
        let edited = tidy(&self.injection(name)?);
        let changed = edited != tidy(original);
        self.emit(&Record::Injected { file: name.into(), changed });
        changed.then_some(edited)
    }
}

//! Writing a dump, and reading what is to be injected.

use super::Tracer;
use crate::old::os::read_regular_file;
use clreplay_wire::old_trace::Record;
use clreplay_wire::old_trace::dump::{is_unedited, receipt, receipt_path};
use std::fs;
use std::io;
use std::path::Path;

impl Tracer {
    /// Writes a file whole or not at all, in place of any earlier one.
    pub fn save(&self, path: &Path, bytes: &[u8]) {
        let partial = path.with_extension(format!("{}.partial", super::thread()));
        let written = crate::old::os::may_write(bytes.len() as u64)
            .and_then(|()| path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::write(&partial, bytes))
            .and_then(|()| fs::rename(&partial, path));
        if let Err(error) = written {
            let _ = fs::remove_file(partial);
            self.problem(format_args!("cannot write {}: {error}", path.display()));
        }
    }

    /// For a file that can be injected, in a folder that is named after its contents. So one that differs was edited.
    pub fn save_original(&self, path: &Path, bytes: &[u8]) {
        match read_regular_file(path, u64::MAX) {
            None => self.save(path, bytes),
            Some(found) if found != bytes => self.emit(&Record::Kept {
                file: path.to_string_lossy().into(),
            }),
            Some(_) => {}
        }
    }

    /// For memory, which may differ from run to run. Returns false where an edited file stays in its place.
    pub fn save_memory(&self, path: &Path, bytes: &[u8]) -> bool {
        if read_regular_file(path, u64::MAX).is_some_and(|found| !is_unedited(path, &found)) {
            self.emit(&Record::Kept {
                file: path.to_string_lossy().into(),
            });
            return false;
        }
        // In this order, a crash leaves nothing that looks edited.
        let _ = fs::remove_file(path);
        self.save(&receipt_path(path), receipt(path, bytes).as_bytes());
        self.save(path, bytes);
        true
    }

    /// The contents of a file of memory in the folder to inject from, if it has been edited. One that has not is what
    /// an earlier run computed, and would undo every edit that came before its launch.
    pub fn edited_memory(&self, name: &str) -> Option<Vec<u8>> {
        let path = Path::new(self.config.inject.as_ref()?).join(name);
        self.injection(name)
            .filter(|bytes| !is_unedited(&path, bytes))
    }

    /// The contents of a file in the folder to inject from, if it is there.
    fn injection(&self, name: &str) -> Option<Vec<u8>> {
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
    pub fn edit_of(
        &self,
        name: &str,
        original: &[u8],
        tidy: fn(&[u8]) -> Vec<u8>,
    ) -> Option<Vec<u8>> {
        let edited = tidy(&self.injection(name)?);
        let changed = edited != tidy(original);
        self.emit(&Record::Injected {
            file: name.into(),
            changed,
        });
        changed.then_some(edited)
    }
}

//! Reading a bundle's programs once, however many launches and kernels share them.

use clreplay_format::bundle::{self, Bundle};
use clreplay_format::launch::Launch;
use clreplay_format::program::Program;
use clreplay_format::signature::{Declarations, Signature};
use std::collections::HashMap;
use std::sync::Arc;

/// The cache starts afresh once it holds about this many bytes.
const MAX_BYTES: usize = 256 << 20;

/// The programs that have been read from one bundle, and what any program's text declares.
#[derive(Default)]
pub struct ProgramCache {
    /// By their keys in the bundle.
    programs: HashMap<String, Arc<Program>>,
    /// By their programs' fingerprints.
    declarations: HashMap<String, Declarations>,
    bytes: usize,
}

impl ProgramCache {
    /// Returns the program that has this key. The bundle must be the same in each call.
    pub fn read(&mut self, bundle: &Bundle, key: &str) -> Result<Arc<Program>, bundle::Error> {
        if let Some(known) = self.programs.get(key) {
            return Ok(known.clone());
        }
        let program = Arc::new(bundle.program(key)?);
        self.make_room_for(&program);
        self.programs.insert(key.into(), program.clone());
        Ok(program)
    }

    /// Returns what can be told of a launch's parameters without a compiler, if it runs `program`.
    pub fn signature(&mut self, launch: &Launch, program: &Program) -> Signature {
        let fingerprint = program.fingerprint();
        if !self.declarations.contains_key(&fingerprint) {
            self.make_room_for(program);
        }
        let declarations = self.declarations.entry(fingerprint);
        let declarations = declarations.or_insert_with(|| Declarations::of(program));
        declarations.signature(launch)
    }

    fn make_room_for(&mut self, program: &Program) {
        if self.bytes > MAX_BYTES {
            *self = ProgramCache::default();
        }
        self.bytes += program_bytes(program);
    }
}

/// Returns the size of all of a program's files.
pub(crate) fn program_bytes(program: &Program) -> usize {
    program.files().iter().map(|(_, file)| file.len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::TestBundle;
    use clreplay_format::launch::Device;

    #[test]
    fn a_program_is_read_and_scanned_once_for_all_its_launches() {
        let mut bundle = TestBundle::new(&Device::default());
        bundle.launch("k", &[0.0], &[1.0]);
        bundle.launch("other", &[1.0], &[2.0]);
        let bundle = &bundle.open().bundle;

        let mut cache = ProgramCache::default();
        let mut size = 0;
        for entry in bundle.manifest.entries() {
            let program = cache.read(bundle, entry.program).unwrap();
            cache.signature(&bundle.launch(entry.id).unwrap(), &program);
            size = program_bytes(&program);
        }
        assert_eq!(cache.bytes, 2 * size);
    }
}

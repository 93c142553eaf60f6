//! Makes calls as an application would, so that they update the registry.

use crate::api::{DeviceRef, Handle, Id, ProgramRef, fake};
use crate::objects::{self, BuildObserver, Recipe};

struct Nobody;

impl BuildObserver for Nobody {
    type Build = ();

    fn begin(&self, _: DeviceRef, _: &Recipe) -> Option<()> {
        None
    }

    fn end(&self, (): (), _: Option<ProgramRef>, _: DeviceRef, _: i32) {}
}

/// Makes a call, and returns its result as a handle.
pub fn call(id: Id, words: &[u64]) -> Handle {
    Handle::from_word(fake::call(id, words, |call| objects::update(call, &Nobody)))
}

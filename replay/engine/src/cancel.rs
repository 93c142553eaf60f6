//! Stopping long work from outside.

use std::fmt;
use std::sync::Arc;

/// A question that long work asks now and then: should it stop? The engine installs no signal
/// handler, so this is how a caller passes on Ctrl-C. The default never stops anything.
#[derive(Clone, Default)]
pub struct Cancel(Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl Cancel {
    /// Stops the work once `is_requested` returns true, which it must then go on doing.
    pub fn when(is_requested: impl Fn() -> bool + Send + Sync + 'static) -> Cancel {
        Cancel(Some(Arc::new(is_requested)))
    }

    /// Returns whether the work should stop.
    pub fn is_requested(&self) -> bool {
        self.0.as_ref().is_some_and(|is_requested| is_requested())
    }

    /// Fails if the work should stop.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_requested() {
            Err(Cancelled)
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cancel").finish_non_exhaustive()
    }
}

/// The error of work that a [`Cancel`] has stopped.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Cancelled;

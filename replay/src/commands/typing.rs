//! The last step of a capture: storing its programs' types.

use crate::{open, ui};
use anyhow::Result;
use clreplay_engine::internal::accept::Lock;
use clreplay_engine::internal::typing;
use clreplay_engine::{Input, Options};
use std::path::Path;
use std::time::Duration;

/// How long a driver may sit idle in a step. The application may have left it hanging.
const STALL_TIMEOUT: Duration = Duration::from_secs(20);

/// Stores the types that only a compiler can tell. The bundle is whole without them, so a failure
/// is only a note.
pub fn store_types(bundle: &Path) {
    if let Err(error) = try_to_store_types(bundle) {
        ui::say(format_args!(
            "note: not all types are stored, since {error:#}. A replay works them out, and `show` \
             takes --type"
        ));
    }
}

fn try_to_store_types(bundle: &Path) -> Result<()> {
    let input = Input::open(bundle)?;
    let untyped = typing::untyped(&input)?;
    if untyped.is_empty() {
        return Ok(());
    }
    let mut options = Options::default();
    options.stall_timeout = STALL_TIMEOUT;
    let mut replayer = open::replayer(&options)?;

    let bar = ui::item_progress("working out types (Ctrl-C skips that)", untyped.len());
    let mut typed = Vec::new();
    let mut first_error = None;
    for program in untyped {
        match program.ask(&mut replayer, &input, &options) {
            Ok(types) => typed.push(types),
            Err(error) => first_error = first_error.or(Some(error)),
        }
        bar.inc(1);
    }
    drop(bar);

    if !typed.is_empty() {
        let _lock = Lock::take(&input)?;
        typing::store(&input, &typed)?;
    }
    first_error.map_or(Ok(()), |error| Err(error.into()))
}

//! A listing: a run in which the library notes each selected launch, and saves none.

use super::error::{Error, SetupError};
use super::event::OnEvent;
use super::session::Session;
use super::stop::WhenSaved;
use crate::launcher::Application;
use crate::seal::{Judge, Summary};
use clreplay_format::select::{Condition, Selection};
use clreplay_wire::settings::Settings;

/// The result of a listing.
#[derive(Debug)]
pub struct Listing {
    /// The application's exit status.
    pub exit_status: u8,
    /// The launches are in [`Summary::listed`].
    pub summary: Summary,
}

/// Runs the application to its end, and returns the launches that the selection takes. With a
/// condition, each is captured for as long as it takes the judge to look at it.
pub fn list(
    application: &Application,
    selection: Selection,
    when: Option<Condition>,
    judge: Box<dyn Judge>,
    on_event: &mut OnEvent,
) -> Result<Listing, Error> {
    // The notes come through a spool as a capture's records do, but its bundle is thrown away.
    let folder = tempfile::tempdir().map_err(SetupError::TemporaryFolder)?;
    let settings = Settings {
        output: folder.path().into(),
        selection,
        when,
        list: true,
        ..Settings::default()
    };
    let session = Session::start(application, &settings, &[], judge)?;
    let ended = session.run_to_end(WhenSaved::Continue, on_event);
    Ok(Listing {
        exit_status: ended.exit_status,
        summary: ended.sealed.map_err(Error::Sealing)?,
    })
}

//! Records an application, from its start to a sealed bundle.
//!
//! [`capture()`] does it in these steps:
//!
//! 1. `destination` claims the bundle's folder, and sets aside a bundle that is to be replaced.
//! 2. `session` makes the spool, and has [`crate::launcher`] start the application.
//! 3. `supervisor` lets the [sealer](crate::seal) work while the application runs, until its last
//!    process has ended or `stop` has ended it. `session` then has the rest sealed.
//! 4. `destination` keeps the new bundle, or puts the folder back as it was if nothing was saved.
//!
//! [`recover()`] does the rest for a capture that was killed at any of them.
//!
//! [`list()`] takes steps 2 and 3 and saves nothing. [`trigger()`] talks to a capture that another
//! process is running. Nothing here prints: what happens on the way is reported as [`Event`]s.

mod capture;
mod claim;
mod destination;
mod error;
mod event;
mod list;
mod parts;
mod recovery;
mod replacement;
mod session;
mod stop;
mod supervisor;
mod trigger;

pub use capture::{Captured, NothingSaved, Outcome, Request, capture};
pub use destination::{DestinationError, IfExists};
pub use error::{Error, SetupError};
pub use event::{Event, OnEvent};
pub use list::{Listing, list};
pub use recovery::{Recovered, recover};
pub use replacement::kept_bundles;
pub use stop::WhenSaved;
pub use trigger::{TriggerError, trigger};

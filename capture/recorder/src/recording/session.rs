//! One run of an application with a sealer beside it. A capture and a listing each have one.

use super::error::{Error, SetupError};
use super::event::{Event, OnEvent};
use super::stop::WhenSaved;
use super::supervisor::Supervisor;
use crate::launcher::{Application, Running, Variable};
use crate::os::{self, interrupts};
use crate::seal::{self, Judge, Progress, Sealer, Summary};
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::Ending;
use std::ops::ControlFlow;
use std::{panic, thread};

/// A running application, and the sealer of its spool.
pub struct Session {
    running: Running,
    sealer: Sealer,
}

/// How a session ended.
pub struct Ended {
    /// The application's exit status, which is 0 if we ended it.
    pub exit_status: u8,
    /// What the sealer made of the spool.
    pub sealed: Result<Summary, seal::Error>,
}

impl Session {
    /// Makes the spool, and starts the application with these settings and further variables.
    pub fn start(
        application: &Application,
        settings: &Settings,
        further: &[Variable],
        judge: Box<dyn Judge>,
    ) -> Result<Session, Error> {
        let sealer =
            Sealer::create(settings, application.words(), judge).map_err(SetupError::Bundle)?;
        let mut variables = settings.to_environment();
        variables.extend_from_slice(further);
        let running = application.start(&variables)?;
        Ok(Session { running, sealer })
    }

    /// Seals the spool while the application runs, and the rest of it afterwards.
    pub fn run_to_end(self, when_saved: WhenSaved, on_event: &mut OnEvent) -> Ended {
        // The application waits for a sealer that sifts, so a busy machine must not starve that.
        if self.sealer.spool().settings().is_sifted() {
            return self.supervise_and_seal(when_saved, on_event);
        }
        // A priority cannot be raised again, so only a thread of its own gets the low one.
        thread::scope(|scope| {
            let sealing = scope.spawn(|| {
                os::lower_priority();
                self.supervise_and_seal(when_saved, on_event)
            });
            sealing.join().unwrap_or_else(|it| panic::resume_unwind(it))
        })
    }

    fn supervise_and_seal(mut self, when_saved: WhenSaved, on_event: &mut OnEvent) -> Ended {
        let supervisor = Supervisor::new(&mut self.running, &mut self.sealer, when_saved, on_event);
        let ending = supervisor.run();
        self.sealer.spool().control().set_ending(ending);
        let exit_status = match ending {
            Ending::Exited { status, .. } => status,
            Ending::Stopped | Ending::Unseen => 0,
        };
        Ended {
            exit_status,
            sealed: seal_rest(self.sealer, on_event),
        }
    }
}

/// Seals what is left in the spool, unless an interrupt comes first.
fn seal_rest(sealer: Sealer, on_event: &mut dyn FnMut(Event)) -> Result<Summary, seal::Error> {
    // An interrupt that has come by now was meant for the application, perhaps to end a hang that
    // the user wants in the bundle.
    interrupts::take();
    on_event(Event::Sealing(Progress {
        sealed: 0,
        written: 0,
    }));
    sealer.finish(|progress| {
        on_event(Event::Sealing(progress));
        match interrupts::take() {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    })
}

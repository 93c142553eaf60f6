//! Runs the passes in order.

use super::slices::Slices;
use super::{cvise, declarations, memory, options, work};
use crate::cancel::Cancel;
use crate::reduce::error::ReduceError;
use crate::reduce::progress::{Pass, Progress};
use crate::reduce::reducer::Reducer;
use crate::reduce::search::{Halt, Search, Stop};
use std::time::Duration;

/// The passes that need no other tool. What makes later trials cheap goes first.
const OWN_PASSES: [Pass; 7] = [
    Pass::Focus,
    Pass::ShrinkWork,
    Pass::TrimMemory,
    Pass::DropUnreachable,
    Pass::ZeroMemory,
    Pass::DropDeclarations,
    Pass::DropOptions,
];

/// C-Vise, and the passes that its edits may leave more to do.
const CVISE_PASSES: [Pass; 4] = [
    Pass::Cvise,
    Pass::DropOptions,
    Pass::TrimMemory,
    Pass::ZeroMemory,
];

/// How far a search goes into the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// It drops whole declarations and functions.
    Declarations,
    /// C-Vise then edits what is left. [`check_cvise`](super::check_cvise) says whether it can.
    Bodies,
}

impl Reducer {
    /// Searches for smaller cases. Returns why it stopped, unless it had nothing left to try.
    ///
    /// The `budget` counts from [`Reducer::start`]. However the search ends, even with an error,
    /// the best case so far is kept.
    pub fn run(
        &mut self,
        depth: Depth,
        budget: Duration,
        cancel: &Cancel,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Option<Stop>, ReduceError> {
        let mut passes = OWN_PASSES.to_vec();
        if depth == Depth::Bodies {
            passes.extend(CVISE_PASSES);
        }
        // Only the first case has all the work-items that its memory was made for.
        let slices = Slices::guess(self.best.launch());
        let mut search = Search::new(self, budget, cancel, &mut on_progress);
        for pass in passes {
            match run_pass(&mut search, pass, &slices) {
                Ok(()) => {}
                Err(Halt::Stop(stop)) => return Ok(Some(stop)),
                Err(Halt::Error(error)) => return Err(error),
            }
        }
        Ok(None)
    }
}

fn run_pass(search: &mut Search, pass: Pass, slices: &Slices) -> Result<(), Halt> {
    let improvements = search.improvements();
    match pass {
        Pass::Focus => work::focus(search, slices)?,
        Pass::ShrinkWork => work::shrink(search, slices)?,
        Pass::TrimMemory => memory::trim(search)?,
        Pass::ZeroMemory => memory::zero(search)?,
        Pass::DropUnreachable => declarations::drop_unreachable(search)?,
        Pass::DropDeclarations => declarations::drop_until_none_goes(search)?,
        Pass::DropOptions => options::drop_options(search)?,
        Pass::Cvise => cvise::edit_source(search)?,
    }
    if search.improvements() > improvements {
        search.report(Progress::PassEnded(pass, search.best().size()));
    }
    Ok(())
}

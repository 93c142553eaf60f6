//! Joins the engine's watcher to the recorder, for `--when` beside a running application.

use super::typing;
use crate::report::when;
use crate::ui;
use anyhow::Result;
use clreplay_engine::internal::rules::Rules;
use clreplay_engine::internal::watch::{Compiler, Watcher};
use clreplay_engine::{Rule, Tolerance};
use clreplay_format::bundle;
use clreplay_format::readable::ReadableLaunch;
use clreplay_format::select::Condition;
use clreplay_recorder::seal::{Judge, Judgement};

/// How many hits are described. A NaN that spreads makes one of every later launch.
const HITS_ANNOUNCED: usize = 10;

/// A judge that prints what it finds at once, since the application may run for hours.
struct PrintingJudge {
    watcher: Watcher,
    hits: usize,
}

/// Returns the judge of a recording, given the values of `--type`.
pub fn new(stated: &[Rule]) -> Box<dyn Judge> {
    let rules = Rules::default().with_flags(stated, Tolerance::default());
    // Without a compiler, the memory whose types it would tell is named as not watched.
    let compiler = typing::worker_command().ok();
    let compiler = compiler.map(|command| Compiler::new(command, typing::options()));
    Box::new(PrintingJudge {
        watcher: Watcher::new(rules, compiler),
        hits: 0,
    })
}

impl Judge for PrintingJudge {
    fn examine(
        &mut self,
        readable: ReadableLaunch,
        condition: Condition,
    ) -> Result<Judgement, bundle::Error> {
        let found = self.watcher.examine(readable, condition)?;
        let (id, kernel) = (readable.launch.id(), &readable.launch.kernel);
        let unwatched = found.unwatched.iter();
        let warnings = Vec::from_iter(unwatched.map(|it| when::unwatched(id, kernel, it)));
        for warning in &warnings {
            ui::warn(warning);
        }
        let hit = (found.hit).map(|hit| when::announcement(id, kernel, condition, &hit));
        Ok(Judgement { hit, warnings })
    }

    fn announce(&mut self, hit: &str) {
        if self.hits < HITS_ANNOUNCED {
            ui::say_beside_progress(hit);
        } else if self.hits == HITS_ANNOUNCED {
            ui::say_beside_progress(
                "--when selects further launches, which are not described here",
            );
        }
        self.hits += 1;
    }
}

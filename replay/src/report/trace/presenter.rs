//! Runs a trace, and takes what the collector finds to the log, the timeline and the reports.

use super::call_log::CallLog;
use super::output::{Document, Text};
use super::plan::Plan;
use super::report::{Ending, Report};
use super::text::Tables;
use super::timeline::Timeline;
use super::{json, text};
use crate::ui;
use anyhow::Result;
use clreplay_recorder::os::exit_status::is_failed_start;
use clreplay_recorder::trace::{
    Collected, Collector, Event, Observer, Problem, Summary, Variables,
};
use clreplay_wire::trace::{Config, DumpedLaunch};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long a call may run before the log shows it without its result.
const SLOW_CALL: Duration = Duration::from_millis(200);

/// How a trace has ended.
pub struct Traced {
    /// The status that running the application gave.
    pub status: u8,
    /// Whether all that was asked for was done. What was not has been printed.
    pub complete: bool,
    /// Whether a hazard was found that is certain.
    pub has_certain_hazard: bool,
    /// The launches whose memory was dumped.
    pub dumped: Vec<DumpedLaunch>,
}

/// Traces an application, and writes all that `plan` asks for.
///
/// `run_application` runs it to its end with the variables that it is given, and returns its exit
/// status. `application` is its command line, for the reports. Once `is_interrupted` returns true,
/// processes that the application has left running are not waited for.
pub fn run(
    mut plan: Plan,
    application: Vec<String>,
    run_application: impl FnOnce(&Variables) -> Result<u8>,
    is_interrupted: impl Fn() -> bool + Send,
) -> Result<Traced> {
    plan.library.device_times = plan.device_times || plan.tracks.device;
    let mut collector = Collector::new(plan.library.clone(), plan.interval)?;
    collector.suppress(plan.suppressions.clone());
    let mut presenter = Presenter::new(plan, application, Box::new(is_interrupted))?;

    let (status, collected) = collector.collect(&mut presenter, run_application);
    let status = status?;
    if collected.is_empty() && is_failed_start(status) {
        // Why it could not be started has been said, and there is nothing to add.
        return Ok(Traced {
            status,
            complete: false,
            has_certain_hazard: false,
            dumped: Vec::new(),
        });
    }
    Ok(presenter.finish(collected, status))
}

/// The outputs of a trace.
struct Presenter<'a> {
    config: Config,
    application: Vec<String>,
    tables: Tables,
    enqueue_numbers: bool,
    has_capture: bool,
    log: CallLog,
    timeline: Option<Timeline>,
    reports: Vec<Text>,
    json: Option<PathBuf>,
    /// The words of the collector's problems and of our own failures to write, each once.
    problems: BTreeSet<String>,
    is_interrupted: Box<dyn Fn() -> bool + Send + 'a>,
}

impl<'a> Presenter<'a> {
    fn new(
        plan: Plan,
        application: Vec<String>,
        is_interrupted: Box<dyn Fn() -> bool + Send + 'a>,
    ) -> Result<Self> {
        if let Some(path) = &plan.json {
            check_creatable(path)?;
        }
        let timeline = match &plan.timeline {
            Some(path) => Some(Timeline::create(path, plan.tracks)?),
            None => None,
        };
        Ok(Presenter {
            config: plan.library,
            application,
            tables: Tables {
                host_times: plan.host_times,
                device_times: plan.device_times,
            },
            enqueue_numbers: plan.enqueue_numbers,
            has_capture: plan.has_capture,
            log: CallLog::new(plan.log),
            timeline,
            reports: plan.reports,
            json: plan.json,
            problems: BTreeSet::new(),
            is_interrupted,
        })
    }

    /// Ends every output, and returns how the trace has ended.
    fn finish(mut self, collected: Collected, status: u8) -> Traced {
        let ending = Ending {
            status,
            unfinished_calls: self.log.finish(),
        };
        if let Some(timeline) = self.timeline.take()
            && !collected.is_empty()
        {
            note_failure(&mut self.problems, timeline.finish());
        }
        let summary = collected.finish();
        for note in &summary.notes {
            ui::say(note);
        }
        self.report(&summary, Some(&ending));
        let complete = self.problems.is_empty();
        if self.has_capture {
            // The capture has said so already.
            self.problems.remove(&Problem::NoCallSeen.to_string());
        }
        for problem in &self.problems {
            ui::error(problem);
        }
        Traced {
            status,
            complete,
            has_certain_hazard: summary.hazards.has_certain(),
            dumped: summary.dumped,
        }
    }

    fn report(&mut self, summary: &Summary, ending: Option<&Ending>) {
        let problems = summary.problems.iter().map(ToString::to_string);
        self.problems.extend(problems);
        let report = Report {
            summary,
            config: &self.config,
            application: &self.application,
            ending,
        };

        if let Some(text) = text::render(&report, self.tables) {
            if self.reports.is_empty() {
                self.log.output.line(&text);
            }
            for output in &mut self.reports {
                output.line(&text);
            }
        }
        for output in self.reports.iter_mut().chain([&mut self.log.output]) {
            note_failure(&mut self.problems, output.check());
        }
        // The JSON comes last, so that it can say what went wrong with the text.
        if let Some(path) = &self.json {
            let written = write_json(path, &report, &self.problems);
            note_failure(&mut self.problems, written);
        }
    }
}

impl Observer for Presenter<'_> {
    fn observe(&mut self, event: Event<'_>) {
        if let Some(timeline) = &mut self.timeline {
            timeline.add(&event);
        }
        match event {
            Event::CallEntered {
                thread,
                time,
                enqueue,
                call,
            } => {
                let enqueue = self.enqueue_numbers.then_some(enqueue);
                self.log.enter(thread, time, enqueue, call);
            }
            Event::CallReturned {
                thread,
                result,
                refusal,
            } => self.log.leave(thread, result, refusal),
            Event::BuildLog { device, log } => self.log.build_log(device, log),
            Event::Interim(summary) => self.report(summary, None),
            Event::CaughtUp { idle } => {
                if idle > SLOW_CALL {
                    self.log.show_running();
                }
                self.log.output.flush();
            }
            Event::WaitingFor { pid } => ui::say(format_args!(
                "waiting for process {}, which is still being traced; Ctrl-C stops waiting",
                pid.unwrap_or_default()
            )),
            // Only the timeline shows these.
            Event::ProcessStarted { .. }
            | Event::QueueCreated { .. }
            | Event::CallTimed { .. }
            | Event::CommandTimed { .. } => {}
        }
    }

    fn is_interrupted(&mut self) -> bool {
        (self.is_interrupted)()
    }
}

/// Fails if a document could not be written there. What exists already is not opened, since that
/// would end the input of whoever reads a pipe.
fn check_creatable(path: &Path) -> Result<()> {
    if path.is_dir() || !path.exists() {
        Document::create(path)?;
    }
    Ok(())
}

fn write_json(path: &Path, report: &Report, problems: &BTreeSet<String>) -> Result<()> {
    let json = json::render(report, problems)?;
    let mut document = Document::create(path)?;
    document.write(json.as_bytes());
    document.finish()
}

fn note_failure(problems: &mut BTreeSet<String>, result: Result<()>) {
    if let Err(error) = result {
        problems.insert(format!("{error:#}"));
    }
}

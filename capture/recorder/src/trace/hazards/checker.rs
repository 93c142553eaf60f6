//! Takes each step of one process to where it counts, and returns what the checks find.

use super::command::{Command, party_at};
use super::lifetimes;
use super::mappings::Mapping;
use super::objects::Nature;
use super::process::{Finding, Process};
use super::tasks::{Examination, Outcome};
use clreplay_wire::trace::step::{Enqueue, Progress, Role, Site, Step, Task};
use clreplay_wire::trace::{Action, Certainty, Hazard, HazardKind, Party, Unwatched};
use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::sync::Arc;

/// Looks for hazards in one process.
#[derive(Default)]
pub struct Checker {
    process: Process,
    sites: Vec<Arc<Site>>,
    /// The tasks of the commands that are about to be enqueued, by their numbers.
    tasks: HashMap<u64, Vec<Task>>,
    /// The commands whose calls have not returned.
    in_call: BTreeMap<u64, InCall>,
    /// The command that each callback waits for.
    callbacks: HashMap<u64, Option<Arc<Command>>>,
    /// Whether an unknown function has been called. Nothing that steps show is certain after that.
    has_unknown_calls: bool,
    findings: Vec<Finding>,
}

struct InCall {
    enqueue: Enqueue,
    command: Arc<Command>,
    /// The number of the last launch that the command makes.
    last_launch: Option<u64>,
    outcome: Outcome,
}

impl Checker {
    /// Takes the process's next step, and returns what that has shown.
    pub fn take(&mut self, step: Step) -> Vec<Finding> {
        self.apply(step);
        self.take_findings()
    }

    /// Returns what is left to say once the process has ended. If that was inside a call, the
    /// call's command may have been the cause.
    pub fn finish(&mut self) -> Vec<Finding> {
        for call in mem::take(&mut self.in_call).into_values() {
            self.findings.extend(call.outcome.findings);
        }
        let unwatched = self.process.host_memory.left_in_flight();
        self.findings.extend(unwatched.map(Finding::Unwatched));
        self.take_findings()
    }

    /// Adds the names of arguments to a hazard that the library has found.
    pub fn name_arguments(&self, hazard: &mut Hazard) {
        for launch in hazard.parties.iter_mut().flat_map(|it| &mut it.launch) {
            if let (Some(index), None) = (launch.argument, &launch.argument_name) {
                let functions = &self.process.functions;
                launch.argument_name = functions.parameter_name(&launch.kernel, index as usize);
            }
        }
    }

    fn take_findings(&mut self) -> Vec<Finding> {
        if mem::take(&mut self.process.queues.has_overflowed) {
            self.findings
                .push(Finding::Unwatched(Unwatched::OldCommands));
        }
        for finding in &mut self.findings {
            if let (Finding::Hazard(hazard), true) = (finding, self.has_unknown_calls) {
                hazard.certainty = Certainty::Possible;
            }
        }
        mem::take(&mut self.findings)
    }

    fn report(&mut self, hazards: impl IntoIterator<Item = Hazard>) {
        self.findings
            .extend(hazards.into_iter().map(Finding::Hazard));
    }

    /// Returns `None` for a step that names something unknown, and so has no effect.
    fn apply(&mut self, step: Step) -> Option<()> {
        let process = &mut self.process;
        let site_of = |number: u32| self.sites.get(number as usize).cloned();
        match step {
            Step::Site(site) => self.sites.push(Arc::new(site)),
            Step::ProgramPart { program, bytes } => {
                process.functions.add_program_part(program, bytes)
            }
            Step::Function(function) => process.functions.add(function),
            Step::UnknownCall(name) => {
                self.has_unknown_calls = true;
                self.findings
                    .push(Finding::Unwatched(Unwatched::Function(name)));
            }

            Step::Made { handle, site, made } => process.add(handle, site_of(site)?, made),
            Step::Retained { handle } => process.objects.retain(handle),
            Step::Released { handle, site } => process.release(handle, site_of(site)?),
            Step::Freed {
                address,
                site,
                waits,
            } => {
                let hazard = process.free(address, site_of(site)?, waits);
                self.report(hazard);
            }
            Step::HandedOut { handle } => process.objects.get(handle)?.hand_out(),
            Step::DestructorSet { handle } => process.objects.get(handle)?.set_destructor(),
            Step::ArgumentSet {
                kernel,
                index,
                word,
            } => process.bind(kernel, index, word),
            Step::StaleArgument {
                site,
                function,
                index,
                word,
            } => self.check_argument(&*site_of(site)?, function, index as usize, word)?,
            Step::QueueChanged { queue, in_order } => {
                // The change waits for the queue's commands.
                process.queues.finish(queue);
                process.queues.insert(queue, in_order);
            }

            Step::Task { command, task } => self.tasks.entry(command).or_default().push(task),
            Step::Enqueuing(enqueue) => self.enqueue(site_of(enqueue.site)?, enqueue),
            Step::Accepted {
                command,
                event,
                mapped_at,
            } => self.accept(command, event, mapped_at)?,
            Step::Refused { command } => self.in_call.remove(&command)?.refuse(&mut self.findings),

            Step::Finished { queue } => process.queues.finish(queue),
            Step::Seen { event, progress } => process.awaited(event)?.see(progress),
            Step::CallbackSet { callback, event } => {
                let object = process.objects.get(event);
                // The callback is given the event, even after the application's last release.
                object.inspect(|object| object.hand_out());
                self.callbacks
                    .insert(callback, object.and_then(|it| it.command().cloned()));
            }
            Step::CallbackRuns { callback, progress } => match self.callbacks.remove(&callback)? {
                Some(command) => command.see(progress),
                None => process.queues.finish_all(),
            },
            Step::UserEventSet { event, fails } => {
                let races = process.set_user_event(event, fails);
                self.report(races);
            }

            Step::HostMemory {
                command,
                site,
                finding,
            } => match process
                .host_memory
                .judge(command, &*site_of(site)?, &finding)
            {
                Ok(hazard) => self.report(hazard),
                Err(unwatched) => self.findings.push(Finding::Unwatched(unwatched)),
            },
        }
        Some(())
    }

    /// Checks a word that is being made an argument, since the driver may not survive that.
    fn check_argument(
        &mut self,
        site: &Site,
        function: u32,
        index: usize,
        word: u64,
    ) -> Option<()> {
        let function = self.process.functions.get(function)?;
        let takes_memory = function.parameters.get(index)?.is_memory == Some(true);
        let object = self.process.objects.get(word)?;
        let user = || Party {
            launch: Some(function.describe(None, index)),
            ..party_at(site, Action::Uses)
        };
        if takes_memory && object.memory().is_some() {
            let hazard = lifetimes::use_of(object, user);
            self.report(hazard);
        }
        Some(())
    }

    fn enqueue(&mut self, site: Arc<Site>, enqueue: Enqueue) {
        let process = &mut self.process;
        let events = enqueue.waits_for.iter();
        let awaited: Vec<_> = events.filter_map(|&event| process.awaited(event)).collect();
        let command = process.queues.add(&enqueue, site, &awaited);

        let tasks = self.tasks.remove(&enqueue.number).unwrap_or_default();
        let is_unordered_inside = tasks.len() > 1 && !process.queues.is_in_order(enqueue.queue);
        if is_unordered_inside && enqueue.role == Role::CommandBuffer {
            self.findings
                .push(Finding::Unwatched(Unwatched::OrderInCommandBuffer));
        }
        let last_launch = tasks.iter().filter_map(launch_number).max();
        let mut outcome = Examination::run(process, &enqueue, &command, tasks);
        for &handle in enqueue.objects.iter().chain(&enqueue.waits_for) {
            let object = process.objects.get(handle);
            let hazard =
                object.and_then(|it| lifetimes::use_of(it, || command.party(Action::Uses)));
            outcome.findings.extend(hazard.map(Finding::Hazard));
        }
        // The host may hear from it at any time, even before its call has returned.
        if outcome.may_signal {
            command.see(Progress::Ended);
        } else if enqueue.role == Role::CallsHost {
            command.see(Progress::Started);
            process.host_memory.add_any_write(&command);
        }
        for &semaphore in &enqueue.signals {
            let nature = Nature::Event(command.clone());
            process
                .objects
                .insert(semaphore, command.site.clone(), nature);
        }
        let call = InCall {
            enqueue,
            command,
            last_launch,
            outcome,
        };
        self.in_call.insert(call.enqueue.number, call);
    }

    fn accept(&mut self, number: u64, event: Option<u64>, mapped_at: Option<u64>) -> Option<()> {
        let InCall {
            enqueue,
            command,
            last_launch,
            outcome,
        } = self.in_call.remove(&number)?;
        let process = &mut self.process;
        process.queues.accept(last_launch);
        self.findings.extend(outcome.findings);
        if enqueue.blocks {
            command.see(Progress::Ended);
        }
        if let Some(event) = event {
            let nature = Nature::Event(command.clone());
            process.objects.insert(event, command.site.clone(), nature);
        }
        if let (Some(access), Some(address)) = (outcome.maps, mapped_at) {
            let store = process.stores.get_mut(access.bytes.object)?;
            let mapping = Mapping { address, access };
            process.host_memory.add_write(&command, mapping.addresses());
            store.mappings.add(mapping);
        }
        Some(())
    }
}

fn launch_number(task: &Task) -> Option<u64> {
    match task {
        Task::Launch(launch) => Some(launch.number),
        _ => None,
    }
}

impl InCall {
    /// Takes the command back. Of its hazards, only one that may be why it was refused remains.
    fn refuse(self, findings: &mut Vec<Finding>) {
        self.command.refuse();
        let may_be_cause = |finding: &Finding| matches!(finding, Finding::Hazard(hazard) if hazard.kind == HazardKind::Released);
        findings.extend(self.outcome.findings.into_iter().filter(may_be_cause));
    }
}

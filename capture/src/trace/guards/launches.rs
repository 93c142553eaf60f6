//! Watches one launch: plans what to watch, enters that in the ledger, and enqueues the check.

use super::arguments::Reached;
use super::blame::{self, Suspect};
use super::budget::Budgets;
use super::check::{Before, Check, Part};
use super::ledger::{Ledger, NewCommand, Tail};
use super::padding::Padding;
use super::pending::Pending;
use super::targets::{Baseline, Planner, Target};
use super::usage::Usages;
use crate::api::{Call, EventRef, QueueRef, kind};
use crate::cl::{self, Event};
use crate::objects::Launch;
use crate::objects::queues::Queue;
use crate::os::CallStack;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::{Config, Unwatched};
use std::sync::{Arc, Mutex, OnceLock};

/// What is kept from one launch to the next.
pub struct Launches {
    config: &'static Config,
    pending: &'static Pending,
    pub padding: Padding,
    usages: Usages,
    budgets: Budgets,
}

impl Launches {
    pub fn new(config: &'static Config, pending: &'static Pending) -> Launches {
        Launches {
            config,
            pending,
            padding: Padding::default(),
            usages: Usages::default(),
            budgets: Budgets::default(),
        }
    }

    /// Forwards a launch with its check.
    pub fn watch(&self, call: &Call, launch: &Launch, queue: &Queue, new: &NewCommand) {
        // The driver is to refuse a wait list that contradicts its count.
        let (Some(object), Some(wait_list)) = (call.get::<kind::Queue>(), call.wait_list()) else {
            return;
        };
        let arguments = self.reached_by(launch, queue);
        let planner = Planner {
            config: self.config,
            kernel: launch.kernel.name(),
            arguments: &arguments,
            budgets: &self.budgets,
            has_lone_device: &|| object.has_lone_device(),
        };
        let mut plan = planner.plan();
        if !plan.targets.is_empty() && !self.pending.make_room() {
            plan.targets.clear();
            plan.unwatched.push(Unwatched::WritesOfBacklog);
        }

        let watched = (!plan.targets.is_empty()).then(|| blame::Launch {
            function: call.entry.name,
            queue: object.handle(),
            kernel: launch.kernel.name().into(),
            number: launch.number.number,
            stack: CallStack::current(),
        });
        let parts = enter(
            &mut lock(&self.pending.ledger),
            new,
            &arguments,
            plan.targets,
            watched,
        );
        if !parts.is_empty() {
            match enqueue_checked(call, &parts, object, queue.in_order, wait_list) {
                Ok(Some(check)) => self.pending.add(new.command.clone(), parts, check),
                Err(error) if call.forward_succeeds() => {
                    self.pending
                        .abandon(&parts, Unwatched::WritesUnread(error.to_string()));
                }
                Ok(None) | Err(_) => self.pending.withdraw(&parts),
            }
        }
        if call.forward_succeeds() {
            for unwatched in plan.unwatched {
                self.pending.tell(unwatched);
            }
        }
    }

    /// Returns the arguments through which a launch may write.
    fn reached_by(&self, launch: &Launch, queue: &Queue) -> Vec<Reached> {
        let values = &launch.arguments().values;
        let usages = self.usages.of(&launch.kernel, values.len(), queue);
        let arguments = (0..).zip(values.iter().zip(usages.iter()));
        let reached = arguments.filter_map(|(index, (value, &usage))| {
            Reached::of(index, value, usage, queue.context, &self.padding)
        });
        reached.collect()
    }
}

/// Enters a launch's writes and watches in the ledger. It is `watched` if it has any targets.
fn enter(
    ledger: &mut Ledger,
    new: &NewCommand,
    arguments: &[Reached],
    targets: Vec<Target>,
    watched: Option<blame::Launch>,
) -> Vec<Part> {
    // The launch may damage the padding of each object, and only a check renews what we know of it.
    let mut canaries = Vec::new();
    for argument in arguments {
        let object = argument.place.object;
        canaries.extend(
            ledger
                .take_canary(object, new.command.queue)
                .map(|tail| (object, tail)),
        );
        if argument.is_writable() {
            ledger.add_write(new, &argument.place);
        }
    }
    let Some(launch) = watched.map(Arc::new) else {
        return Vec::new();
    };

    let mut parts = Vec::new();
    for target in targets {
        let suspect = Suspect {
            launch: launch.clone(),
            argument: target.argument,
            is_innocent: OnceLock::new(),
        };
        let watch = ledger.add_watch(new, target.place.clone(), Arc::new(suspect));
        for other in arguments {
            if other.is_writable() && Some(other.index) != target.argument {
                watch.excuse(&other.place);
            }
        }
        // A new canary could wipe out what a rival has done, before its check has seen that.
        let has_rivals = !lock(&watch.others).rivals.is_empty();
        let before = match target.baseline {
            Baseline::Canary { lasts } if !has_rivals => {
                let object = target.place.object;
                let known = canaries.iter().find(|(of, _)| lasts && *of == object);
                use_canary(ledger, new, object, known.map(|(_, tail)| tail.clone()))
            }
            _ => Before::Read,
        };
        parts.push(Part {
            target,
            watch,
            before,
        });
    }
    parts
}

/// Has a check rely on the canary that is `known` to be in an object's padding, or else write one.
fn use_canary(
    ledger: &mut Ledger,
    new: &NewCommand,
    object: u64,
    known: Option<Arc<Mutex<Tail>>>,
) -> Before {
    let tail = known
        .clone()
        .unwrap_or_else(|| Arc::new(Tail::Canary.into()));
    if new.command.is_in_order {
        ledger.keep_canary(object, new.command.queue, tail.clone());
    }
    match known {
        Some(_) => Before::Inherit(tail),
        None => Before::WriteCanary(tail),
    }
}

/// Forwards a launch between the commands of its check. There is no check if it is refused.
fn enqueue_checked(
    call: &Call,
    parts: &[Part],
    queue: QueueRef,
    is_in_order: bool,
    wait_list: &[EventRef],
) -> cl::Result<Option<Check>> {
    let mut check = Check::begin(parts, queue, wait_list)?;
    let mut kernel = None;
    if !is_in_order {
        behind(call, &check.events(), |call| kernel = Event::of_call(call));
    }
    if !call.forward_succeeds() {
        return Ok(None);
    }
    let after = Vec::from_iter(kernel.as_ref().map(Event::as_ref));
    check.end(parts, queue, &after)?;
    Ok(Some(check))
}

/// Gives `then` a call whose command also waits for some events of ours, and forwards it.
pub fn behind(call: &Call, events: &[Event], then: impl FnOnce(&Call)) {
    let forward = |call: &Call| {
        then(call);
        call.forward();
    };
    match call.wait_list() {
        Some(given) if !events.is_empty() => {
            let ours = events.iter().map(Event::as_ref);
            let list: Vec<EventRef> = given.iter().copied().chain(ours).collect();
            call.with_wait_list(&list, forward);
        }
        _ => forward(call),
    }
}

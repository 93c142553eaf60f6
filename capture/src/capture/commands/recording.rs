//! Puts the application's calls in the session's log of commands, while a selector may want the
//! next launch. A call that the driver refuses leaves nothing there.

use super::changes::{Origin, Unknown};
use super::mappings::{self, Unmap};
use crate::api::{Call, Effect, EventRef, Handle, Id, Kind, QueueRef, UnknownCall, kind};
use crate::capture::command_log::{Noted, Role, Step};
use crate::capture::session::Session;
use crate::objects::{RecordedTransfer, memory, queues};
use clreplay_format::commands::Change;
use clreplay_format::validate;

impl Session {
    /// Forwards a call that enqueues something other than a launch, and records its command.
    pub fn record_command(&self, call: &Call) {
        // Every mapping is followed, since its end may come before a launch that is wanted.
        if !concerns_mapping(call) && !self.may_select(self.next_launch()) {
            call.forward();
            return self.commands.pass_over(self.next_launch());
        }
        let handle = call
            .get::<kind::Queue>()
            .map_or(Handle::NULL, |it| it.handle());
        let Some(queue) = queues::get(handle) else {
            if call.forward_succeeds() {
                self.lose_track_of_commands();
            }
            return;
        };
        let origin = Origin {
            function: call.entry.name,
            context: queue.context,
            has_room: &|| self.has_room_for_data(),
        };
        let unmap = Unmap::begin(call, origin);
        if !call.forward_succeeds() {
            return;
        }
        if let Some(unmap) = &unmap {
            unmap.end();
        } else if let Some(flags) = call.get::<kind::MapFlags>() {
            mappings::note(call, queue.context, flags);
        }
        if !self.wants_commands() {
            return;
        }
        let commands = match unmap {
            Some(unmap) => Ok(Vec::from_iter(unmap.written)),
            None => origin.of_command(call),
        };
        let step = Step {
            queue: handle,
            in_order: queue.in_order,
            role: role_of(call),
            wait_list: call.wait_list().unwrap_or_default(),
            event: call.forward_for_event(),
            blocks: call.blocks(),
        };
        self.log_commands(|| self.next_launch(), Some(&step), commands);
    }

    /// Forwards a call that makes a memory object, SVM or USM, and records how its memory begins.
    pub fn record_creation(&self, call: &Call) {
        let (Some(made), Some(context)) = (call.forward_for_handle(), call.get::<kind::Context>())
        else {
            return;
        };
        if !self.wants_commands() {
            return;
        }
        let origin = Origin {
            function: call.entry.name,
            context: context.handle(),
            has_room: &|| self.has_room_for_data(),
        };
        let commands = match memory::get(made) {
            Some(mem) => origin.of_new_object(call, &mem),
            None => origin.of_new_allocation(made),
        };
        self.log_commands(|| self.next_launch(), None, Ok(commands));
    }

    /// Records a transfer of a command buffer that has been enqueued, before the launch with the
    /// number `next_launch`, or else the next one to be made.
    pub fn record_buffered(
        &self,
        recorded: &RecordedTransfer,
        next_launch: Option<u64>,
        queue: QueueRef,
        wait_list: &[EventRef],
        event: Option<Handle>,
    ) {
        let next_launch = || next_launch.unwrap_or_else(|| self.next_launch());
        // A launch that is selected may have used up the `--count`.
        if !self.is_open(next_launch()) && !self.wants_commands_before(next_launch()) {
            return;
        }
        let commands = queues::get(queue.handle()).zip(recorded.transfer());
        let commands = commands.ok_or(Unknown).and_then(|(queue, transfer)| {
            let origin = Origin {
                function: recorded.function(),
                context: queue.context,
                has_room: &|| false,
            };
            Ok(Vec::from_iter(origin.of_transfer(&transfer)?))
        });
        let step = Step {
            queue: queue.handle(),
            // The sync points are not kept, so the commands are taken to run in turn.
            in_order: true,
            role: Role::Work,
            wait_list,
            event,
            blocks: false,
        };
        self.log_commands(next_launch, Some(&step), commands);
    }

    /// Records that an unknown function may have changed the memory that it was given. If it
    /// enqueues a command and was not seen to be given any, it may have changed all.
    pub fn record_unknown(&self, call: &UnknownCall) {
        if call.is_query() || !self.wants_commands() {
            return;
        }
        let context = queues::get(call.subject()).map_or(call.subject(), |queue| queue.context);
        let origin = Origin {
            function: call.name,
            context,
            has_room: &|| false,
        };
        let given = call.leading.into_iter();
        let commands = origin.of_objects(given, Change::Unexplained { data: None });
        if commands.is_empty() && call.enqueues() {
            return self.lose_track_of_commands();
        }
        self.log_commands(|| self.next_launch(), None, Ok(commands));
    }

    /// Notes that the commands before the next launch are not all known.
    pub fn lose_track_of_commands(&self) {
        self.lose_track_of_commands_from(self.next_launch());
    }

    /// Does the same for all the launches from `first` up to the next.
    pub fn lose_track_of_commands_from(&self, first: u64) {
        self.commands.lose_track(first..=self.next_launch());
    }

    /// Notes that the host knows of the end of some events, or will be called back at it.
    pub fn note_ended(&self, events: &[EventRef]) {
        if self.may_select(self.next_launch()) {
            for event in events {
                self.commands.note_ended(event.handle());
            }
        }
    }

    /// Notes that the host has finished a queue.
    pub fn note_finished(&self, queue: Handle) {
        if self.may_select(self.next_launch()) {
            self.commands.note_finished(queue);
        }
    }

    /// Returns whether a command is to be recorded now. If not, the log learns that it lacks one.
    fn wants_commands(&self) -> bool {
        self.wants_commands_before(self.next_launch())
    }

    fn wants_commands_before(&self, launch: u64) -> bool {
        let is_wanted = self.may_select(launch);
        if !is_wanted {
            self.commands.pass_over(launch);
        }
        is_wanted
    }

    fn has_room_for_data(&self) -> bool {
        let launch = self.next_launch();
        self.may_select(launch) && self.commands.has_room_for_data(launch)
    }

    fn log_commands(
        &self,
        next_launch: impl Fn() -> u64,
        step: Option<&Step>,
        commands: Result<Vec<Noted>, Unknown>,
    ) {
        match commands.and_then(fit_for_bundle) {
            Ok(commands) => self.commands.add(next_launch, step, commands),
            Err(Unknown) => self.commands.lose_track(next_launch()..=next_launch()),
        }
    }
}

/// Leaves out the commands that cover no byte. It fails for one that a lax driver has accepted and
/// a bundle could not hold, since that must not cost the launch.
fn fit_for_bundle(mut commands: Vec<Noted>) -> Result<Vec<Noted>, Unknown> {
    commands.retain(|noted| noted.command.target.bytes() > 0);
    for noted in &commands {
        validate::check_command(&noted.command).map_err(|_| Unknown)?;
    }
    Ok(commands)
}

fn concerns_mapping(call: &Call) -> bool {
    let is_unmap = matches!(
        call.entry.id(),
        Id::clEnqueueUnmapMemObject | Id::clEnqueueSVMUnmap
    );
    is_unmap || call.entry.takes(Kind::MapFlags)
}

fn role_of(call: &Call) -> Role {
    match call.entry.id() {
        Id::clEnqueueBarrier | Id::clEnqueueBarrierWithWaitList | Id::clEnqueueWaitForEvents => {
            Role::Barrier
        }
        _ if call.entry.has(Effect::Synchronizes) => Role::Marker,
        _ => Role::Work,
    }
}

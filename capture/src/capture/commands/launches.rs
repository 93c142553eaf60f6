//! A selected launch among the commands: it takes those before it, and orders those after it.
//!
//! A launch that is streamed waits for every command on its memory, and has ended before the next
//! is enqueued. So only one that is staged can leave a command's place in doubt.

use super::mappings;
use crate::api::{EventRef, Handle};
use crate::capture::command_log::{Access, Noted, Role, Step};
use crate::capture::process;
use crate::capture::session::Session;
use crate::capture::snapshot::{Regions, Request};
use crate::objects::events;
use crate::objects::queues::Queue;
use clreplay_format::commands::Extent;
use clreplay_format::memory;

/// What the log of commands must know of a selected launch.
pub struct LaunchStep<'a> {
    number: u64,
    step: Step<'a>,
    accesses: Vec<Access>,
}

impl<'a> LaunchStep<'a> {
    pub fn new(
        request: &Request,
        queue: Option<&Queue>,
        wait_list: &'a [EventRef<'a>],
        regions: &Regions,
    ) -> LaunchStep<'a> {
        let accesses = regions.list.iter().filter_map(|region| {
            let memory::Identity { object, offset, .. } = region.identity?;
            Some(Access {
                bytes: Extent::run(object, offset..offset + region.size),
                writes: region.access != memory::Access::ReadOnly,
            })
        });
        LaunchStep {
            number: request.launch.number.number,
            step: Step {
                queue: request.queue.handle(),
                in_order: queue.is_none_or(|queue| queue.in_order),
                role: Role::Work,
                wait_list,
                event: None,
                blocks: false,
            },
            accesses: accesses.collect(),
        }
    }

    /// Returns the commands since the launch before, if all are known.
    pub fn take_commands(&self, session: &Session) -> Option<Vec<Noted>> {
        let log = &session.commands;
        if events::user_events_pending() || process::has_staged() {
            log.contest(self.number, &self.step, &self.accesses);
        }
        let mut commands = log.before(self.number)?;
        let accesses = self.accesses.iter();
        commands.extend(accesses.flat_map(|it| mappings::still_open(&it.bytes)));
        Some(commands)
    }

    /// Tells the log that the kernel is in its queue with this event, and whether it has ended.
    pub fn enqueued(mut self, session: &Session, event: Handle, has_ended: bool) {
        self.step.event = Some(event);
        self.step.blocks = has_ended;
        session
            .commands
            .add_launch(self.number, &self.step, self.accesses);
    }
}

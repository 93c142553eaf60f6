//! What every call has in common: the objects that it names, and the events that it waits for.

use super::inquiry::{Inquiry, find};
use crate::api::{Argument, EntryPoint, EventRef, Handle, Id, Kind, kind};
use crate::cl::{self, EventState};
use crate::peek;
use crate::refusal::rules::handles::{self, HandleReason, Named, Type};
use crate::refusal::rules::wait_lists::{self, Awaited, WaitList, WaitReason};
use opencl_sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

/// How many events of a list are looked at.
const MOST_EVENTS: u64 = 4096;

/// Checks each object that the call names.
pub fn check_objects(inquiry: Inquiry) -> Vec<HandleReason> {
    let describe = |argument: Argument| {
        let handle = Handle::from_word(argument.word);
        Some(Named {
            parameter: argument.name,
            wanted: wanted_type(inquiry.call.entry, argument.kind)?,
            found: find(handle),
            context: context_of(inquiry, argument.kind, handle).map(Handle::word),
        })
    };
    let objects: Vec<Named> = inquiry.call.arguments().filter_map(describe).collect();
    handles::check(&objects)
}

/// Returns the type of object that a parameter takes, if the registry keeps those.
fn wanted_type(entry: &EntryPoint, parameter: Kind) -> Option<Type> {
    let moves_bytes = entry.takes(Kind::ByteCount) || entry.takes(Kind::Region);
    Some(match parameter {
        Kind::Context => Type::Context,
        // A command that is recorded in a command buffer need not name a queue.
        Kind::Queue if !entry.takes(Kind::CommandBuffer) => Type::Queue,
        Kind::Program => Type::Program,
        Kind::Kernel => Type::Kernel,
        Kind::Sampler => Type::Sampler,
        Kind::Image => Type::Image,
        Kind::Mem if entry.takes(Kind::BufferRegion) => Type::WholeBuffer,
        Kind::Mem if moves_bytes => Type::Buffer,
        Kind::Mem => Type::Memory,
        Kind::Retained | Kind::Released => return counted_type(entry.id()),
        _ => return None,
    })
}

/// Returns the type of object that an entry point retains or releases.
fn counted_type(id: Id) -> Option<Type> {
    Some(match id {
        Id::clRetainContext | Id::clReleaseContext => Type::Context,
        Id::clRetainCommandQueue | Id::clReleaseCommandQueue => Type::Queue,
        Id::clRetainProgram | Id::clReleaseProgram => Type::Program,
        Id::clRetainKernel | Id::clReleaseKernel => Type::Kernel,
        Id::clRetainSampler | Id::clReleaseSampler => Type::Sampler,
        Id::clRetainMemObject | Id::clReleaseMemObject => Type::Memory,
        _ => return None,
    })
}

fn context_of(inquiry: Inquiry, parameter: Kind, handle: Handle) -> Option<Handle> {
    match parameter {
        Kind::Queue => inquiry.context_of_queue(),
        Kind::Kernel => inquiry.context_of_kernel(),
        Kind::Mem | Kind::Image => inquiry.memory(handle)?.context(),
        _ => None,
    }
}

/// Checks the events that the call waits for, if it takes any.
pub fn check_wait_list(inquiry: Inquiry) -> Option<Vec<WaitReason>> {
    let mut arguments = inquiry.call.arguments();
    let list = arguments.find(|it| matches!(it.kind, Kind::WaitList | Kind::Events))?;
    let count = list.length?;
    let handles: Option<Vec<Handle>> = peek::items(list.word, count.min(MOST_EVENTS) as usize);
    let handles = handles.unwrap_or_default();
    let valid = valid_events(inquiry);
    let describe = |(index, &handle): (usize, &Handle)| Awaited {
        found: find(handle),
        error: valid.get(index).and_then(|&event| error_of(event)),
    };
    Some(wait_lists::check(&WaitList {
        count,
        is_null: list.word == 0,
        // The calls that do nothing but wait are those that give no event of their own.
        needs_one: !inquiry.call.entry.takes(Kind::EventOut),
        events: handles.iter().enumerate().map(describe).collect(),
    }))
}

/// Returns the events of the call if the driver has waited for them, which shows them to be valid.
fn valid_events<'a>(inquiry: Inquiry<'a>) -> &'a [EventRef<'a>] {
    let has_waited = inquiry.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if !has_waited || cl::is_in_callback() {
        return &[];
    }
    match inquiry.call.get::<kind::Events>() {
        Some(events) => events.items(),
        None => inquiry.call.wait_list().unwrap_or_default(),
    }
}

fn error_of(event: EventRef) -> Option<i32> {
    match event.state() {
        EventState::Failed(error) => Some(error),
        EventState::Running | EventState::Complete => None,
    }
}

//! Queries: the room for an answer, and the times of an event.

use crate::api::names;
use crate::cl::EventState;
use crate::refusal::reason::Reason;
use clreplay_format::text::count;
use opencl_sys::*;

/// An event whose times are asked for.
pub struct Profiled {
    pub is_user_event: bool,
    /// Whether its queue has profiling.
    pub has_profiling: Option<bool>,
    pub state: EventState,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum QueryReason {
    #[error("room for {}, where the answer has {needed}", count(*.room, "byte"))]
    NoRoom { room: usize, needed: usize },
    #[error("a user event has no times")]
    UserEvent,
    #[error("the event's queue was made without CL_QUEUE_PROFILING_ENABLE")]
    NoProfiling,
    #[error("the event's command has not ended")]
    Running,
    #[error("the event's command has ended with {}", names::status(*.0))]
    Failed(i32),
}

impl Reason for QueryReason {
    fn statuses(&self) -> &'static [i32] {
        match self {
            QueryReason::NoRoom { .. } => &[CL_INVALID_VALUE],
            _ => &[CL_PROFILING_INFO_NOT_AVAILABLE],
        }
    }
}

/// Checks the room that a query gives its answer.
pub fn check_room(room: usize, needed: usize) -> Option<QueryReason> {
    (room < needed).then_some(QueryReason::NoRoom { room, needed })
}

/// Checks that an event has times.
pub fn check_profiling(event: &Profiled) -> Option<QueryReason> {
    if event.is_user_event {
        return Some(QueryReason::UserEvent);
    }
    if event.has_profiling == Some(false) {
        return Some(QueryReason::NoProfiling);
    }
    match event.state {
        EventState::Running => Some(QueryReason::Running),
        EventState::Failed(error) => Some(QueryReason::Failed(error)),
        EventState::Complete => None,
    }
}

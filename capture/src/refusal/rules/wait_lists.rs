//! The events that a command or `clWaitForEvents` waits for.

use super::handles::{Found, Type};
use crate::api::names;
use crate::refusal::reason::Reason;
use opencl_sys::*;

/// A list of events.
pub struct WaitList {
    pub count: u64,
    pub is_null: bool,
    /// Whether the call does nothing but wait for them, and so needs at least one.
    pub needs_one: bool,
    pub events: Vec<Awaited>,
}

/// One item of the list.
pub struct Awaited {
    /// What else it is. The registry does not keep events.
    pub found: Found,
    /// The error with which its command has ended.
    pub error: Option<i32>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum WaitReason {
    #[error("the list of events is NULL, and its count is {0}")]
    CountWithoutList(u64),
    #[error("the list of events must be NULL where its count is 0")]
    ListWithoutCount,
    #[error("there is no event to wait for")]
    NoEvent,
    #[error("event {0} of the list is NULL")]
    NullEvent(usize),
    #[error("event {index} of the list is {found}")]
    NotAnEvent { index: usize, found: Type },
    #[error("event {index} of the list has ended with {}", names::status(*error))]
    Failed { index: usize, error: i32 },
}

impl Reason for WaitReason {
    fn statuses(&self) -> &'static [i32] {
        match self {
            WaitReason::CountWithoutList(_) | WaitReason::ListWithoutCount => {
                &[CL_INVALID_EVENT_WAIT_LIST]
            }
            WaitReason::NoEvent => &[CL_INVALID_VALUE],
            WaitReason::NullEvent(_) | WaitReason::NotAnEvent { .. } => {
                &[CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_EVENT]
            }
            WaitReason::Failed { .. } => &[CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST],
        }
    }
}

pub fn check(list: &WaitList) -> Vec<WaitReason> {
    match (list.count, list.is_null) {
        (0, _) | (_, true) if list.needs_one => vec![WaitReason::NoEvent],
        (0, false) => vec![WaitReason::ListWithoutCount],
        (count @ 1.., true) => vec![WaitReason::CountWithoutList(count)],
        _ => {
            let events = list.events.iter().enumerate();
            events.filter_map(check_event).collect()
        }
    }
}

fn check_event((index, event): (usize, &Awaited)) -> Option<WaitReason> {
    match event.found {
        Found::Null => Some(WaitReason::NullEvent(index)),
        Found::Live(found) => Some(WaitReason::NotAnEvent { index, found }),
        Found::Nothing | Found::Unknown => {
            let error = event.error?;
            Some(WaitReason::Failed { index, error })
        }
    }
}

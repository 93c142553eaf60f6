//! The result of a call in words.

use super::words::{self, VALUE_BYTES_SHOWN, address};
use crate::api::{Call, Effect, Kind, names};
use crate::objects::Numbers;
use clreplay_format::enums;

/// How much of a query's answer is shown, if that is a string.
const ANSWER_TEXT_BYTES_SHOWN: usize = 200;

/// Words what a call has returned, and if it succeeded, what else it has given the application.
pub fn result(call: &Call, numbers: &Numbers) -> String {
    if !call.forward_succeeds() {
        return names::status(call.forward_for_status());
    }
    let mut parts = vec![match call.entry.result {
        Kind::Void => "void".into(),
        Kind::Status => names::status(call.forward_for_status()),
        _ => address(call.forward()),
    }];
    if let Some(event) = call.forward_for_event() {
        parts.push(format!("event={}", address(event.word())));
    }
    if let Some(answer) = answer(call) {
        parts.push(answer);
    }
    if call.entry.has(Effect::Launches)
        && let Some(launch) = numbers.launches().first()
    {
        parts.push(format!("launch {}", launch.number.number));
    }
    parts.join(", ")
}

/// Words the answer to a query, if the call is one.
fn answer(call: &Call) -> Option<String> {
    let query = call.query()?;
    if query.value.is_null() {
        return Some(format!("size_ret={}", query.size_ret.get()?));
    }
    let capacity = query.value.capacity();
    let value = if enums::name(query.name.into()).is_some_and(enums::is_text) {
        let limit = capacity.min(ANSWER_TEXT_BYTES_SHOWN);
        words::string(&query.value.read(limit), limit)
    } else {
        let size = query.size_ret.get().unwrap_or(capacity).min(capacity);
        words::value(&query.value.read(size.min(VALUE_BYTES_SHOWN)), size)
    };
    Some(format!("value={value}"))
}

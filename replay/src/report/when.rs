//! What `--when` says of a launch that it selects, and of what it could not look at.

use crate::ui;
use clreplay_engine::internal::watch::{Hit, Origin, Unwatched, Written};
use clreplay_format::kernel_name::readable;
use clreplay_format::launch::LaunchId;
use clreplay_format::select::Condition;

/// How many arguments, or places in them, are named.
const PLACES_NAMED: usize = 4;

/// Words a hit under a line that names its launch.
pub fn announcement(id: LaunchId, kernel: &str, condition: Condition, hit: &Hit) -> String {
    let launch = format!("{id} ({})", ui::escape(readable(kernel)));
    let details = ui::indent(&details(hit), 2);
    format!("{launch} writes {}\n{details}", condition.noun())
}

/// Words a hit for the description of its launch.
pub fn in_description(condition: Condition, hit: &Hit) -> String {
    let details = ui::indent(&details(hit), 4);
    format!("  it writes {}:\n{details}", condition.noun())
}

/// Words that a launch changed memory of unknown type.
pub fn unwatched(id: LaunchId, kernel: &str, memory: &Unwatched) -> String {
    let flag = ui::quoted(&format!("{}=float", memory.name));
    format!(
        "{} of {} is not watched, since its type is unknown; {id} is the first to change it. \
         State its type, as with --type {flag}",
        memory.name,
        readable(kernel)
    )
}

/// Returns a line for each argument that was written, and one on where the values came from.
fn details(hit: &Hit) -> String {
    let mut lines = Vec::from_iter(hit.written.iter().take(PLACES_NAMED).map(written));
    if let Some(others) = hit.written.get(PLACES_NAMED..).filter(|it| !it.is_empty()) {
        let names = ui::join_truncated(others.iter().map(|it| &it.name), PLACES_NAMED);
        lines.push(format!("more are in {names}"));
    }
    lines.push(origin(&hit.origin));
    ui::join(lines.iter().map(ui::escape), "\n")
}

fn written(written: &Written) -> String {
    let Written {
        name,
        count,
        place,
        before,
        after,
        ..
    } = written;
    let change = format!("{place} goes from {before} to {after}");
    match count {
        1 => format!("{change}, the only one in {name}"),
        _ => format!("{change}, the first of {count} in {name}"),
    }
}

fn origin(origin: &Origin) -> String {
    let list = |places: &[String]| ui::join_truncated(places, PLACES_NAMED);
    match origin {
        Origin::Inputs { held_at } => {
            format!(
                "it probably came in with the inputs, which hold one at {}",
                list(held_at)
            )
        }
        Origin::Outputs { held_at } => format!(
            "it came in with the inputs if the kernel reads the memory that it changes, which \
             held one at {}; otherwise it was made here",
            list(held_at)
        ),
        Origin::Here {
            infinite_at,
            unwatched,
        } => {
            let mut line = match unwatched[..] {
                [] => "it was made here: no input holds one".into(),
                _ => format!(
                    "it was made here, unless {} held one: no input of known type does",
                    list(unwatched)
                ),
            };
            if !infinite_at.is_empty() {
                let places = list(infinite_at);
                line += &format!(". There is an infinity at {places}, so try --when inf");
            }
            line
        }
    }
}

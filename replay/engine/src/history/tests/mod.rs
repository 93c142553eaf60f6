//! Histories of applications that run in the test itself.

mod commands;
mod ends;
mod launches;
mod reading;

use super::{End, Question, Step, Trail, Writer, trace};
use crate::flow::story::Story;
use crate::input::Input;
use crate::launches::Launches;
use crate::rules::Rules;
use clreplay_format::commands::Extent;
use clreplay_format::launch::{Device, Launch};

fn story() -> Story {
    Story::on(&Device::default())
}

/// Launches `bump`, which adds 1 to each float.
fn bump<'a>(story: &'a mut Story, data: &Extent) -> &'a mut Launch {
    story.launch("bump", &[data], |it| {
        it[0].iter_mut().for_each(|x| *x += 1.0)
    })
}

/// Launches `bump` so that it changes nothing.
fn idle<'a>(story: &'a mut Story, data: &Extent) -> &'a mut Launch {
    story.launch("bump", &[data], |_| {})
}

/// Launches `step`, which sets each float of `next` to twice that of `now`.
fn step(story: &mut Story, now: &Extent, next: &Extent) {
    story.launch("step", &[now, next], |it| {
        it[1] = it[0].iter().map(|x| x * 2.0).collect();
    });
}

/// Returns the history of a place of a bundle's last launch.
fn trail_in(input: &Input, place: &str, most_steps: usize) -> Trail {
    let launches = Launches::new(input, Rules::default());
    let last = input.bundle.manifest.entries().last().unwrap().id;
    let typed = launches.read(last).unwrap();
    let selected = launches
        .map(&typed)
        .select(&place.parse().unwrap())
        .unwrap();
    let question = Question::new(&typed.launch, &selected).unwrap();
    trace(&launches, question, most_steps, || {})
        .unwrap()
        .remove(0)
}

fn trail(story: &mut Story, place: &str) -> Trail {
    trail_in(&story.bundle.open(), place, usize::MAX)
}

/// Returns a line for each step of a place's history, such as `3 Launch data[1] 2<-1`: the launch,
/// the writer with a `?` unless it is certain, the place, and the value with the one before.
fn lines(story: &mut Story, place: &str) -> Vec<String> {
    trail(story, place).steps.iter().map(line).collect()
}

fn line(step: &Step) -> String {
    let value = |bytes: &Vec<u8>| match bytes[..].try_into() {
        Ok(bytes) => f32::from_ne_bytes(bytes).to_string(),
        Err(_) => format!("{:?}:{bytes:02x?}", step.part),
    };
    let writer = match step.writer {
        Writer::Unchanged {
            launches, calls, ..
        } => format!("Unchanged({launches}+{calls})"),
        Writer::Unexplained { seen } => format!("Unexplained(until {})", seen.launch),
        writer if step.is_certain => format!("{writer:?}"),
        writer => format!("{writer:?}?"),
    };
    let name = step.target.name.as_deref().unwrap_or("-");
    let left = step.value.as_ref().map_or("?".into(), value);
    let previous = step.previous.as_ref().map(|it| format!("<-{}", value(it)));
    let launch = step.moment.launch;
    format!(
        "{launch} {writer} {name} {left}{}",
        previous.unwrap_or_default()
    )
}

fn end(story: &mut Story, place: &str) -> Option<End> {
    trail(story, place).end
}

//! Where a history stops short.

use super::{bump, end, line, lines, story, trail_in};
use crate::flow::story::Story;
use crate::history::{End, Question};
use crate::launches::Launches;
use crate::rules::Rules;

/// Returns a story that has bumped one float in the launches with these numbers.
fn bumped_in(numbers: impl IntoIterator<Item = u64>) -> Story {
    let mut story = story();
    let data = story.create(&[0.0]);
    story.commands.clear();
    for number in numbers {
        story.number = number;
        bump(&mut story, &data);
    }
    story
}

#[test]
fn the_record_ends_at_the_first_launch_saved_or_at_a_hole() {
    assert_eq!(
        end(&mut bumped_in([0, 1]), "data[0]"),
        Some(End::FirstOfProcess)
    );
    assert_eq!(
        end(&mut bumped_in([5, 6]), "data[0]"),
        Some(End::FirstSaved(5))
    );
    let mut with_hole = bumped_in([0, 1, 5, 6]);
    assert_eq!(end(&mut with_hole, "data[0]"), Some(End::Hole(5)));
    assert_eq!(
        lines(&mut with_hole, "data[0]")[2..],
        ["5 Earlier data[0] 2"]
    );
}

#[test]
fn the_record_ends_where_commands_or_identities_are_unknown() {
    let mut story = bumped_in(0..2);
    story.bundle.last_launch_mut().commands = None;
    assert_eq!(end(&mut story, "data[0]"), Some(End::UnknownCommands(1)));

    let mut story = bumped_in(0..2);
    story.bundle.last_launch_mut().allocations[0].identity = None;
    assert_eq!(end(&mut story, "data[0]"), Some(End::NoIdentity(1)));
    assert_eq!(lines(&mut story, "data[0]")[0], "1 Launch data[0] 2<-1");
}

#[test]
fn a_long_history_stops_at_the_limit_or_has_every_launch() {
    let mut story = bumped_in(0..100);
    let input = story.bundle.open();
    assert_eq!(trail_in(&input, "data[0]", 10).end, Some(End::Limit(90)));
    let steps = trail_in(&input, "data[0]", usize::MAX).steps;
    assert!(
        steps[..100]
            .iter()
            .map(|it| it.moment.launch)
            .eq((0..100).rev())
    );
}

#[test]
fn hashes_tell_only_which_launches_may_have_changed_a_value() {
    let mut story = story();
    let data = story.create(&[0.0]);
    bump(&mut story, &data);
    story.launch("bump", &[&data], |_| {});
    story.bundle.manifest_mut().hashes_only = true;
    let trail = trail_in(&story.bundle.open(), "data[0]", usize::MAX);
    let expected = [
        "1 Unchanged(1+0) data[0] ?",
        "0 Launch? data[0] ?",
        "0 Write data[0] ?",
    ];
    assert!(trail.steps.iter().map(line).eq(expected));
}

#[test]
fn a_place_of_too_many_values_is_refused() {
    let mut story = story();
    let data = story.create_unset(1000);
    let id = bump(&mut story, &data).id();
    let input = story.bundle.open();
    let launches = Launches::new(&input, Rules::default());
    let typed = launches.read(id).unwrap();
    let selected = launches
        .map(&typed)
        .select(&"data".parse().unwrap())
        .unwrap();
    assert!(Question::new(&typed.launch, &selected).is_err());
}

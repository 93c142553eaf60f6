//! What is said of kernels.

use super::{bump, idle, lines, step, story, trail};
use crate::flow::story::floats;
use clreplay_format::launch::{Doubt, Gap, Value};
use clreplay_format::memory::{CHUNK, View};

#[test]
fn each_launch_that_changed_a_value_is_listed_back_to_the_host() {
    let mut story = story();
    let data = story.create(&[10.0, 20.0]);
    bump(&mut story, &data);
    bump(&mut story, &data);
    let expected = [
        "1 Launch data[1] 22<-21",
        "0 Launch data[1] 21<-20",
        "0 Write data[1] 20",
    ];
    assert_eq!(lines(&mut story, "data[1]"), expected);
}

#[test]
fn launches_that_may_have_written_the_same_value_are_one_step() {
    let mut story = story();
    let data = story.create(&[1.0]);
    let other = story.create(&[1.0]);
    bump(&mut story, &data);
    for _ in 0..50 {
        idle(&mut story, &data);
        bump(&mut story, &other);
    }
    bump(&mut story, &data);
    let expected = [
        "101 Launch data[0] 3<-2",
        "99 Unchanged(50+0) data[0] 2",
        "0 Launch data[0] 2<-1",
        "0 Write data[0] 1",
    ];
    assert_eq!(lines(&mut story, "data[0]"), expected);
}

#[test]
fn swapped_buffers_are_followed_by_their_identity_and_readers_are_left_out() {
    let mut story = story();
    let one = story.create(&[1.0]);
    let other = story.create_unset(1);
    for _ in 0..2 {
        step(&mut story, &one, &other);
        step(&mut story, &other, &one);
    }
    let expected = [
        "2 Launch next[0] 8<-2",
        "0 Launch next[0] 2<-0",
        "0 Creation next[0] 0",
    ];
    assert_eq!(lines(&mut story, "now[0]"), expected);
}

#[test]
fn a_write_through_a_const_argument_is_listed_all_the_same() {
    let mut story = story();
    let [now, next] = [[1.0], [2.0]].map(|it| story.create(&it));
    story.launch("step", &[&now, &next], |it| it[0][0] = 5.0);
    assert_eq!(lines(&mut story, "now[0]")[0], "0 Launch now[0] 5<-1");
}

#[test]
fn a_sub_buffer_is_a_part_of_its_parent() {
    let mut story = story();
    let pool = story.create(&[0.0; 8]);
    bump(&mut story, &floats(pool.object, 4, 4));
    bump(&mut story, &floats(pool.object, 0, 4));
    bump(&mut story, &pool);
    let expected = [
        "2 Launch data[5] 2<-1",
        "0 Launch data[1] 1<-0",
        "0 Write data[1] 0",
    ];
    assert_eq!(lines(&mut story, "data[5]"), expected);
}

#[test]
fn a_value_in_a_later_chunk_is_read_from_there() {
    let index = CHUNK / size_of::<f32>() + 70;
    let mut story = story();
    let data = story.create_unset(index as u64 + 1);
    story.launch("bump", &[&data], |it| it[0][index] = 7.0);
    story.launch("bump", &[&data], |it| it[0][0] = 1.0);
    let lines = lines(&mut story, &format!("data[{index}]"));
    assert_eq!(lines[1], format!("0 Launch data[{index}] 7<-0"));
}

#[test]
fn a_buffer_that_shares_an_array_with_another_has_the_commands_of_both() {
    let mut story = story();
    let array = story.create_on_array(&[1.0, 2.0]);
    let alias = story.create_unset(2);
    story.write(&floats(alias.object, 1, 1), &[2.0]);
    bump(&mut story, &array).arguments[0].view = Some(View {
        object: alias.object,
        root: alias.object,
        offset: 0,
        flags: 0,
    });
    assert_eq!(
        trail(&mut story, "data[1]").steps[1].by.as_deref(),
        Some("write")
    );
}

#[test]
fn a_launch_that_never_ended_may_have_written_anything() {
    let mut story = story();
    let data = story.create(&[1.0]);
    bump(&mut story, &data).forget_reference();
    let expected = ["0 Launch? data[0] ?<-1", "0 Write data[0] 1"];
    assert_eq!(lines(&mut story, "data[0]"), expected);
}

#[test]
fn a_launch_with_a_gap_is_suspected_only_of_a_change_that_nothing_explains() {
    let mut story = story();
    let [data, other] = [[1.0, 1.0]; 2].map(|it| story.create(&it));
    bump(&mut story, &data);
    bump(&mut story, &other).gaps.push(Gap::SystemSvm);
    story.store(&floats(data.object, 1, 1), &[9.0]);
    bump(&mut story, &data);
    assert_eq!(lines(&mut story, "data[0]")[1], "0 Launch data[0] 2<-1");
    let expected = ["1 Launch? data[1] ?", "0 Unexplained(until 2) data[1] 9<-2"];
    assert_eq!(lines(&mut story, "data[1]")[1..3], expected);
}

#[test]
fn a_launch_beside_other_commands_has_no_fixed_place() {
    let mut story = story();
    let data = story.create(&[1.0]);
    bump(&mut story, &data)
        .doubts
        .push(Doubt::ConcurrentCommands);
    assert!(trail(&mut story, "data[0]").steps[0].is_unordered);
}

#[test]
fn a_by_value_argument_comes_from_the_host() {
    let mut story = story();
    let data = story.create(&[1.0]);
    let bytes = vec![1, 2];
    bump(&mut story, &data)
        .arguments
        .push(Value::Bytes { bytes }.into());
    assert_eq!(lines(&mut story, "1"), ["0 Argument - 0..2:[01, 02]"]);
}

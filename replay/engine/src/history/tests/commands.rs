//! What is said of copies, fills, the host's writes and maps.

use super::{bump, idle, lines, story, trail};
use crate::flow::story::{floats, rows};
use clreplay_format::commands::{Change, Extent};

#[test]
fn a_copy_leads_to_its_source_and_not_to_what_it_replaced() {
    let mut story = story();
    let source = story.create(&[1.0, 2.0, 3.0]);
    let target = story.create(&[0.0; 3]);
    bump(&mut story, &source);
    bump(&mut story, &target);
    story.copy(&floats(source.object, 2, 1), &floats(target.object, 0, 1));
    bump(&mut story, &target);
    let expected = [
        "2 Launch data[0] 5<-4",
        "2 Copy data[0] 4",
        "0 Launch data[2] 4<-3",
        "0 Write data[2] 3",
    ];
    assert_eq!(lines(&mut story, "data[0]"), expected);
    let source = trail(&mut story, "data[0]").steps[1]
        .source
        .clone()
        .unwrap();
    assert_eq!(source.name.as_deref(), Some("data[2]"));
    assert_eq!(lines(&mut story, "data[1]")[1], "1 Launch data[1] 1<-0");
}

#[test]
fn a_rectangle_is_followed_by_the_pitches_of_both_sides() {
    let mut story = story();
    let numbers: Vec<f32> = (0..15_u8).map(f32::from).collect();
    let source = story.create(&numbers);
    let target = story.create(&[-1.0; 12]);
    bump(&mut story, &source);
    let from = rows(floats(source.object, 1, 2), 3, 5);
    story.copy(&from, &rows(floats(target.object, 2, 2), 3, 4));
    bump(&mut story, &target);
    assert_eq!(lines(&mut story, "data[11]")[2], "0 Launch data[12] 13<-12");
    assert_eq!(lines(&mut story, "data[9]")[1], "0 Write data[9] -1");
}

#[test]
fn a_copy_leads_through_memory_that_no_launch_holds() {
    let mut story = story();
    let staging = story.create_unset(1);
    let data = story.create_unset(1);
    story.fill(&staging, 4.0);
    story.copy(&staging, &data);
    bump(&mut story, &data);
    assert_eq!(
        lines(&mut story, "data[0]")[1..],
        ["0 Copy data[0] 4", "0 Fill - 4"]
    );
}

#[test]
fn the_hosts_write_ends_a_history_and_its_read_is_no_part_of_it() {
    let mut story = story();
    let data = story.create(&[1.0]);
    bump(&mut story, &data);
    story.write(&data, &[7.0]);
    story.record("read", data.clone(), Change::Read);
    bump(&mut story, &data);
    let expected = ["1 Launch data[0] 8<-7", "1 Write data[0] 7"];
    assert_eq!(lines(&mut story, "data[0]"), expected);
}

#[test]
fn bytes_of_one_value_that_have_different_writers_go_their_own_ways() {
    let mut story = story();
    let [first, data] = [[0.0]; 2].map(|it| story.create(&it));
    story.launch("bump", &[&first], |it| {
        it[0][0] = f32::from_ne_bytes([1, 2, 3, 4])
    });
    let middle = Extent {
        offset: 1,
        size: 2,
        ..first.clone()
    };
    story.write_bytes(&middle, &[8, 9]);
    story.copy(&first, &data);
    idle(&mut story, &data);
    let whole = f32::from_ne_bytes([1, 8, 9, 4]);
    let expected = [
        format!("1 Unchanged(1+0) data[0] {whole}"),
        format!("1 Copy data[0] {whole}"),
        "1 Write - 1..3:[08, 09]".into(),
        "0 Launch data[0] 0..1:[01]<-0..1:[00]".into(),
        "0 Launch data[0] 3..4:[04]<-3..4:[00]".into(),
    ];
    assert_eq!(lines(&mut story, "data[0]")[..5], expected);
}

#[test]
fn a_map_wrote_only_what_it_changed() {
    let mut story = story();
    let data = story.create(&[1.0, 1.0]);
    bump(&mut story, &data);
    story.store(&floats(data.object, 1, 1), &[9.0]);
    story.unmap(&data);
    bump(&mut story, &data);
    let expected = ["1 Unchanged(0+1) data[0] 2", "0 Launch data[0] 2<-1"];
    assert_eq!(lines(&mut story, "data[0]")[1..3], expected);
    assert_eq!(lines(&mut story, "data[1]")[1..], ["1 Map data[1] 9<-2"]);
}

#[test]
fn of_two_maps_either_may_have_made_a_change() {
    let mut story = story();
    let data = story.create(&[1.0]);
    bump(&mut story, &data);
    story.store(&data, &[9.0]);
    story.unmap(&data);
    story.unmap(&data);
    bump(&mut story, &data);
    let expected = ["1 Map? data[0] 9", "1 Map? data[0] ?"];
    assert_eq!(lines(&mut story, "data[0]")[1..], expected);
}

#[test]
fn a_map_hides_the_value_of_a_write_before_it() {
    let mut story = story();
    let data = story.create(&[1.0]);
    story.store(&data, &[9.0]);
    story.unmap(&data);
    bump(&mut story, &data);
    let expected = ["0 Map? data[0] 9", "0 Write data[0] ?"];
    assert_eq!(lines(&mut story, "data[0]")[1..], expected);
}

#[test]
fn a_store_into_the_hosts_array_is_unexplained() {
    let mut story = story();
    let data = story.create_on_array(&[1.0]);
    bump(&mut story, &data);
    story.store(&data, &[9.0]);
    bump(&mut story, &data);
    let expected = [
        "1 Launch data[0] 10<-9",
        "0 Unexplained(until 1) data[0] 9<-2",
        "0 Launch data[0] 2<-1",
        "0 Pointer data[0] 1",
    ];
    assert_eq!(lines(&mut story, "data[0]"), expected);
}

#[test]
fn a_write_is_not_credited_with_another_value_than_its_data() {
    let mut story = story();
    let data = story.create_on_array(&[1.0]);
    let written = Some(story.bundle.contents(&5_f32.to_ne_bytes()));
    story.write(&data, &[5.0]).change = Change::Write { data: written };
    story.store(&data, &[9.0]);
    bump(&mut story, &data);
    let expected = ["0 Unexplained(until 0) data[0] 9<-5", "0 Write data[0] 5"];
    assert_eq!(lines(&mut story, "data[0]")[1..], expected);
}

#[test]
fn a_call_of_unknown_effect_is_named_where_the_value_changed() {
    let mut story = story();
    let data = story.create(&[1.0]);
    bump(&mut story, &data);
    story.store(&data, &[9.0]);
    story.record("acquire", data.clone(), Change::Unexplained { data: None });
    bump(&mut story, &data);
    assert_eq!(
        lines(&mut story, "data[0]")[1..],
        ["1 OtherCall data[0] 9<-2"]
    );
}

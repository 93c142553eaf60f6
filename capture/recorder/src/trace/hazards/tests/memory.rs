//! Which uses of memory are hazards, and which of those are certain.

use super::application::*;
use clreplay_format::commands::Stride;
use clreplay_wire::trace::HazardKind::{HostMemory, Mapped, Race, Released, Unset};
use clreplay_wire::trace::MemoryKind;
use clreplay_wire::trace::step::{HostFinding, Made, MadeMemory, Side, Step, Task};

const ADDRESS: u64 = 0x10000;

/// Returns an application with a queue and a buffer.
fn with_buffer() -> (Application, u64, u64) {
    let mut app = Application::new();
    let (queue, buffer) = (app.queue(), app.buffer());
    (app, queue, buffer)
}

/// Returns the hazards of two kernels in two queues, each given one buffer and a number.
fn of_two_kernels(kernels: [(&str, u64); 2]) -> Verdicts {
    let (mut app, _, buffer) = with_buffer();
    for (body, n) in kernels {
        let queue = app.queue();
        app.run(queue, body, buffer, n);
    }
    app.verdicts()
}

#[test]
fn kernels_race_certainly_only_where_both_surely_use_a_byte() {
    let (write, read) = ("p[i] = 1;", "n = p[i];");
    assert_eq!(of_two_kernels([(write, 0), (read, 0)]), certain(Race));
    assert_eq!(of_two_kernels([(read, 0), (read, 0)]), []);
    assert_eq!(of_two_kernels([(write, 0), ("", 0)]), []);
    assert_eq!(of_two_kernels([(write, 0), ("if (n) p[i] = 1;", 0)]), []);

    let half = "if (i < 128) p[n + i] = 1;";
    assert_eq!(of_two_kernels([(half, 0), (half, 0)]), certain(Race));
    assert_eq!(of_two_kernels([(half, 0), (half, 128)]), possible(Race));
    let count = "atomic_inc(p);";
    assert_eq!(of_two_kernels([(count, 0), (count, 0)]), possible(Race));
}

#[test]
fn a_kernel_without_source_only_reads_what_is_read_only() {
    for (is_read_only, expected) in [(false, possible(Race)), (true, vec![])] {
        let mut app = Application::new();
        let buffer = app.make(Made::Memory(MadeMemory {
            is_read_only,
            ..buffer_in(1, 0..BYTES)
        }));
        for _ in 0..2 {
            let (queue, launch) = (app.queue(), app.launch(None, buffer, 0));
            app.enqueue(queue, &[], launch);
        }
        assert_eq!(app.verdicts(), expected);
    }
}

#[test]
fn sub_buffers_race_only_where_they_overlap() {
    for (second_start, expected) in [(512, vec![]), (0, certain(Race))] {
        let (mut app, _, pool) = with_buffer();
        for start in [0, second_start] {
            let (queue, part) = (app.queue(), app.sub_buffer(pool, start..start + 512));
            app.run(queue, "if (i < 128) p[i] = 1;", part, 0);
        }
        assert_eq!(app.verdicts(), expected);
    }
}

#[test]
fn rectangles_race_in_the_first_bytes_that_they_share() {
    let shared_bytes = |second_pitch| {
        let (mut app, _, buffer) = with_buffer();
        for (start, pitch) in [(0, 100), (10, second_pitch)] {
            let mut rows = part_of(buffer, start..start + 10);
            rows.bytes.strides = vec![Stride { count: 5, pitch }];
            let queue = app.queue();
            app.enqueue(queue, &[], fill(rows));
        }
        Some(app.hazards().pop()?.memory?.bytes)
    };
    assert_eq!(shared_bytes(100), None);
    assert_eq!(shared_bytes(150), None);
    assert_eq!(shared_bytes(148), Some(306..310));
}

#[test]
fn a_read_of_unset_memory_is_certain_only_if_it_surely_comes_first() {
    let cases = [
        ("p[i] = 1;", vec![]),
        ("", vec![]),
        ("p[i] = 1; n = p[i];", vec![]),
        ("unknown(p);", vec![]),
        ("n = p[i];", certain(Unset)),
        ("p[i] += 1;", certain(Unset)),
        ("if (n) n = p[i];", vec![]),
        ("if (unknown()) n = p[i];", possible(Unset)),
    ];
    for (body, expected) in cases {
        let mut app = Application::new();
        let (queue, buffer) = (app.queue(), app.unset_buffer());
        app.run(queue, body, buffer, 0);
        assert_eq!(app.verdicts(), expected, "{body}");
    }
}

#[test]
fn whatever_may_write_memory_sets_it() {
    let read_after = |write: fn(&mut Application, u64) -> Task| {
        let mut app = Application::new();
        let (queue, buffer) = (app.queue(), app.unset_buffer());
        let task = write(&mut app, buffer);
        app.enqueue(queue, &[], task);
        app.run(queue, "n = p[i];", buffer, 0);
        app.verdicts()
    };
    assert_eq!(read_after(|_, it| fill(all_of(it))), []);
    assert_eq!(read_after(|app, it| app.launch(None, it, 0)), []);
    assert_eq!(
        read_after(|app, it| app.launch(Some("if (n) p[0] = 1;"), it, 0)),
        []
    );
    assert_eq!(read_after(|_, handle| Task::Overwrite { handle }), []);
    assert_eq!(
        read_after(|app, it| app.launch(Some(""), it, 0)),
        certain(Unset)
    );
    assert_eq!(
        read_after(|_, it| fill(part_of(it, 0..256))),
        possible(Unset)
    );
}

#[test]
fn usm_on_a_cpu_may_have_been_set_by_the_host() {
    for (host_address, expected) in [(None, certain(Unset)), (Some(0x5000), possible(Unset))] {
        let mut app = Application::new();
        let usm = MadeMemory {
            kind: MemoryKind::Usm,
            is_set: false,
            host_address,
            ..buffer_in(1, 0..BYTES)
        };
        let source = Side {
            handle: None,
            bytes: usm.whole.clone(),
        };
        app.make(Made::Memory(usm));
        let queue = app.queue();
        app.enqueue(queue, &[], copy(source, on_host(ADDRESS)));
        assert_eq!(app.verdicts(), expected);
    }
}

#[test]
fn a_copy_passes_unset_memory_on() {
    let mut app = Application::new();
    let (queue, first, second) = (app.queue(), app.unset_buffer(), app.unset_buffer());
    app.enqueue(queue, &[], copy(all_of(first), all_of(second)));
    app.enqueue(queue, &[], copy(all_of(second), on_host(ADDRESS)));
    assert_eq!(app.verdicts(), [possible(Unset), certain(Unset)].concat());
}

fn map(side: Side, writes: bool) -> Task {
    let reads = true;
    Task::Map {
        side,
        reads,
        writes,
    }
}

#[test]
fn commands_may_only_read_what_is_mapped_for_reading() {
    let cases = [
        (false, "n = p[i];", vec![]),
        (false, "p[i] = 1;", certain(Mapped)),
        (true, "n = p[i];", certain(Mapped)),
        (true, "", vec![]),
        (true, "if (i > 200) p[i] = 1;", possible(Mapped)),
    ];
    for (writes, body, expected) in cases {
        let (mut app, queue, buffer) = with_buffer();
        app.enqueue(queue, &[], map(part_of(buffer, 0..16), writes));
        app.run(queue, body, buffer, 0);
        assert_eq!(app.verdicts(), expected, "{body}");
    }
}

#[test]
fn the_end_of_a_mapping_is_a_write_that_others_must_wait_for() {
    for (is_in_same_queue, expected) in [(true, vec![]), (false, certain(Race))] {
        let (mut app, queue, object) = with_buffer();
        let address = app.enqueue(queue, &[], map(all_of(object), true));
        app.finish(queue);
        app.enqueue(queue, &[], Task::Unmap { object, address });
        let user = if is_in_same_queue { queue } else { app.queue() };
        app.run(user, "n = p[i];", object, 0);
        assert_eq!(app.verdicts(), expected);
    }
}

fn set_argument(app: &mut Application, word: u64) {
    let (kernel, index) = (KERNEL, 0);
    app.step(Step::ArgumentSet {
        kernel,
        index,
        word,
    });
}

#[test]
fn an_argument_is_released_only_with_its_last_reference() {
    for (is_retained, expected) in [(true, vec![]), (false, certain(Released))] {
        let (mut app, queue, handle) = with_buffer();
        set_argument(&mut app, handle);
        if is_retained {
            app.step(Step::Retained { handle });
        }
        app.release(handle);
        app.run(queue, "", handle, 0);
        assert_eq!(app.verdicts(), expected);
    }
}

#[test]
fn a_new_object_with_the_same_handle_is_not_the_argument_until_it_is_set() {
    for (is_set_again, expected) in [(true, vec![]), (false, certain(Released))] {
        let (mut app, queue, handle) = with_buffer();
        set_argument(&mut app, handle);
        app.release(handle);
        let made = Made::Memory(buffer_in(999, 0..BYTES));
        app.step(Step::Made {
            handle,
            site: 0,
            made,
        });
        if is_set_again {
            set_argument(&mut app, handle);
        }
        app.run(queue, "p[i] = 1;", handle, 0);
        assert_eq!(app.verdicts(), expected);
    }
}

#[test]
fn a_number_that_equals_a_released_handle_is_no_object() {
    let (mut app, queue, buffer) = with_buffer();
    let released = app.buffer();
    app.release(released);
    app.run(queue, "p[i] = n;", buffer, released);
    assert_eq!(app.verdicts(), []);
}

#[test]
fn a_released_event_is_named_even_if_the_driver_refuses_it() {
    let (mut app, queue, buffer) = with_buffer();
    let event = app.enqueue(queue, &[], fill(all_of(buffer)));
    app.release(event);
    let enqueue = app.command(queue, &[event]);
    let command = app.begin(enqueue, []);
    app.step(Step::Refused { command });
    assert_eq!(app.verdicts(), certain(Released));
}

#[test]
fn a_change_to_host_memory_counts_unless_the_transfer_has_ended_or_a_command_made_it() {
    let found_after = |before: fn(&mut Application, u64), after: fn(&mut Application, u64)| {
        let (mut app, queue, buffer) = with_buffer();
        before(&mut app, queue);
        let command = app.enqueue(queue, &[], copy(on_host(ADDRESS), all_of(buffer)));
        after(&mut app, queue);
        app.step(Step::HostMemory {
            command,
            site: 0,
            finding: HostFinding::Changed(ADDRESS..ADDRESS + 4),
        });
        app.verdicts()
    };
    let nothing = |_: &mut Application, _| {};
    let download = |app: &mut Application, queue| {
        let other = app.buffer();
        app.enqueue(queue, &[], copy(all_of(other), on_host(ADDRESS)));
    };
    let hold_back = |app: &mut Application, queue| {
        let (gate, other) = (app.make(Made::UserEvent), app.buffer());
        app.enqueue(queue, &[gate], fill(all_of(other)));
    };
    assert_eq!(found_after(nothing, nothing), certain(HostMemory));
    assert_eq!(found_after(nothing, Application::finish), []);
    assert_eq!(found_after(download, nothing), []);
    assert_eq!(found_after(nothing, download), []);
    assert_eq!(found_after(hold_back, nothing), possible(HostMemory));
}

//! What a capture records of the commands between launches.

use crate::harness::{Driver, Sandbox, app};
use clreplay_format::bundle::Bundle;
use clreplay_format::commands::{Change, Command, Extent};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{Allocation, CHUNK, Contents};
use std::collections::HashMap;

/// A capture of one case, in the folder `b`.
struct Captured {
    sandbox: Sandbox,
    bundle: Bundle,
    launches: Vec<Launch>,
}

impl Captured {
    fn of(case: &str) -> Captured {
        Captured::with(Driver::Pocl, "", &format!("{} {case}", app("between")))
    }

    fn with(driver: Driver, flags: &str, application: &str) -> Captured {
        let sandbox = Sandbox::on(&[driver]);
        sandbox
            .capture(&format!("-o b {flags}"), application)
            .exits(0);
        sandbox.clreplay("verify b").exits(0);
        let bundle = Bundle::open(&sandbox.path("b")).unwrap();
        let entries = bundle.manifest.entries();
        let launches = entries
            .iter()
            .map(|it| bundle.launch(it.id).unwrap())
            .collect();
        Captured {
            sandbox,
            bundle,
            launches,
        }
    }

    /// Returns the commands before the launch at this place in the bundle.
    fn commands(&self, index: usize) -> &[Command] {
        self.launches[index].commands.as_ref().unwrap()
    }

    /// Words those commands: `clEnqueueCopyBuffer: copy 1:612..652`.
    fn listed(&self, index: usize) -> Vec<String> {
        self.commands(index).iter().map(worded).collect()
    }

    fn bytes(&self, contents: &Contents, size: u64) -> Vec<u8> {
        let mut bytes = vec![0; size as usize];
        for (&id, chunk) in contents.iter().zip(bytes.chunks_mut(CHUNK)) {
            self.bundle.chunk(id, chunk).unwrap();
        }
        bytes
    }

    /// Returns each byte of one of an allocation's states, by its object and its offset there.
    fn state(&self, allocation: &Allocation, contents: &Contents) -> Vec<(Byte, u8)> {
        let identity = allocation.identity.unwrap();
        let whole = Extent::run(
            identity.object,
            identity.offset..identity.offset + allocation.size,
        );
        places(&whole)
            .zip(self.bytes(contents, allocation.size))
            .collect()
    }

    /// Plays all the commands on a model of memory, and asserts that each launch finds the model's
    /// values. Returns how many of its bytes the last launch has that the model lacks.
    #[track_caller]
    fn unexplained_bytes(&self) -> usize {
        let mut model = HashMap::new();
        let mut unexplained = 0;
        for (index, launch) in self.launches.iter().enumerate() {
            for command in self.commands(index) {
                self.play(command, &mut model);
            }
            unexplained = 0;
            for allocation in &launch.allocations {
                for (byte, found) in self.state(allocation, &allocation.before) {
                    match model.get(&byte) {
                        Some(&expected) => assert_eq!(found, expected, "{byte:?}, launch {index}"),
                        None => unexplained += 1,
                    }
                }
                model.extend(self.state(allocation, allocation.after.as_ref().unwrap()));
            }
        }
        unexplained
    }

    fn play(&self, command: &Command, model: &mut HashMap<Byte, u8>) {
        let size = command.target.bytes();
        let values: Vec<Option<u8>> = match (&command.change, command.change.data()) {
            (Change::Read, _) => return,
            (_, Some(data)) => self.bytes(data, size).into_iter().map(Some).collect(),
            (Change::Copy { source }, _) => {
                places(source).map(|it| model.get(&it).copied()).collect()
            }
            (Change::Fill { pattern }, _) => {
                let repeated = pattern.iter().copied().cycle();
                repeated.take(size as usize).map(Some).collect()
            }
            _ => vec![None; size as usize],
        };
        for (byte, value) in places(&command.target).zip(values) {
            match value {
                Some(value) => model.insert(byte, value),
                None => model.remove(&byte),
            };
        }
    }
}

/// An object, and an offset in it.
type Byte = (u64, u64);

/// Returns the bytes of an extent in order.
fn places(extent: &Extent) -> impl Iterator<Item = Byte> {
    (0..extent.bytes()).map(|index| {
        let mut offset = extent.offset + index % extent.size;
        let mut run = index / extent.size;
        for stride in &extent.strides {
            offset += run % stride.count * stride.pitch;
            run /= stride.count;
        }
        (extent.object, offset)
    })
}

fn worded(command: &Command) -> String {
    let kind = match command.change {
        Change::Create => "create",
        Change::Write { .. } => "write",
        Change::Map { .. } => "map",
        Change::Fill { .. } => "fill",
        Change::Copy { .. } => "copy",
        Change::Unexplained { .. } => "unexplained",
        Change::Read => "read",
    };
    let Command { call, target, .. } = command;
    let call = call.as_deref().unwrap();
    format!("{call}: {kind} {}:{:?}", target.object, target.span())
}

#[test]
fn commands_are_listed_in_order_on_the_objects_that_hold_the_memory() {
    let captured = Captured::of("buffers");
    let made = [
        "clCreateBuffer: create 0:0..1024",
        "clCreateBuffer: write 0:0..1024",
        "clCreateBuffer: create 1:0..1024",
    ];
    let enqueued = [
        "clEnqueueWriteBuffer: write 0:8..24",
        "clEnqueueFillBuffer: fill 1:528..592",
        "clEnqueueCopyBuffer: copy 1:612..652",
        "clEnqueueReadBuffer: read 1:0..4",
    ];
    assert_eq!(captured.listed(0), made);
    assert_eq!(captured.listed(1), enqueued);
    assert_eq!(captured.commands(2), []);
    assert_eq!(captured.unexplained_bytes(), 0);
}

test_cases! {
    mod the_commands_explain_every_byte;
    of_rectangles => assert_eq!(Captured::of("rectangles").unexplained_bytes(), 0);
    of_images => assert_eq!(Captured::of("images").unexplained_bytes(), 0);
    of_an_image_on_a_buffer => assert_eq!(Captured::of("image_on_buffer").unexplained_bytes(), 0);
}

#[test]
fn a_mapping_is_written_at_its_unmap_even_if_it_began_before_the_selection() {
    let application = format!("{} mappings", app("between"));
    let expected = [
        "clEnqueueUnmapMemObject: map 1:64..96",
        "clEnqueueMapBuffer: read 0:0..16",
    ];
    assert_eq!(
        Captured::with(Driver::Pocl, "-n 1", &application).listed(0),
        expected
    );
    // The first launch does not reach that buffer, so only the mapped bytes of it are recorded.
    assert_eq!(Captured::of("mappings").unexplained_bytes(), 1024 - 32);
}

#[test]
fn svm_is_followed_by_its_addresses() {
    let captured = Captured::of("svm");
    let expected = [
        "clEnqueueSVMMemcpy: write 0:8..72",
        "clEnqueueSVMMemFill: fill 1:128..160",
        "clEnqueueSVMMemcpy: copy 1:0..16",
        "clEnqueueSVMUnmap: map 0:400..408",
        "clEnqueueSVMMemcpy: read 1:0..4",
    ];
    assert_eq!(captured.listed(1), expected);
    assert_eq!(captured.unexplained_bytes(), 0);
}

#[test]
#[ignore = "needs a driver with USM, from conda-forge"]
fn usm_that_the_host_can_write_counts_as_mapped() {
    let captured = Captured::with(Driver::Pocl7, "", &format!("{} usm", app("between")));
    let made = [
        "clDeviceMemAllocINTEL: create 0:0..1024",
        "clHostMemAllocINTEL: create 1:0..1024",
        "clHostMemAllocINTEL: map 1:0..1024",
    ];
    assert_eq!(captured.listed(0), made);
    assert_eq!(captured.unexplained_bytes(), 0);
}

#[test]
fn a_write_that_does_not_block_keeps_no_data() {
    assert_eq!(Captured::of("held_up_write").unexplained_bytes(), 4);
}

#[test]
fn commands_of_two_queues_are_unordered_without_an_event() {
    let captured = Captured::of("two_queues");
    let flags: Vec<bool> = captured
        .commands(1)
        .iter()
        .map(|it| it.is_unordered)
        .collect();
    assert_eq!(flags, [false, true, false, true]);
}

#[test]
fn a_native_kernel_leaves_its_buffers_unexplained() {
    let expected = ["clEnqueueNativeKernel: unexplained 1:0..1024"];
    assert_eq!(Captured::of("native_kernel").listed(1), expected);
}

#[test]
fn a_capture_of_hashes_stores_none_of_the_hosts_data() {
    let application = format!("{} buffers", app("between"));
    let captured = Captured::with(Driver::Pocl, "--hashes-only", &application);
    assert!(captured.commands(1)[0].change.data().is_some());
    assert_eq!(captured.sandbox.files("b/chunks"), [""; 0]);
}

#[test]
fn the_last_launches_keep_the_data_of_their_commands() {
    let application = format!("{} buffers", app("between"));
    let captured = Captured::with(Driver::Pocl, "--last 2", &application);
    assert_eq!(captured.commands(0).len(), 4);
    assert_eq!(captured.unexplained_bytes(), 0);
}

#[test]
fn the_transfers_of_a_command_buffer_stand_between_its_launches() {
    let application = format!("{} command_buffer_of_several_commands", app("patterns"));
    let captured = Captured::with(Driver::Pocl, "--count 3", &application);
    assert_eq!(captured.commands(1), []);
    assert_eq!(captured.listed(2), ["clEnqueueCopyBuffer: copy 1:0..1024"]);
    assert_eq!(captured.unexplained_bytes(), 0);
}

#[test]
fn a_launch_that_is_packed_alone_keeps_its_commands_without_the_hosts_data() {
    let captured = Captured::of("mappings");
    captured.sandbox.clreplay("pack b -n 0 -o 0.zip").exits(0);
    captured.sandbox.clreplay("verify 0.zip").exits(0);
    let packed = Bundle::open(&captured.sandbox.path("0.zip")).unwrap();
    let launch = packed.launch(captured.launches[0].id()).unwrap();
    let with_data = |commands: &[Command]| -> Vec<u64> {
        let commands = commands.iter().filter(|it| it.change.data().is_some());
        commands.map(|it| it.target.object).collect()
    };
    assert_eq!(with_data(captured.commands(0)), [0, 2]);
    let commands = launch.commands.unwrap();
    assert_eq!(commands.len(), captured.commands(0).len());
    assert_eq!(with_data(&commands), [0; 0]);
}

#[test]
fn memory_that_stays_mapped_is_the_hosts_before_each_launch() {
    let expected = ["clEnqueueMapBuffer: map 1:0..16"];
    assert_eq!(Captured::of("left_mapped").listed(1), expected);
}

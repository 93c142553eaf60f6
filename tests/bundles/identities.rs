//! What a capture records beside a launch's values: which object its memory is, and what its device
//! offers.

use crate::harness::{Sandbox, app};
use serde_json::{Value, json};

/// Two of OpenCL's `cl_mem_flags`.
const READ_ONLY: u64 = 1 << 2;
const COPY_HOST_PTR: u64 = 1 << 5;

/// Captures the case `objects` as `b`, and returns its launches as `show --json` gives them.
fn captured_objects() -> (Sandbox, Vec<Value>) {
    let sandbox = Sandbox::new();
    let application = format!("{} objects", app("placed_memory"));
    sandbox.capture("-o b", &application).exits(0);
    sandbox.clreplay("show b --json shown.json").exits(0);
    let shown = sandbox.json("shown.json");
    (sandbox, shown["launches"].as_array().unwrap().clone())
}

/// Returns the identity of the allocation that an argument leads to.
fn identity(launch: &Value, argument: usize) -> &Value {
    let allocation = launch["arguments"][argument]["allocation"]
        .as_u64()
        .unwrap();
    &launch["allocations"][allocation as usize]["identity"]
}

#[test]
fn memory_can_be_followed_from_launch_to_launch() {
    let (sandbox, launches) = captured_objects();
    let [part, whole, successor, svm] = [0, 1, 2, 3].map(|it| identity(&launches[it], 0));

    // The application made, in this order: the whole, its part, the output, the successor, the SVM.
    let flags = READ_ONLY | COPY_HOST_PTR;
    let in_buffer = |object: u64, offset: u64| {
        let object_size = 4096;
        json!({"object": object, "object_size": object_size, "offset": offset, "flags": flags})
    };
    assert_eq!(*part, in_buffer(0, 1024));
    assert_eq!(*whole, in_buffer(0, 0));
    assert_eq!(*successor, in_buffer(3, 0));
    assert_eq!(svm["object"], 4);
    assert_eq!(svm["flags"], READ_ONLY);
    assert_eq!(svm["alignment"], 64);
    for launch in &launches {
        assert_eq!(identity(launch, 1)["object"], 2);
    }

    let view = &launches[0]["arguments"][0]["view"];
    assert_eq!(
        [&view["object"], &view["root"], &view["offset"]],
        [1, 0, 1024]
    );
    assert_eq!(launches[1]["arguments"][0].get("view"), None);
    sandbox
        .clreplay("show b -n 0")
        .exits(0)
        .says("memory0 is #0+1024 (of 4.00 KiB)");
}

#[test]
fn what_the_device_offers_is_stored_once() {
    let (sandbox, launches) = captured_objects();
    assert_eq!(sandbox.files("b/devices").len(), 1);
    assert!(
        !sandbox
            .read_to_string("b/launches/0-000000.json")
            .contains("cl_khr")
    );

    sandbox.clreplay("devices --json devices.json").exits(0);
    let listed = sandbox.read_to_string("devices.json");
    let capabilities = &launches[3]["capabilities"];
    let extensions = capabilities["extensions"].as_array().unwrap();
    assert!(extensions.contains(&json!("cl_khr_fp64")));
    assert!(extensions.iter().all(|it| listed.contains(&it.to_string())));
    assert!(
        capabilities["language"]
            .as_str()
            .unwrap()
            .starts_with("OpenCL C ")
    );
}

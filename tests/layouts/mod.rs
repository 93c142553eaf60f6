//! The types that a capture stores: where they come from, and that they are the compiler's.

mod random;
mod sources;
mod storage;

use crate::harness::Sandbox;
use clreplay_format::bundle::Bundle;
use clreplay_format::signature;
use clreplay_format::types::{DataType, LeafKind};

/// Returns the type of each argument of a bundle's first launch, as it is known with no device.
fn stored_types(sandbox: &Sandbox, bundle: &str) -> Vec<Option<DataType>> {
    let bundle = Bundle::open(&sandbox.path(bundle)).unwrap();
    let launch = bundle.launch(bundle.manifest.entries()[0].id).unwrap();
    let program = bundle.program(&launch.program).unwrap();
    let parameters = signature::without_device(&launch, &program).into_iter();
    parameters.map(|parameter| parameter.data_type).collect()
}

/// Words a type's size and each of its leaves, as in `8: .a char at 0, .b int at 4`.
fn describe(data_type: Option<&DataType>) -> String {
    let Some(data_type) = data_type else {
        return "bytes".into();
    };
    let mut leaves = Vec::new();
    for leaf in data_type.leaves() {
        let kind = match &leaf.kind {
            LeafKind::Number(element) => element.to_string(),
            LeafKind::Pointer(Some(target)) => format!("{target}*"),
            LeafKind::Pointer(None) => "void*".into(),
            LeafKind::Opaque => "bytes".into(),
        };
        leaves.push(
            format!("{} {kind} at {}", leaf.label(), leaf.offset)
                .trim()
                .to_owned(),
        );
    }
    format!("{}: {}", data_type.size(), leaves.join(", "))
}

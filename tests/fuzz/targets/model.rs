//! A launch and a program that use much of the format, from which the seeds are made.

use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{Launch, Value, Work};
use clreplay_format::memory::{Access, AddressApi, Allocation, Contents, Storage};
use clreplay_format::program::{Code, Header, Program, Source};
use opencl_sys::{CL_RGBA, CL_UNSIGNED_INT8};

/// The size of each allocation.
const BYTES: usize = 64;
/// What each allocation holds before the launch, and after it.
pub const BEFORE: [u8; BYTES] = [7; BYTES];
pub const AFTER: [u8; BYTES] = [9; BYTES];

/// The folder in which [`SOURCE`] is built.
pub const WORKING_DIR: &str = "/work";

/// A source with each way of naming a header, and each kind of program-scope variable.
pub const SOURCE: &str = r#"#define S(x) #x
#define X(x) S(x)
#define J(a, ...) a##__VA_ARGS__
#if 0
#include <no.h>
#elif __has_include("a.h")
#include X(J(dir/, b.h)) /* c */
#endif
#include_next "../a.h"
global int v = {1};
kernel void k(global int *p) { static int s; }
"#;

/// Returns a program that is linked from one source with a header.
pub fn program() -> Program {
    let header = Header {
        path: format!("{WORKING_DIR}/a.h"),
        text: b"#define A 1\n"[..].into(),
    };
    let source = Source {
        working_dir: WORKING_DIR.into(),
        headers: vec![header],
        ..Source::new(SOURCE.as_bytes().into())
    };
    let compiled = Program {
        options: Some("-I .".into()),
        variables: false,
        code: Code::Source(source),
    };
    Program {
        options: None,
        variables: false,
        code: Code::Linked {
            inputs: vec![compiled],
        },
    }
}

/// Returns a launch with a value, a sub-buffer, an image and an SVM pointer. `store` turns bytes
/// into the contents that name them.
pub fn launch(store: impl Fn(&[u8]) -> Contents) -> Launch {
    let shape = ImageShape {
        kind: ImageKind::D2,
        order: CL_RGBA,
        channel_type: CL_UNSIGNED_INT8,
        pixel_size: 4,
        region: [4, 4, 1],
    };
    let storages = [
        Storage::Buffer,
        Storage::Image {
            shape: shape.clone(),
        },
        Storage::Addressed {
            address: 4096,
            api: AddressApi::Svm,
        },
    ];
    let values = [
        Value::Bytes { bytes: vec![1, 2] },
        Value::Buffer {
            allocation: 0,
            offset: 8,
            size: 16,
        },
        Value::Image {
            allocation: 1,
            offset: 0,
            row_pitch: 16,
            shape,
        },
        Value::Pointer {
            allocation: 2,
            offset: 64,
        },
    ];
    let allocation = |storage| Allocation {
        storage,
        access: Access::ReadWrite,
        size: BYTES as u64,
        identity: None,
        before: store(&BEFORE),
        after: Some(store(&AFTER)),
    };
    Launch {
        kernel: "k".into(),
        work: Work {
            global: vec![4, 4],
            local: Some(vec![2, 2]),
            offset: None,
        },
        arguments: values.map(Into::into).into(),
        allocations: storages.map(allocation).into(),
        finished: true,
        ..Launch::default()
    }
}

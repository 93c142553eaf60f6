//! Typed dumps, from a replay and from the recording.

use super::floats;
use crate::harness::Sandbox;

/// Runs assertions in NumPy, which is what the files are for.
fn in_numpy(sandbox: &Sandbox, checks: &str) {
    sandbox
        .run(
            "/usr/bin/python3",
            &["-c", &format!("import numpy as np\n{checks}")],
        )
        .exits(0);
}

#[test]
fn npy_files_have_the_type_and_shape_of_the_argument() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        "k.cl",
        "typedef float3 point; kernel void k(global point *p, global half *h, read_only image2d_t i) { p[0].x = -1; }",
    );
    sandbox.write("points", floats((0..9).map(|n| n as f32)));
    sandbox.write("halves", [0x00, 0x3c, 0x00, 0xc0]);
    sandbox.capture_steps("c", "k.cl k '' 1 points halves in:8x2:10b5:10de");
    sandbox.clreplay("c --dump d --npy").exits(0);
    in_numpy(
        &sandbox,
        "p, h, i = (np.load(f'd/0-k/arg{n}.npy') for n in range(3))
assert p.dtype == np.float32 and p.tolist() == [[-1, 1, 2], [4, 5, 6]], p
assert h.dtype == np.float16 and h.tolist() == [1, -2], h
assert np.array_equal(i, np.arange(1, 65).reshape(2, 8, 4)), i",
    );
}

#[test]
fn recorded_inputs_and_outputs_need_no_device() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox
        .switch_to(&[])
        .clreplay("show b --dump d --npy --type out=float")
        .exits(0)
        .says("arg0.npy holds bytes");
    assert_eq!(
        sandbox.read("d/0-scale/inputs/arg0.bin"),
        sandbox.read("in")
    );
    in_numpy(
        &sandbox,
        "assert not np.load('d/0-scale/inputs/arg1.npy').any()
assert np.load('d/0-scale/outputs/arg1.npy').tolist() == [2 * n for n in range(1, 65)]
assert np.load('d/0-scale/outputs/arg2.npy').tolist() == [7] * 64",
    );
    sandbox.clreplay("show b --npy").exits(2).says("--dump");
}

#[test]
fn png_files_hold_the_pixels_in_rgba_order() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(read_only image2d_t a, read_only image2d_t b, read_only image2d_t c) {}",
    );
    sandbox.write("bytes", [1, 2, 3, 4, 250, 251, 252, 253]);
    sandbox.write("reals", floats([0.0, 1.0, 4.0, 2.0]));
    sandbox.capture_steps(
        "b",
        "k.cl k '' 1 bytes:2x1:10b6:10d2 bytes:2x2:10b0:10d3 reals:4x1:10b0:10de",
    );
    sandbox.clreplay("b --dump d --png").exits(0);
    let pixels = |index| {
        let file = std::io::Cursor::new(sandbox.read(&format!("d/0-k/arg{index}.png")));
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        (reader.next_frame(&mut bytes).unwrap().width, bytes)
    };
    assert_eq!(pixels(0), (2, vec![3, 2, 1, 4, 252, 251, 250, 253]));
    assert_eq!(pixels(1), (2, vec![2, 1, 4, 3, 251, 250, 253, 252]));
    assert_eq!(pixels(2), (4, vec![0, 0, 0x40, 0, 0xff, 0xff, 0x80, 0]));
}

//! `--dump` with `--npy` and `--png`, from a replay and from the recording.

use super::floats;
use crate::harness::Sandbox;
use std::io::Cursor;

// Image formats as `steps.c` takes them: a `cl_channel_order` and a `cl_channel_type`.
const RGBA_FLOAT: &str = "10b5:10de";
const BGRA_UNORM_INT8: &str = "10b6:10d2";
const R_UNORM_INT16: &str = "10b0:10d3";
const R_FLOAT: &str = "10b0:10de";

/// Runs assertions in NumPy, which is what the files are for.
pub(super) fn assert_in_numpy(sandbox: &Sandbox, assertions: &str) {
    let script = format!("import numpy as np\n{assertions}");
    sandbox.run("/usr/bin/python3", &["-c", &script]).exits(0);
}

#[test]
fn npy_files_have_the_type_and_shape_of_the_argument() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        "k.cl",
        "typedef float3 point;
         kernel void k(global point *p, global half *h, read_only image2d_t i) { p[0].x = -1; }",
    );
    // Two points with their padding, and one float that is part of no whole point.
    sandbox.write("points", floats((0..9).map(|n| n as f32)));
    let one_and_minus_two = [0x3c00u16, 0xc000];
    sandbox.write("halves", one_and_minus_two.map(u16::to_le_bytes).concat());
    sandbox.capture_steps(
        "c",
        &format!("k.cl k '' 1 points halves in:8x2:{RGBA_FLOAT}"),
    );

    sandbox.clreplay("c --dump d --npy").exits(0);
    assert_in_numpy(
        &sandbox,
        "
p, h, i = (np.load(f'd/0-k/arg{n}.npy') for n in range(3))
assert p.dtype == np.float32 and p.tolist() == [[-1, 1, 2], [4, 5, 6]], p
assert h.dtype == np.float16 and h.tolist() == [1, -2], h
assert np.array_equal(i, np.arange(1, 65).reshape(2, 8, 4)), i",
    );
}

#[test]
fn recorded_inputs_and_outputs_need_no_device() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox.switch_to(&[]);
    sandbox
        .clreplay("show b --dump d --npy --type count=uint")
        .exits(0);
    assert_eq!(
        sandbox.read("d/0-scale/inputs/arg0.bin"),
        sandbox.read("in")
    );
    assert_in_numpy(
        &sandbox,
        "
assert not np.load('d/0-scale/inputs/arg1.npy').any()
assert np.load('d/0-scale/outputs/arg1.npy').tolist() == [2 * n for n in range(1, 65)]
assert np.load('d/0-scale/outputs/arg2.npy').tolist() == [7] * 64
assert np.load('d/0-scale/outputs/arg2.npy').dtype == np.uint32",
    );
}

#[test]
fn an_array_of_unknown_type_holds_bytes_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global void *data) {}");
    sandbox.write("data", [1, 2]);
    sandbox.capture_steps("b", "k.cl k '' 1 data");
    sandbox
        .clreplay("show b --dump d --npy")
        .exits(0)
        .says("arg0.npy holds bytes, since its type is unknown");
    assert_eq!(sandbox.files("d/0-k/inputs").len(), 2);
}

#[test]
fn npy_without_a_dump_is_a_mistake() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.clreplay("show b --npy").exits(2).says("--dump");
}

/// Dumps an image with these bytes and this size, such as `2x1`, and returns the PNG's width and
/// its samples.
fn dumped_png(bytes: &[u8], size: &str, format: &str) -> (u32, Vec<u8>) {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(read_only image2d_t image) {}");
    sandbox.write("pixels", bytes);
    sandbox.capture_steps("b", &format!("k.cl k '' 1 pixels:{size}:{format}"));
    sandbox.clreplay("b --dump d --png").exits(0);

    let file = Cursor::new(sandbox.read("d/0-k/arg0.png"));
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut samples).unwrap();
    (frame.width, samples)
}

const EIGHT_BYTES: [u8; 8] = [1, 2, 3, 4, 250, 251, 252, 253];

#[test]
fn a_png_holds_the_channels_in_rgba_order() {
    assert_eq!(
        dumped_png(&EIGHT_BYTES, "2x1", BGRA_UNORM_INT8),
        (2, vec![3, 2, 1, 4, 252, 251, 250, 253])
    );
}

#[test]
fn a_png_keeps_all_16_bits_of_a_channel() {
    // PNG puts the high byte first.
    assert_eq!(
        dumped_png(&EIGHT_BYTES, "2x2", R_UNORM_INT16),
        (2, vec![2, 1, 4, 3, 251, 250, 253, 252])
    );
}

#[test]
fn a_png_of_floats_shows_the_greatest_as_white() {
    assert_eq!(
        dumped_png(&floats([0.0, 1.0, 4.0, 2.0]), "4x1", R_FLOAT),
        (4, vec![0, 0, 0x40, 0, 0xff, 0xff, 0x80, 0])
    );
}

//! The rules for making memory, and for transfers.

use super::{assert_starts, said};
use crate::refusal::reason::NO_STATUS;
use crate::refusal::rules::*;
use opencl_sys::*;

#[test]
fn flags_must_agree_with_each_other_and_with_a_parents() {
    let allocating_copy = CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    #[rustfmt::skip]
    let table = [
        (flags::check(CL_MEM_READ_ONLY | allocating_copy), ""),
        (flags::check(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), "the flags CL_MEM_USE_HOST_PTR|"),
        (flags::check_view(0, CL_MEM_READ_ONLY), ""),
        (flags::check_view(CL_MEM_READ_WRITE, CL_MEM_READ_ONLY), "CL_MEM_READ_WRITE for a view of"),
        (flags::check_view(CL_MEM_USE_HOST_PTR, 0), "CL_MEM_USE_HOST_PTR is not for a view"),
    ];
    for (broken, expected) in table {
        assert_starts(said(broken, CL_INVALID_VALUE), expected);
    }
}

#[test]
fn a_sub_buffer_must_lie_in_its_parent_even_where_the_sum_overflows() {
    let words = |region| {
        let broken = buffers::check_region(CL_BUFFER_CREATE_TYPE_REGION, Some(region), 100);
        said(broken, CL_INVALID_VALUE)
    };
    assert_starts(words([60, 40]), "");
    assert_starts(
        words([60, 41]),
        "41 bytes at origin 60 end past the 100 bytes",
    );
    assert_starts(words([u64::MAX, 2]), "2 bytes at origin");
}

#[test]
fn a_copy_overlaps_only_within_one_buffers_memory() {
    let side = |root, root_offset| transfers::Side {
        parameter: "buffer",
        offset: 8,
        capacity: 100,
        root,
        root_offset,
    };
    let words = |to, size| {
        said(
            transfers::check_copy(side(1, 0), to, size),
            CL_MEM_COPY_OVERLAP,
        )
    };
    assert_starts(words(side(2, 0), 64), "");
    assert_starts(words(side(1, 64), 64), "");
    assert_starts(
        words(side(1, 64), 65),
        "the source and the destination are 64 bytes apart",
    );
}

#[test]
fn a_fill_takes_whole_patterns_of_a_power_of_two() {
    let words = |pattern, offset| {
        let broken = transfers::check_pattern(pattern, [("offset", offset), ("size", 256)]);
        said(broken, CL_INVALID_VALUE)
    };
    assert_starts(words(16, 32), "");
    assert_starts(words(0, 0), "`pattern_size` is 0");
    assert_starts(words(256, 0), "`pattern_size` is 256");
    assert_starts(
        words(16, 8),
        "the offset 8 is not a multiple of the pattern's 16 bytes",
    );
}

#[test]
fn a_mapping_needs_the_hosts_right_to_what_it_does() {
    let words = |map| {
        said(
            transfers::check_mapping(map, CL_MEM_HOST_READ_ONLY),
            CL_INVALID_OPERATION,
        )
    };
    assert_starts(words(CL_MAP_READ), "");
    assert_starts(
        words(CL_MAP_WRITE_INVALIDATE_REGION),
        "the host may not write",
    );
}

#[test]
fn a_rectangle_ends_with_its_last_row_and_not_with_that_rows_pitch() {
    let pitches = |row, slice| rectangles::Pitches {
        prefix: "",
        row,
        slice,
    };
    assert_eq!(pitches(0, 0).end_of([0; 3], [4, 3, 2]), 24);
    assert_eq!(pitches(10, 100).end_of([1, 2, 3], [4, 3, 2]), 400 + 40 + 5);
    let words = |it| said(rectangles::check_pitches(it, [4, 3, 2]), CL_INVALID_VALUE);
    assert_starts(words(pitches(4, 12)), "");
    assert_starts(
        words(pitches(3, 0)),
        "`row_pitch` is 3, and a row has 4 bytes",
    );
    assert_starts(
        words(pitches(5, 12)),
        "`slice_pitch` is 12, and a slice has 15 bytes",
    );
}

#[test]
fn an_unsupported_format_comes_with_the_channel_types_of_its_order() {
    let supported = [[CL_R, CL_FLOAT], [CL_RGBA, CL_FLOAT]];
    let words = |it| {
        said(
            images::check_format(it, &supported),
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
        )
    };
    assert_starts(words([CL_R, CL_FLOAT]), "");
    assert!(words([CL_R, CL_HALF_FLOAT]).ends_with("with that order it has CL_FLOAT"));
    assert!(words([CL_RGB, CL_FLOAT]).ends_with("with the channel order CL_RGB"));
}

#[test]
fn an_images_rows_must_fit_their_memory() {
    use images::Backing::{Buffer, Host, Nothing};
    #[rustfmt::skip]
    let table = [
        (0, Nothing, ""),
        (32, Nothing, "the row pitch is 32, and must be 0"),
        (28, Host, "the row pitch is 28, and a row has 32 bytes"),
        (34, Host, "the row pitch 34 is not a multiple of a pixel's 4 bytes"),
        (40, Buffer(80), ""),
        (0, Buffer(63), "the image needs 64 bytes, and its buffer has 63"),
    ];
    for (pitch, backing, expected) in table {
        let rows = images::Rows {
            width: 8,
            count: 2,
            pitch,
            pixel: images::pixel_bytes([CL_RG, CL_HALF_FLOAT]),
        };
        let broken = images::check_rows(rows, backing);
        assert_starts(said(broken, CL_INVALID_IMAGE_DESCRIPTOR), expected);
    }
}

#[test]
fn svm_needs_the_devices_capabilities() {
    const COARSE: u64 = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    let words = |flags, offered| said(svm::check_capabilities(flags, offered), NO_STATUS);
    assert_starts(words(0, COARSE), "");
    assert_starts(words(0, 0), "the device has no SVM");
    assert_starts(
        words(CL_MEM_SVM_FINE_GRAIN_BUFFER, COARSE),
        "the device does not offer CL_MEM_SVM",
    );
    assert_starts(
        words(CL_MEM_SVM_ATOMICS, COARSE),
        "CL_MEM_SVM_ATOMICS needs",
    );
}

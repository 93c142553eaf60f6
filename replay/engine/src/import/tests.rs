//! Imports captures that are written here, file by file.

use super::{Damage, Error, captures_in, convert};
use clreplay_format::bundle::Bundle;
use clreplay_format::image::ImageKind;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::Storage;
use opencl_sys::{CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, CL_RGBA, CL_UNORM_INT8};
use std::fs;
use std::path::{Path, PathBuf};

/// An address that is high and aligned enough for SVM.
const SVM_ADDRESS: u64 = 0x5500_0000_0000;

/// A folder of captures.
struct Captures(tempfile::TempDir);

/// One capture in such a folder.
struct Capture(PathBuf);

impl Captures {
    fn new() -> Captures {
        Captures(tempfile::tempdir().unwrap())
    }

    /// Adds a capture of a kernel without arguments.
    fn add(&self, name: &str) -> Capture {
        let capture = Capture(self.0.path().join(name));
        capture.write("kernelName.txt", "k");
        capture.write("worksizes.txt", "8 2\n0 0\n0 0\n");
        capture.write("kernel.cl", "kernel void k() {}\0");
        capture
    }

    fn import(&self) -> Result<Vec<Launch>, Error> {
        let converted = tempfile::tempdir().unwrap();
        convert(&captures_in(self.0.path()), converted.path())?;
        let bundle = Bundle::open(converted.path()).unwrap();
        let entries = bundle.manifest.entries();
        Ok(entries
            .iter()
            .map(|entry| bundle.launch(entry.id).unwrap())
            .collect())
    }

    fn only_launch(&self) -> Launch {
        let [launch] = self.import().unwrap().try_into().unwrap();
        launch
    }

    fn damage(&self) -> Damage {
        match self.import() {
            Err(Error::Damaged { damage, .. }) => damage,
            other => panic!("expected damage, and got {other:?}"),
        }
    }
}

impl Capture {
    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Sets an argument to the buffer of this number, which the kernel leaves as it is.
    fn buffer(&self, argument: usize, number: usize, contents: &[u8]) {
        for side in ["Pre", "Post"] {
            self.write(
                &format!("{side}/E_Arg_{argument}_Buffer_{number}.bin"),
                contents,
            );
        }
    }
}

#[test]
fn zeros_in_the_work_sizes_stand_for_null() {
    let captures = Captures::new();
    captures
        .add("Enqueue_0_k")
        .write("worksizes.txt", "8 2\r\n0 0\r\n0 1\r\n");
    let work = captures.only_launch().work;
    assert_eq!(work.global, [8, 2]);
    assert_eq!(work.local, None);
    assert_eq!(work.offset, Some(vec![0, 1]));
}

#[test]
fn work_sizes_of_unequal_dimensions_are_damage() {
    let captures = Captures::new();
    captures
        .add("Enqueue_0_k")
        .write("worksizes.txt", "8 2\n4\n0 0\n");
    assert!(matches!(captures.damage(), Damage::NotWorkSizes));
}

#[test]
fn captures_with_one_number_go_to_different_processes() {
    let captures = Captures::new();
    for name in ["Enqueue_3_a", "Enqueue_3_b"] {
        captures.add(name).write("enqueueNumber.txt", "3");
    }
    let launches = captures.import().unwrap();
    let ids: Vec<_> = launches
        .iter()
        .map(|launch| (launch.process, launch.number))
        .collect();
    assert_eq!(ids, [(0, 3), (1, 3)]);
}

#[test]
fn arguments_on_one_buffer_share_an_allocation() {
    let captures = Captures::new();
    let capture = captures.add("Enqueue_0_k");
    capture.buffer(0, 7, &[1; 16]);
    capture.buffer(1, 7, &[1; 16]);
    let launch = captures.only_launch();
    assert_eq!(launch.allocations.len(), 1);
    assert_eq!(launch.arguments[0].value, launch.arguments[1].value);
}

#[test]
fn unequal_dumps_of_one_buffer_are_damage() {
    let captures = Captures::new();
    let capture = captures.add("Enqueue_0_k");
    capture.buffer(0, 7, &[1; 16]);
    capture.buffer(1, 7, &[1; 16]);
    capture.write("Post/E_Arg_1_Buffer_7.bin", [2; 16]);
    assert!(matches!(captures.damage(), Damage::CopiesDiffer));
}

#[test]
fn an_argument_without_any_file_is_a_gap() {
    let captures = Captures::new();
    captures
        .add("Enqueue_0_k")
        .write("Argument1.bin", [5, 0, 0, 0]);
    let launch = captures.only_launch();
    assert_eq!(launch.arguments[0].value, Value::Missing);
    assert_eq!(launch.gaps.len(), 1);
}

#[test]
fn a_sampler_has_the_defaults_for_what_is_not_named() {
    let captures = Captures::new();
    captures
        .add("Enqueue_0_k")
        .write("Sampler0.txt", "CL_SAMPLER_FILTER_MODE = CL_FILTER_LINEAR");
    let expected = Value::Sampler {
        normalized: true,
        addressing: CL_ADDRESS_CLAMP,
        filter: CL_FILTER_LINEAR,
    };
    assert_eq!(captures.only_launch().arguments[0].value, expected);
}

/// Imports a launch on one buffer, which was set as `word` and whose data is the address `data`.
fn launch_on_word(word: u64, data: u64) -> Launch {
    let captures = Captures::new();
    let capture = captures.add("Enqueue_0_k");
    capture.write("Argument0.bin", word.to_le_bytes());
    capture.buffer(0, 0, &data.to_le_bytes().repeat(4));
    captures.only_launch()
}

#[test]
fn memory_that_its_data_points_into_is_taken_for_svm_with_a_doubt() {
    let launch = launch_on_word(SVM_ADDRESS, SVM_ADDRESS + 8);
    assert_eq!(launch.allocations[0].storage.address(), Some(SVM_ADDRESS));
    assert_eq!(launch.doubts.len(), 1);
}

#[test]
fn memory_at_a_low_address_stays_a_buffer_with_a_doubt() {
    let launch = launch_on_word(0x1000, 0x1008);
    assert_eq!(launch.allocations[0].storage, Storage::Buffer);
    assert_eq!(launch.doubts.len(), 1);
}

#[test]
fn memory_that_nothing_points_into_stays_a_buffer_without_a_doubt() {
    let launch = launch_on_word(SVM_ADDRESS, 42);
    assert_eq!(launch.allocations[0].storage, Storage::Buffer);
    assert!(launch.doubts.is_empty());
}

#[test]
fn an_archive_of_a_capture_is_not_a_capture() {
    let captures = Captures::new();
    captures.add("Enqueue_0_k");
    fs::write(captures.0.path().join("Enqueue_0_k.zip"), "").unwrap();
    let found = captures_in(captures.0.path());
    assert!(matches!(&found[..], [only] if only.ends_with(Path::new("Enqueue_0_k"))));
}

/// Imports an image of four pixels that is written down as of the kind `written`, and returns its
/// real kind. `file` tells the type of the kernel's one parameter.
fn kind_of_image(written: ImageKind, file: &str, text: &str) -> ImageKind {
    let captures = Captures::new();
    let capture = captures.add("Enqueue_1_k");
    let code = written.code();
    let description = format!("4 1 1 4 16 0 {CL_UNORM_INT8} {CL_RGBA} {code}");
    capture.write("Image_MetaData_0.txt", description);
    capture.write("Pre/E_Arg_0_Image_0_4x1x1_32bpp.raw", [1; 16]);
    capture.write(file, text);
    match &captures.only_launch().arguments[0].value {
        Value::Image { shape, .. } => shape.kind,
        other => panic!("{other:?} is no image"),
    }
}

#[test]
fn an_image_has_the_kind_of_its_parameter() {
    for (written, type_name, real) in [
        (ImageKind::D2, "image1d_t", ImageKind::D1),
        (ImageKind::D2, "image1d_buffer_t", ImageKind::D1Buffer),
        (ImageKind::D2Array, "image1d_array_t", ImageKind::D1Array),
        (ImageKind::D2, "image2d_t", ImageKind::D2),
    ] {
        let kind = kind_of_image(written, "ArgumentDataTypes.txt", type_name);
        assert_eq!(kind, real);
    }
}

#[test]
fn the_source_tells_the_kind_of_an_image_where_no_types_were_saved() {
    let source = "kernel void k(__read_only image1d_t line) {}";
    let kind = kind_of_image(ImageKind::D2, "kernel.cl", source);
    assert_eq!(kind, ImageKind::D1);
}

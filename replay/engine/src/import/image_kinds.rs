//! Gives 1D images their real kind.
//!
//! The Intercept Layer writes every 1D image down as a 2D image of one row, and an array of them as
//! an array of 2D images with as many rows as layers. The kernel's parameter tells what it was.

use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::Storage;
use clreplay_format::program::Program;
use clreplay_format::signature;

/// Corrects the launch's image arguments, and their allocations.
pub fn correct(launch: &mut Launch, program: &Program) {
    let parameters = signature::without_device(launch, program);
    for (argument, parameter) in launch.arguments.iter_mut().zip(parameters) {
        let Value::Image {
            allocation, shape, ..
        } = &mut argument.value
        else {
            continue;
        };
        let Some(real) = real_shape(shape, &parameter.type_name) else {
            continue;
        };
        shape.clone_from(&real);
        launch.allocations[*allocation].storage = match real.kind {
            ImageKind::D1Buffer => Storage::Buffer,
            _ => Storage::Image { shape: real },
        };
    }
}

/// Returns the shape of an image for a parameter of this type, unless it is as written.
fn real_shape(written: &ImageShape, type_name: &str) -> Option<ImageShape> {
    let without_access = type_name.rsplit(' ').next()?;
    let (kind, region) = match (without_access, written.kind, written.region) {
        ("image1d_t", ImageKind::D2, [width, 1, 1]) => (ImageKind::D1, [width, 1, 1]),
        ("image1d_buffer_t", ImageKind::D2, [width, 1, 1]) => (ImageKind::D1Buffer, [width, 1, 1]),
        ("image1d_array_t", ImageKind::D2Array, [width, layers, _]) => {
            (ImageKind::D1Array, [width, layers, 1])
        }
        _ => return None,
    };
    Some(ImageShape {
        kind,
        region,
        ..written.clone()
    })
}

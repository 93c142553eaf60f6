//! The pixel that a fill leaves in an image.
//!
//! The application gives a color, which the driver converts. Drivers may round in different ways,
//! so the pixel is worked out only where the color leaves them no choice.

use clreplay_format::image::ImageShape;
use opencl_sys::*;

/// How far from a level a normalized value may lie. A driver may be off by 0.6 of a level.
const LEVEL_TOLERANCE: f32 = 0.25;

/// Returns the pixel for a color's channels, which are red, green, blue and alpha, or one depth.
pub fn of_color(shape: &ImageShape, color: &[u32]) -> Option<Vec<u8>> {
    if color.iter().all(|&channel| channel == 0) {
        return Some(vec![0; shape.pixel_size as usize]);
    }
    let channels = match shape.order {
        CL_R | CL_DEPTH => 1,
        CL_RG => 2,
        CL_RGBA => 4,
        _ => return None,
    };
    let mut pixel = Vec::new();
    for &channel in color.get(..channels)? {
        pixel.extend(convert(channel, shape.channel_type)?);
    }
    Some(pixel).filter(|pixel| pixel.len() as u64 == shape.pixel_size)
}

/// Returns the bytes of one channel, whose bits are those of a `float`, an `int` or a `uint`.
fn convert(bits: u32, channel_type: u32) -> Option<Vec<u8>> {
    let level = |highest: f32| {
        let scaled = f32::from_bits(bits) * highest;
        let nearest = scaled.round();
        let is_certain = (scaled - nearest).abs() <= LEVEL_TOLERANCE;
        (is_certain && (0.0..=highest).contains(&nearest)).then_some(nearest)
    };
    Some(match channel_type {
        CL_FLOAT | CL_SIGNED_INT32 | CL_UNSIGNED_INT32 => bits.to_ne_bytes().into(),
        CL_UNSIGNED_INT16 => u16::try_from(bits).ok()?.to_ne_bytes().into(),
        CL_UNSIGNED_INT8 => u8::try_from(bits).ok()?.to_ne_bytes().into(),
        CL_SIGNED_INT16 => i16::try_from(bits.cast_signed()).ok()?.to_ne_bytes().into(),
        CL_SIGNED_INT8 => i8::try_from(bits.cast_signed()).ok()?.to_ne_bytes().into(),
        CL_UNORM_INT16 => (level(u16::MAX.into())? as u16).to_ne_bytes().into(),
        CL_UNORM_INT8 => (level(u8::MAX.into())? as u8).to_ne_bytes().into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use clreplay_format::image::ImageKind;

    fn pixel(order: u32, channel_type: u32, pixel_size: u64, color: [u32; 4]) -> Option<Vec<u8>> {
        let shape = ImageShape {
            kind: ImageKind::D2,
            order,
            channel_type,
            pixel_size,
            region: [1; 3],
        };
        of_color(&shape, &color)
    }

    #[test]
    fn a_normalized_color_is_converted_only_near_a_level() {
        let rgba = |color: [f32; 4]| pixel(CL_RGBA, CL_UNORM_INT8, 4, color.map(f32::to_bits));
        assert_eq!(rgba([0.0, 0.2, 1.0, 1.0]), Some(vec![0, 51, 255, 255]));
        assert_eq!(rgba([0.5, 0.0, 0.0, 0.0]), None);
        assert_eq!(rgba([f32::NAN, 0.0, 0.0, 0.0]), None);
    }

    #[test]
    fn an_integer_is_converted_only_if_it_fits() {
        let two = |color| pixel(CL_RG, CL_SIGNED_INT8, 2, color);
        assert_eq!(two([u32::MAX, 7, 999, 999]), Some(vec![0xff, 7]));
        assert_eq!(two([128, 0, 0, 0]), None);
    }

    #[test]
    fn zeros_are_zeros_in_any_format() {
        assert_eq!(
            pixel(CL_RGB, CL_UNORM_SHORT_565, 2, [0; 4]),
            Some(vec![0, 0])
        );
    }
}

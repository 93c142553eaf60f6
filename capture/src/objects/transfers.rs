//! Which bytes a transfer reads and writes: a read, a write, a copy, a fill or a mapping.
//!
//! Each row of the table that declares `Transfers` is understood here, once for all who need it.

use super::layout::Form;
use super::memory::{self, Mem};
use super::rows::Rows;
use super::{allocations, pixel};
use crate::api::{Args, Call, Effect, Handle, List, MemRef, Value};
use clreplay_format::commands::Extent;
use clreplay_format::image::{ImageKind, ImageShape};
use std::sync::Arc;

/// Three sizes, as an origin or a region has them.
type Triple = [u64; 3];

/// The bytes that a command moves.
pub struct Transfer {
    /// What it reads or maps. A fill has none.
    pub source: Option<Side>,
    /// What it writes. A mapping has none.
    pub target: Option<Side>,
    /// What a fill repeats, if that is known. For an image it is one pixel.
    pub pattern: Option<Vec<u8>>,
}

/// One side of a transfer.
#[derive(Clone)]
pub struct Side {
    /// The buffer or image, as the application named it. Without one, `rows` count addresses: of
    /// the host's memory, or of SVM or USM.
    pub mem: Option<Arc<Mem>>,
    /// An image's rows lie as they do in the object that holds its memory.
    pub rows: Rows,
}

impl Side {
    /// Returns its bytes in the object that holds them. The host's own memory has none.
    pub fn extent(&self, context: Handle) -> Option<Extent> {
        let (object, offset) = match &self.mem {
            Some(mem) => {
                let whole = mem.whole(context)?;
                (whole.object, whole.offset.saturating_add(self.rows.start))
            }
            None => allocations::place_of(context, self.rows.span())?,
        };
        Some(Extent {
            object,
            offset,
            size: self.rows.size,
            strides: self.rows.strides.clone(),
        })
    }

    fn at(address: usize, rows: Rows) -> Side {
        Side {
            mem: None,
            rows: rows.shifted(address as u64),
        }
    }

    fn run_at(address: usize, size: usize) -> Side {
        Side::at(address, Rows::run(0, size as u64))
    }

    fn in_buffer(buffer: MemRef, rows: Rows) -> Option<Side> {
        let mem = Some(memory::get(buffer.handle())?);
        Some(Side { mem, rows })
    }

    fn run_in(buffer: MemRef, offset: usize, size: usize) -> Option<Side> {
        Side::in_buffer(buffer, Rows::run(offset as u64, size as u64))
    }
}

/// A box of pixels in an image.
struct Pixels {
    side: Side,
    shape: ImageShape,
    /// Its size in bytes, rows and slices.
    region: Triple,
}

impl Pixels {
    /// # Safety
    /// `origin` and `region` are NULL, or point to three sizes each.
    unsafe fn of(image: MemRef, origin: usize, region: usize) -> Option<Pixels> {
        let mem = memory::get(image.handle())?;
        let Form::Image { shape, .. } = &mem.layout().ok()?.form else {
            return None;
        };
        let shape = shape.clone();
        let in_bytes = |[x, y, z]: Triple| [x.saturating_mul(shape.pixel_size), y, z];
        // SAFETY: as the caller promises.
        let [origin, region] = unsafe { [triple(origin)?, triple(region)?] }.map(in_bytes);
        let row_pitch = mem.row_pitch()?;
        let rows = Rows::of_box(origin, region, [row_pitch, row_pitch * shape.region[1]]);
        let mem = Some(mem);
        Some(Pixels {
            side: Side { mem, rows },
            shape,
            region,
        })
    }

    /// Returns the same pixels, tightly packed in a buffer.
    fn in_buffer(&self, buffer: MemRef, offset: usize) -> Option<Side> {
        Side::in_buffer(
            buffer,
            Rows::of_box([offset as u64, 0, 0], self.region, [0, 0]),
        )
    }

    /// Returns the same pixels at an address.
    fn at(&self, address: usize, row_pitch: usize, slice_pitch: usize) -> Side {
        let pitches = match self.shape.kind {
            // Its layers are the region's rows, and lie a slice apart.
            ImageKind::D1Array if slice_pitch != 0 => [slice_pitch as u64, 0],
            _ => [row_pitch as u64, slice_pitch as u64],
        };
        Side::at(address, Rows::of_box([0; 3], self.region, pitches))
    }

    /// Returns the pixel that a fill with a color leaves, if that is certain.
    ///
    /// # Safety
    /// `color` is NULL, or points to a color for this image.
    unsafe fn filled_with(&self, color: usize) -> Option<Vec<u8>> {
        let length = self.side.mem.as_ref()?.layout().ok()?.fill_color_bytes();
        // SAFETY: as the caller promises.
        let color: List<u8> = unsafe { List::from_raw(color as u64, length as u64) };
        let channels = bytemuck::pod_collect_to_vec(color.items());
        pixel::of_color(&self.shape, &channels).filter(|_| !color.is_null())
    }
}

impl Transfer {
    /// Returns the transfer of a call, unless it has none or names an object that has no layout.
    ///
    /// It reads the call's origins and regions, so it is best asked once the driver has accepted.
    pub fn of(call: &Call) -> Option<Transfer> {
        if !call.entry.has(Effect::Transfers) {
            return None;
        }
        // SAFETY: these are the arguments of a call that is under way.
        unsafe { Transfer::of_args(call.args()) }
    }

    /// # Safety
    /// Each origin, region and color among the arguments is NULL or can be read.
    pub(super) unsafe fn of_args(args: Args) -> Option<Transfer> {
        // SAFETY: as the caller promises.
        unsafe {
            Transfer::of_runs(args)
                .or_else(|| Transfer::of_rectangles(args))
                .or_else(|| Transfer::of_images(args))
        }
    }

    fn of_runs(args: Args) -> Option<Transfer> {
        Some(match args {
            Args::clEnqueueReadBuffer(it) => Transfer::copy(
                Side::run_in(it.buffer, it.offset, it.size)?,
                Side::run_at(it.ptr, it.size),
            ),
            Args::clEnqueueWriteBuffer(it) => Transfer::copy(
                Side::run_at(it.ptr, it.size),
                Side::run_in(it.buffer, it.offset, it.size)?,
            ),
            Args::clEnqueueCopyBuffer(it) => Transfer::copy(
                Side::run_in(it.src_buffer, it.src_offset, it.size)?,
                Side::run_in(it.dst_buffer, it.dst_offset, it.size)?,
            ),
            Args::clEnqueueSVMMemcpy(it) => Transfer::copy(
                Side::run_at(it.src_ptr, it.size),
                Side::run_at(it.dst_ptr, it.size),
            ),
            Args::clEnqueueMemcpyINTEL(it) => Transfer::copy(
                Side::run_at(it.src_ptr, it.size),
                Side::run_at(it.dst_ptr, it.size),
            ),
            Args::clEnqueueFillBuffer(it) => Transfer::fill(
                Side::run_in(it.buffer, it.offset, it.size)?,
                Some(it.pattern.items().into()),
            ),
            Args::clEnqueueSVMMemFill(it) => Transfer::fill(
                Side::run_at(it.svm_ptr, it.size),
                Some(it.pattern.items().into()),
            ),
            Args::clEnqueueMemFillINTEL(it) => Transfer::fill(
                Side::run_at(it.dst_ptr, it.size),
                Some(it.pattern.items().into()),
            ),
            Args::clEnqueueMemsetINTEL(it) => Transfer::fill(
                Side::run_at(it.dst_ptr, it.size),
                Some(vec![it.value as u8]),
            ),
            Args::clEnqueueMapBuffer(it) => {
                Transfer::map(Side::run_in(it.buffer, it.offset, it.size)?)
            }
            Args::clEnqueueSVMMap(it) => Transfer::map(Side::run_at(it.svm_ptr, it.size)),
            _ => return None,
        })
    }

    /// # Safety
    /// As for [`Transfer::of_args`].
    unsafe fn of_rectangles(args: Args) -> Option<Transfer> {
        let rows = |origin, region, pitches: [usize; 2]| {
            // SAFETY: as the caller promises.
            let (origin, region) = unsafe { (triple(origin)?, triple(region)?) };
            Some(Rows::of_box(origin, region, pitches.map(|it| it as u64)))
        };
        Some(match args {
            Args::clEnqueueReadBufferRect(it) => {
                let pitches = [it.buffer_row_pitch, it.buffer_slice_pitch];
                let host_pitches = [it.host_row_pitch, it.host_slice_pitch];
                Transfer::copy(
                    Side::in_buffer(it.buffer, rows(it.buffer_origin, it.region, pitches)?)?,
                    Side::at(it.ptr, rows(it.host_origin, it.region, host_pitches)?),
                )
            }
            Args::clEnqueueWriteBufferRect(it) => {
                let pitches = [it.buffer_row_pitch, it.buffer_slice_pitch];
                let host_pitches = [it.host_row_pitch, it.host_slice_pitch];
                Transfer::copy(
                    Side::at(it.ptr, rows(it.host_origin, it.region, host_pitches)?),
                    Side::in_buffer(it.buffer, rows(it.buffer_origin, it.region, pitches)?)?,
                )
            }
            Args::clEnqueueCopyBufferRect(it) => {
                let src_pitches = [it.src_row_pitch, it.src_slice_pitch];
                let dst_pitches = [it.dst_row_pitch, it.dst_slice_pitch];
                Transfer::copy(
                    Side::in_buffer(it.src_buffer, rows(it.src_origin, it.region, src_pitches)?)?,
                    Side::in_buffer(it.dst_buffer, rows(it.dst_origin, it.region, dst_pitches)?)?,
                )
            }
            _ => return None,
        })
    }

    /// # Safety
    /// As for [`Transfer::of_args`].
    unsafe fn of_images(args: Args) -> Option<Transfer> {
        // SAFETY: as the caller promises.
        let pixels_of = |image, origin, region| unsafe { Pixels::of(image, origin, region) };
        Some(match args {
            Args::clEnqueueReadImage(it) => {
                let pixels = pixels_of(it.image, it.origin, it.region)?;
                let on_host = pixels.at(it.ptr, it.row_pitch, it.slice_pitch);
                Transfer::copy(pixels.side, on_host)
            }
            Args::clEnqueueWriteImage(it) => {
                let pixels = pixels_of(it.image, it.origin, it.region)?;
                let on_host = pixels.at(it.ptr, it.input_row_pitch, it.input_slice_pitch);
                Transfer::copy(on_host, pixels.side)
            }
            Args::clEnqueueCopyImage(it) => Transfer::copy(
                pixels_of(it.src_image, it.src_origin, it.region)?.side,
                pixels_of(it.dst_image, it.dst_origin, it.region)?.side,
            ),
            Args::clEnqueueCopyImageToBuffer(it) => {
                let pixels = pixels_of(it.src_image, it.src_origin, it.region)?;
                let in_buffer = pixels.in_buffer(it.dst_buffer, it.dst_offset)?;
                Transfer::copy(pixels.side, in_buffer)
            }
            Args::clEnqueueCopyBufferToImage(it) => {
                let pixels = pixels_of(it.dst_image, it.dst_origin, it.region)?;
                let in_buffer = pixels.in_buffer(it.src_buffer, it.src_offset)?;
                Transfer::copy(in_buffer, pixels.side)
            }
            Args::clEnqueueFillImage(it) => {
                let pixels = pixels_of(it.image, it.origin, it.region)?;
                // SAFETY: as the caller promises.
                let pixel = unsafe { pixels.filled_with(it.fill_color) };
                Transfer::fill(pixels.side, pixel)
            }
            Args::clEnqueueMapImage(it) => {
                Transfer::map(pixels_of(it.image, it.origin, it.region)?.side)
            }
            _ => return None,
        })
    }

    fn copy(source: Side, target: Side) -> Transfer {
        Transfer {
            source: Some(source),
            target: Some(target),
            pattern: None,
        }
    }

    fn fill(target: Side, pattern: Option<Vec<u8>>) -> Transfer {
        Transfer {
            source: None,
            target: Some(target),
            pattern,
        }
    }

    fn map(source: Side) -> Transfer {
        Transfer {
            source: Some(source),
            target: None,
            pattern: None,
        }
    }
}

/// # Safety
/// The address is NULL, or points to three sizes.
unsafe fn triple(address: usize) -> Option<Triple> {
    // SAFETY: as the caller promises.
    (address != 0).then(|| unsafe { (address as *const Triple).read_unaligned() })
}

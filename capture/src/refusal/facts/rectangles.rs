//! The commands that take a region: those on rectangles of a buffer, and those on images.

use super::inquiry::Inquiry;
use super::transfers::{check_host, check_mapping, check_side};
use crate::api::{Args, Kind, MemRef, kind};
use crate::peek;
use crate::refusal::reason::Reasons;
use crate::refusal::rules::rectangles::{self, Pitches};
use crate::refusal::rules::transfers::{self, HostUse};
use crate::refusal::rules::{pixels, product};
use clreplay_format::image::ImageShape;

/// A command with its region, and the reasons that have been found so far.
struct Command<'a, 'r> {
    inquiry: Inquiry<'a>,
    region: [u64; 3],
    reasons: &'r mut Reasons,
}

pub fn check(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    for argument in inquiry.call.arguments() {
        if matches!(argument.kind, Kind::Origin | Kind::Region | Kind::FillColor) {
            reasons.add(transfers::check_pointer(argument.name, argument.word));
        }
    }
    let region = coordinates(inquiry.call.get::<kind::Region>()?)?;
    if let Some(reason) = rectangles::check_region(region) {
        reasons.add([reason]);
        return None;
    }
    let mut command = Command {
        inquiry,
        region,
        reasons,
    };
    if inquiry.call.entry.takes(Kind::Image) {
        command.check_on_images()
    } else {
        command.check_on_buffers()
    }
}

fn coordinates(address: usize) -> Option<[u64; 3]> {
    peek::value(address as u64)
}

fn pitches(prefix: &'static str, row: usize, slice: usize) -> Pitches {
    Pitches {
        prefix,
        row: row as u64,
        slice: slice as u64,
    }
}

impl Command<'_, '_> {
    fn check_on_buffers(&mut self) -> Option<()> {
        match self.inquiry.call.args() {
            Args::clEnqueueReadBufferRect(args) => {
                let in_buffer = pitches("buffer_", args.buffer_row_pitch, args.buffer_slice_pitch);
                self.rectangle("buffer", args.buffer, args.buffer_origin, in_buffer);
                self.pitches(pitches("host_", args.host_row_pitch, args.host_slice_pitch));
                check_host(self.inquiry, HostUse::Read, args.buffer, self.reasons)
            }
            Args::clEnqueueWriteBufferRect(args) => {
                let in_buffer = pitches("buffer_", args.buffer_row_pitch, args.buffer_slice_pitch);
                self.rectangle("buffer", args.buffer, args.buffer_origin, in_buffer);
                self.pitches(pitches("host_", args.host_row_pitch, args.host_slice_pitch));
                check_host(self.inquiry, HostUse::Write, args.buffer, self.reasons)
            }
            Args::clEnqueueCopyBufferRect(args) => {
                let from = pitches("src_", args.src_row_pitch, args.src_slice_pitch);
                let to = pitches("dst_", args.dst_row_pitch, args.dst_slice_pitch);
                self.rectangle("src_buffer", args.src_buffer, args.src_origin, from);
                self.rectangle("dst_buffer", args.dst_buffer, args.dst_origin, to);
                if args.src_buffer != args.dst_buffer {
                    return None;
                }
                let differing = rectangles::check_same_pitches(from, to, self.region);
                self.reasons.add(differing);
                self.overlap(args.src_origin, args.dst_origin)
            }
            _ => None,
        }
    }

    fn check_on_images(&mut self) -> Option<()> {
        match self.inquiry.call.args() {
            Args::clEnqueueReadImage(args) => {
                let shape = self.pixels("image", args.image, args.origin)?;
                self.host_pitches(&shape, pitches("", args.row_pitch, args.slice_pitch));
                check_host(self.inquiry, HostUse::Read, args.image, self.reasons)
            }
            Args::clEnqueueWriteImage(args) => {
                let shape = self.pixels("image", args.image, args.origin)?;
                let in_host = pitches("input_", args.input_row_pitch, args.input_slice_pitch);
                self.host_pitches(&shape, in_host);
                check_host(self.inquiry, HostUse::Write, args.image, self.reasons)
            }
            Args::clEnqueueCopyImage(args) => {
                let from = self.pixels("src_image", args.src_image, args.src_origin)?;
                let to = self.pixels("dst_image", args.dst_image, args.dst_origin)?;
                self.reasons.add(pixels::check_formats(&from, &to));
                if args.src_image != args.dst_image {
                    return None;
                }
                self.overlap(args.src_origin, args.dst_origin)
            }
            Args::clEnqueueCopyImageToBuffer(args) => {
                let shape = self.pixels("src_image", args.src_image, args.src_origin)?;
                self.packed_pixels(&shape, "dst_buffer", args.dst_buffer, args.dst_offset)
            }
            Args::clEnqueueCopyBufferToImage(args) => {
                let shape = self.pixels("dst_image", args.dst_image, args.dst_origin)?;
                self.packed_pixels(&shape, "src_buffer", args.src_buffer, args.src_offset)
            }
            Args::clEnqueueFillImage(args) => {
                self.pixels("image", args.image, args.origin).map(drop)
            }
            Args::clEnqueueMapImage(args) => {
                self.pixels("image", args.image, args.origin);
                let row_pitch = args.image_row_pitch as u64;
                self.reasons
                    .add(transfers::check_pointer("image_row_pitch", row_pitch));
                check_mapping(self.inquiry, args.image, self.reasons)
            }
            _ => None,
        }
    }

    fn pitches(&mut self, pitches: Pitches) {
        let too_small = rectangles::check_pitches(pitches, self.region);
        let reason = too_small.or_else(|| rectangles::check_whole_rows(pitches, self.region));
        self.reasons.add(reason);
    }

    /// Checks the region as a rectangle of a buffer.
    fn rectangle(
        &mut self,
        parameter: &'static str,
        buffer: MemRef,
        origin: usize,
        pitches: Pitches,
    ) -> Option<()> {
        self.pitches(pitches);
        let capacity = self.inquiry.buffer(buffer.handle())?.size;
        let end = pitches.end_of(coordinates(origin)?, self.region);
        self.reasons
            .add(rectangles::check_end(parameter, end, capacity));
        Some(())
    }

    fn overlap(&mut self, from: usize, to: usize) -> Option<()> {
        let reason = rectangles::check_overlap(coordinates(from)?, coordinates(to)?, self.region);
        self.reasons.add(reason);
        Some(())
    }

    /// Checks the region as pixels of an image, and returns the image's shape.
    fn pixels(
        &mut self,
        parameter: &'static str,
        image: MemRef,
        origin: usize,
    ) -> Option<ImageShape> {
        let shape = self.inquiry.image(image.handle())?;
        let origin = coordinates(origin)?;
        self.reasons
            .add(pixels::check_region(parameter, &shape, origin, self.region));
        Some(shape)
    }

    /// Checks the pitches of the host's copy of the region's pixels.
    fn host_pitches(&mut self, shape: &ImageShape, pitches: Pitches) {
        let reason = pixels::check_slice_pitch(shape, pitches.slice);
        let in_bytes = pixels::in_bytes(shape, self.region);
        match reason {
            Some(reason) => self.reasons.add([reason]),
            None => self
                .reasons
                .add(rectangles::check_pitches(pitches, in_bytes)),
        }
    }

    /// Checks that a buffer holds the region's pixels.
    fn packed_pixels(
        &mut self,
        shape: &ImageShape,
        parameter: &'static str,
        buffer: MemRef,
        offset: usize,
    ) -> Option<()> {
        let size = product(&pixels::in_bytes(shape, self.region));
        check_side(
            self.inquiry,
            parameter,
            buffer,
            offset as u64,
            size,
            self.reasons,
        )
        .map(drop)
    }
}

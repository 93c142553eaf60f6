//! Reads, writes, copies, fills and maps of consecutive bytes of a buffer.

use super::inquiry::Inquiry;
use crate::api::{Args, MemRef, Value, kind};
use crate::cl::Info;
use crate::refusal::reason::Reasons;
use crate::refusal::rules::buffers;
use crate::refusal::rules::transfers::{self, HostUse, Side, TransferReason};
use opencl_sys::{CL_DEVICE_MEM_BASE_ADDR_ALIGN, CL_MEM_MAP_COUNT};

pub fn check(inquiry: Inquiry, reasons: &mut Reasons) -> Option<()> {
    let size = inquiry
        .call
        .get::<kind::ByteCount>()
        .map(|size| size as u64);
    reasons.add(size.and_then(transfers::check_size));
    let mut side = |parameter, buffer, offset: usize| {
        check_side(inquiry, parameter, buffer, offset as u64, size?, reasons)
    };
    match inquiry.call.args() {
        Args::clEnqueueReadBuffer(args) => {
            side("buffer", args.buffer, args.offset);
            check_host(inquiry, HostUse::Read, args.buffer, reasons)
        }
        Args::clEnqueueWriteBuffer(args) => {
            side("buffer", args.buffer, args.offset);
            check_host(inquiry, HostUse::Write, args.buffer, reasons)
        }
        Args::clEnqueueCopyBuffer(args) => {
            let source = side("src_buffer", args.src_buffer, args.src_offset);
            let destination = side("dst_buffer", args.dst_buffer, args.dst_offset);
            reasons.add(transfers::check_copy(source?, destination?, size?));
            Some(())
        }
        Args::clEnqueueFillBuffer(args) => {
            side("buffer", args.buffer, args.offset);
            let multiples = [("offset", args.offset as u64), ("size", size?)];
            reasons.add(transfers::check_pointer("pattern", args.pattern.to_raw()));
            reasons.add(transfers::check_pattern(
                args.pattern_size as u64,
                multiples,
            ));
            Some(())
        }
        Args::clEnqueueMapBuffer(args) => {
            side("buffer", args.buffer, args.offset);
            check_mapping(inquiry, args.buffer, reasons)
        }
        Args::clEnqueueUnmapMemObject(args) => {
            inquiry.memory(args.memobj.handle())?;
            let is_unmapped = args.memobj.uint(CL_MEM_MAP_COUNT) == Ok(0);
            reasons.add(is_unmapped.then_some(TransferReason::NotMapped));
            Some(())
        }
        _ => None,
    }
}

/// Checks that the command can use `size` bytes of a buffer, and returns where they are.
pub fn check_side(
    inquiry: Inquiry,
    parameter: &'static str,
    buffer: MemRef,
    offset: u64,
    size: u64,
    reasons: &mut Reasons,
) -> Option<Side> {
    let buffer = inquiry.buffer(buffer.handle())?;
    let side = Side {
        parameter,
        offset,
        capacity: buffer.size,
        root: buffer.view.root,
        root_offset: buffer.view.offset,
    };
    reasons.add(transfers::check_range(side, size));
    if let Ok(bits) = inquiry.device()?.uint(CL_DEVICE_MEM_BASE_ADDR_ALIGN) {
        let alignment = bits / u8::BITS;
        reasons.add(buffers::check_alignment(side.root_offset, alignment.into()));
    }
    Some(side)
}

/// Checks the host's side of a read or a write: its pointer, and its right to the memory object.
pub fn check_host(
    inquiry: Inquiry,
    host_use: HostUse,
    mem: MemRef,
    reasons: &mut Reasons,
) -> Option<()> {
    let pointer = inquiry.call.get::<kind::Ptr>()? as u64;
    reasons.add(transfers::check_pointer("ptr", pointer));
    let flags = inquiry.memory(mem.handle())?.view()?.flags;
    reasons.add(transfers::check_host_use(host_use, flags));
    Some(())
}

/// Checks the flags with which a buffer or an image is mapped.
pub fn check_mapping(inquiry: Inquiry, mem: MemRef, reasons: &mut Reasons) -> Option<()> {
    let map_flags = inquiry.call.get::<kind::MapFlags>()?;
    let flags = inquiry.memory(mem.handle())?.view()?.flags;
    reasons.add(transfers::check_mapping(map_flags, flags));
    Some(())
}

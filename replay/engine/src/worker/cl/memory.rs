//! Buffers, images, samplers, and memory with an address.

use super::{Error, Result, Session, check, during, loader};
use crate::worker::protocol::DeviceKind;
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::memory::{Access, AddressApi};
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

const MEM_DEVICE_PRIVATE_ADDRESS: u64 = 0x5000;
const MEM_DEVICE_ADDRESS: u32 = 0x5001;

/// How this device gives memory an address.
#[derive(Clone, Copy)]
pub enum Addressing {
    /// With these flags.
    Svm(u64),
    Usm(AddressApi),
    Device,
}

pub struct Memory<'a> {
    pub(super) session: &'a Session,
    /// NULL for SVM and USM.
    object: cl_mem,
    addressing: Option<(Addressing, u64)>,
    shape: Option<ImageShape>,
    /// Whether it is a part of another allocation, and has nothing of its own to free.
    is_part: bool,
    size: u64,
}

// SAFETY: the OpenCL calls made through shared memory objects are thread-safe by the specification.
unsafe impl Sync for Memory<'_> {}

pub struct Sampler(pub(super) opencl3::memory::Sampler);

// SAFETY: a sampler never changes.
unsafe impl Sync for Sampler {}

fn flags(access: Access) -> u64 {
    match access {
        Access::ReadWrite => CL_MEM_READ_WRITE,
        Access::ReadOnly => CL_MEM_READ_ONLY,
        Access::WriteOnly => CL_MEM_WRITE_ONLY,
    }
}

impl Session {
    pub(super) fn is_cpu(&self) -> bool {
        self.info.kind == DeviceKind::Cpu
    }

    fn object(
        &self,
        call: &'static str,
        size: u64,
        create: impl FnOnce(&mut i32) -> Option<cl_mem>,
    ) -> Result<Memory<'_>> {
        let mut code = CL_INVALID_OPERATION;
        let object = create(&mut code)
            .filter(|object| !object.is_null())
            .ok_or(Error { call, code })?;
        Ok(Memory {
            session: self,
            object,
            addressing: None,
            shape: None,
            is_part: false,
            size,
        })
    }

    pub fn buffer(&self, size: u64, access: Access) -> Result<Memory<'_>> {
        self.object("clCreateBuffer", size, |code| {
            loader().clCreateBuffer(
                self.context.get(),
                flags(access),
                size as usize,
                null_mut(),
                code,
            )
        })
    }

    pub fn supports(&self, shape: &ImageShape) -> bool {
        self.allows(shape, Access::ReadOnly) || self.allows(shape, Access::WriteOnly)
    }

    fn allows(&self, shape: &ImageShape, access: Access) -> bool {
        let formats = self
            .context
            .get_supported_image_formats(flags(access), shape.kind.code());
        let mut formats = formats.into_iter().flatten();
        formats.any(|it| {
            (it.image_channel_order, it.image_channel_data_type)
                == (shape.order, shape.channel_type)
        })
    }

    /// An image of its own, or one that lies in `parent` with a row pitch.
    pub fn image(
        &self,
        shape: &ImageShape,
        access: Access,
        parent: Option<(&Memory, u64)>,
    ) -> Result<Memory<'_>> {
        if shape.kind == ImageKind::D1Buffer && parent.is_none() {
            // The image keeps its buffer alive.
            return self.image(
                shape,
                access,
                Some((&self.buffer(shape.bytes(), access)?, 0)),
            );
        }
        // A view has its parent's access on record, and its own format may allow less: sRGB is seldom writable.
        let choices = if access == Access::ReadWrite {
            &[access, Access::ReadOnly, Access::WriteOnly][..]
        } else {
            &[]
        };
        let access = choices
            .iter()
            .copied()
            .find(|&access| self.allows(shape, access))
            .unwrap_or(access);
        let [width, height, depth] = shape.region.map(|size| size as usize);
        let (image_height, image_depth, image_array_size) = match shape.kind {
            ImageKind::D1 | ImageKind::D1Buffer => (0, 0, 0),
            ImageKind::D1Array => (0, 0, height),
            ImageKind::D2 => (height, 0, 0),
            ImageKind::D2Array => (height, 0, depth),
            ImageKind::D3 => (height, depth, 0),
        };
        let description = cl_image_desc {
            image_type: shape.kind.code(),
            image_width: width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: parent
                .filter(|(parent, _)| shape.kind == ImageKind::D2 && parent.shape.is_none())
                .map_or(0, |it| it.1 as usize),
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: parent.map_or(null_mut(), |(parent, _)| parent.object),
        };
        let format = cl_image_format {
            image_channel_order: shape.order,
            image_channel_data_type: shape.channel_type,
        };
        let mut image = self.object("clCreateImage", shape.bytes(), |code| {
            loader().clCreateImage(
                self.context.get(),
                flags(access),
                &format,
                &description,
                null_mut(),
                code,
            )
        })?;
        // Copies take their length from the format, so a bundle that misstates it would overrun our buffers.
        let pixel = cl3::memory::get_image_info(image.object, CL_IMAGE_ELEMENT_SIZE)
            .map_err(during("clGetImageInfo"))?;
        if pixel.to_size() as u64 != shape.pixel_size {
            return Err(Error {
                call: "clCreateImage",
                code: CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            });
        }
        image.shape = Some(shape.clone());
        Ok(image)
    }

    pub fn sampler(&self, normalized: bool, addressing: u32, filter: u32) -> Result<Sampler> {
        #[allow(deprecated, reason = "every driver has this call")]
        let made =
            opencl3::memory::Sampler::create(&self.context, normalized.into(), addressing, filter);
        made.map(Sampler).map_err(during("clCreateSampler"))
    }

    /// The application's own way if the device has it, or else any.
    pub fn address_api(&self, recorded: AddressApi) -> Option<Addressing> {
        let has = |capability| self.info.svm & capability != 0;
        let usm = |kind| {
            self.info
                .has("cl_intel_unified_shared_memory")
                .then_some(Addressing::Usm(kind))
        };
        let device = self
            .info
            .has("cl_ext_buffer_device_address")
            .then_some(Addressing::Device);
        let own = match recorded {
            AddressApi::Svm => None,
            AddressApi::SvmAtomics if has(CL_DEVICE_SVM_ATOMICS) => Some(Addressing::Svm(
                CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS,
            )),
            AddressApi::SvmFine | AddressApi::SvmAtomics => has(CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
                .then_some(Addressing::Svm(CL_MEM_SVM_FINE_GRAIN_BUFFER)),
            AddressApi::UsmHost | AddressApi::UsmDevice | AddressApi::UsmShared => usm(recorded),
            AddressApi::DeviceAddress => device,
        };
        own.or(has(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER).then_some(Addressing::Svm(0)))
            .or(usm(AddressApi::UsmDevice))
            .or(device)
    }

    pub fn addressed(&self, size: u64, addressing: Addressing) -> Result<Memory<'_>> {
        type HostAlloc =
            unsafe extern "C" fn(cl_context, *const u64, usize, u32, *mut i32) -> *mut c_void;
        type DeviceAlloc = unsafe extern "C" fn(
            cl_context,
            cl_device_id,
            *const u64,
            usize,
            u32,
            *mut i32,
        ) -> *mut c_void;
        let (context, length, mut code) = (
            self.context.get(),
            size as usize,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
        );
        let address = match addressing {
            Addressing::Svm(flags) => {
                loader().clSVMAlloc(context, CL_MEM_READ_WRITE | flags, length, 0)
            }
            // SAFETY: this is the function's type.
            Addressing::Usm(AddressApi::UsmHost) => unsafe {
                self.extension::<HostAlloc>(c"clHostMemAllocINTEL")
                    .map(|allocate| allocate(context, null(), length, 0, &mut code))
            },
            Addressing::Usm(kind) => {
                let name = if kind == AddressApi::UsmShared {
                    c"clSharedMemAllocINTEL"
                } else {
                    c"clDeviceMemAllocINTEL"
                };
                // SAFETY: both functions have this type.
                unsafe {
                    self.extension::<DeviceAlloc>(name).map(|allocate| {
                        allocate(context, self.device.id(), null(), length, 0, &mut code)
                    })
                }
            }
            Addressing::Device => {
                let mut buffer = self.object("clCreateBufferWithProperties", size, |code| {
                    let properties = [MEM_DEVICE_PRIVATE_ADDRESS, CL_TRUE.into(), 0];
                    loader().clCreateBufferWithProperties(
                        context,
                        properties.as_ptr(),
                        CL_MEM_READ_WRITE,
                        length,
                        null_mut(),
                        code,
                    )
                })?;
                let mut address = 0u64;
                let asked = loader().clGetMemObjectInfo(
                    buffer.object,
                    MEM_DEVICE_ADDRESS,
                    8,
                    (&raw mut address).cast(),
                    null_mut(),
                );
                check("clGetMemObjectInfo", asked)?;
                buffer.addressing = Some((addressing, address));
                return Ok(buffer);
            }
        };
        let address = address.filter(|address| !address.is_null()).ok_or(Error {
            call: "allocating shared memory",
            code,
        })?;
        Ok(Memory {
            session: self,
            object: null_mut(),
            addressing: Some((addressing, address as u64)),
            shape: None,
            is_part: false,
            size,
        })
    }
}

impl<'a> Memory<'a> {
    pub(super) fn object(&self) -> cl_mem {
        self.object
    }

    pub(super) fn addressing(&self) -> Option<(Addressing, u64)> {
        self.addressing
    }

    pub fn is_object(&self) -> bool {
        !self.object.is_null()
    }

    pub fn address(&self) -> Option<u64> {
        self.addressing.map(|(_, address)| address)
    }

    /// A part of SVM or USM, which must outlive it.
    pub fn part(&self, offset: u64, size: u64) -> Option<Memory<'a>> {
        let (addressing, address) = self
            .addressing
            .filter(|_| !self.is_object() && offset + size <= self.size)?;
        Some(Memory {
            addressing: Some((addressing, address + offset)),
            shape: None,
            is_part: true,
            size,
            ..*self
        })
    }

    /// Objects that share this memory; the last is the buffer or image that was asked for.
    pub fn view(
        &self,
        offset: u64,
        image: Option<(&ImageShape, u64)>,
        size: u64,
        access: Access,
    ) -> Result<Vec<Memory<'a>>> {
        let (session, mut chain) = (self.session, Vec::<Memory>::new());
        if let (false, Some(address)) = (self.is_object(), self.address()) {
            chain.push(session.object("clCreateBuffer", self.size, |code| {
                loader().clCreateBuffer(
                    session.context.get(),
                    CL_MEM_USE_HOST_PTR,
                    self.size as usize,
                    address as _,
                    code,
                )
            })?);
        }
        if self.shape.is_none() && (offset > 0 || image.is_none() && size < self.size) {
            let size = if image.is_some() {
                self.size - offset
            } else {
                size
            };
            let (parent, region) = (
                chain.last().unwrap_or(self).object,
                cl_buffer_region {
                    origin: offset as usize,
                    size: size as usize,
                },
            );
            chain.push(session.object("clCreateSubBuffer", size, |code| {
                loader().clCreateSubBuffer(
                    parent,
                    0,
                    CL_BUFFER_CREATE_TYPE_REGION,
                    (&raw const region).cast(),
                    code,
                )
            })?);
        }
        if let Some((shape, row_pitch)) = image {
            chain.push(session.image(
                shape,
                access,
                Some((chain.last().unwrap_or(self), row_pitch)),
            )?);
        }
        Ok(chain)
    }

    /// For an image, `bytes` are whole rows.
    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the bytes are only read, and outlive the call.
        unsafe { self.copy(offset, bytes.as_ptr().cast_mut(), bytes.len(), true) }
    }

    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the bytes are ours to write, and outlive the call.
        unsafe { self.copy(offset, bytes.as_mut_ptr(), bytes.len(), false) }
    }

    /// # Safety
    /// `host` is valid for `length` bytes until this returns.
    unsafe fn copy(
        &self,
        offset: u64,
        host: *mut u8,
        length: usize,
        to_device: bool,
    ) -> Result<()> {
        type Memcpy = unsafe extern "C" fn(
            cl_command_queue,
            u32,
            *mut c_void,
            *const c_void,
            usize,
            u32,
            *const cl_event,
            *mut cl_event,
        ) -> i32;
        let (range, queue, cl) = (
            offset..offset + length as u64,
            self.session.queue.get(),
            loader(),
        );
        assert!(range.end <= self.size);
        if length == 0 {
            return Ok(());
        }
        if let Some(shape) = &self.shape {
            assert_eq!(shape.whole_rows(range.clone()), range);
            return shape.boxes(range).iter().try_for_each(|rows| {
                let (origin, region, host) = (
                    rows.origin.as_ptr(),
                    rows.region.as_ptr(),
                    host.wrapping_add((rows.bytes.start - offset) as usize),
                );
                match to_device {
                    true => check(
                        "clEnqueueWriteImage",
                        cl.clEnqueueWriteImage(
                            queue,
                            self.object,
                            CL_TRUE,
                            origin,
                            region,
                            0,
                            0,
                            host.cast(),
                            0,
                            null(),
                            null_mut(),
                        ),
                    ),
                    false => check(
                        "clEnqueueReadImage",
                        cl.clEnqueueReadImage(
                            queue,
                            self.object,
                            CL_TRUE,
                            origin,
                            region,
                            0,
                            0,
                            host.cast(),
                            0,
                            null(),
                            null_mut(),
                        ),
                    ),
                }
            });
        }
        let (host, start, device) = (
            host.cast::<c_void>(),
            offset as usize,
            (self.address().unwrap_or(0) + offset) as *mut c_void,
        );
        let (to, from) = if to_device {
            (device, host)
        } else {
            (host, device)
        };
        match (self.addressing, to_device) {
            (Some((Addressing::Svm(_), _)), _) => check(
                "clEnqueueSVMMemcpy",
                cl.clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, length, 0, null(), null_mut()),
            ),
            // SAFETY: this is the function's type, and both ranges are valid.
            (Some((Addressing::Usm(_), _)), _) => check("clEnqueueMemcpyINTEL", unsafe {
                self.session
                    .extension::<Memcpy>(c"clEnqueueMemcpyINTEL")
                    .map(|copy| copy(queue, CL_TRUE, to, from, length, 0, null(), null_mut()))
            }),
            (_, true) => check(
                "clEnqueueWriteBuffer",
                cl.clEnqueueWriteBuffer(
                    queue,
                    self.object,
                    CL_TRUE,
                    start,
                    length,
                    host,
                    0,
                    null(),
                    null_mut(),
                ),
            ),
            (_, false) => check(
                "clEnqueueReadBuffer",
                cl.clEnqueueReadBuffer(
                    queue,
                    self.object,
                    CL_TRUE,
                    start,
                    length,
                    host,
                    0,
                    null(),
                    null_mut(),
                ),
            ),
        }
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        type Free = unsafe extern "C" fn(cl_context, u64) -> i32;
        let context = self.session.context.get();
        match self.addressing {
            _ if self.is_part => {}
            Some((Addressing::Svm(_), address)) => _ = loader().clSVMFree(context, address as _),
            Some((Addressing::Usm(_), address)) => {
                // SAFETY: this is the function's type, and the allocation is ours.
                _ = unsafe {
                    self.session
                        .extension::<Free>(c"clMemBlockingFreeINTEL")
                        .map(|free| free(context, address))
                }
            }
            Some((Addressing::Device, _)) | None => _ = loader().clReleaseMemObject(self.object),
        }
    }
}

//! The one table of OpenCL entry points.
//!
//! A row declares all that is known of a function. Nothing is inferred from its name.
//!
//! ```text
//! SLOT name(parameter: Kind, list: Kind[its_length], ...) -> Kind [Effect, ...] => command, hot;
//! ```
//!
//! - `SLOT` is the function's place in `cl_icd_dispatch`. An extension's function has none.
//! - The kinds are explained in `kind.rs`, and the effects in `effect.rs`.
//! - `=> command` is for a function that records a transfer in a command buffer. It names the
//!   function that enqueues the same transfer.
//! - `hot` is for a function that every launch calls. It has a short cut in `entry/fast_path.rs`.
//!
//! # To add an entry point
//!
//! Add its row. It is then wrapped, traced, and ordered among our reads as its kinds and effects
//! say, and a queue, memory object, sampler or kernel that it returns enters the registry. A row
//! with a slot is exported, and any row is given to an application that looks it up by name.
//! Another name for a row, or a function that can affect no launch, goes in `lookups.rs` instead.
//!
//! If the registry must learn more from it, as of a new allocation's size and kind, add a hook to
//! `objects/hooks`. If it `Transfers`, say which bytes in `objects/transfers.rs`. If capture must
//! do more, add a hook to `entry/hooks`. Test it with a case in `fixtures/apps/patterns.c`.

/// Calls the macro `$expand` with all the rows.
macro_rules! entry_points {
    ($expand:ident) => {
        $expand! {
            // The loader's dispatch table. The slots that are missing are Direct3D's.
            0 clGetPlatformIDs(num_entries: Uint, platforms: Ptr, num_platforms: CountOut)
                -> Status;
            1 clGetPlatformInfo(platform: Platform, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            2 clGetDeviceIDs(platform: Platform, device_type: DeviceType, num_entries: Uint,
                devices: Ptr, num_devices: CountOut) -> Status [Inert];
            3 clGetDeviceInfo(device: Device, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status [Inert];
            4 clCreateContext(properties: Properties, num_devices: Uint,
                devices: Devices[num_devices], pfn_notify: Callback, user_data: UserData,
                error: ErrorOut) -> Context;
            5 clCreateContextFromType(properties: Properties, device_type: DeviceType,
                pfn_notify: Callback, user_data: UserData, error: ErrorOut) -> Context;
            6 clRetainContext(context: Retained) -> Status;
            7 clReleaseContext(context: Released) -> Status;
            8 clGetContextInfo(context: Context, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            9 clCreateCommandQueue(context: Context, device: Device, properties: QueueFlags,
                error: ErrorOut) -> Queue;
            10 clRetainCommandQueue(queue: Retained) -> Status;
            11 clReleaseCommandQueue(queue: Released) -> Status;
            12 clGetCommandQueueInfo(queue: Queue, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            13 clSetCommandQueueProperty(queue: Queue, properties: QueueFlags, enable: Bool,
                old_properties: FlagsOut) -> Status;
            14 clCreateBuffer(context: Context, flags: MemFlags, size: ByteCount, host_ptr: HostPtr,
                error: ErrorOut) -> Mem;
            15 clCreateImage2D(context: Context, flags: MemFlags, image_format: ImageFormat,
                image_width: Size, image_height: Size, image_row_pitch: Size, host_ptr: HostPtr,
                error: ErrorOut) -> Mem;
            16 clCreateImage3D(context: Context, flags: MemFlags, image_format: ImageFormat,
                image_width: Size, image_height: Size, image_depth: Size, image_row_pitch: Size,
                image_slice_pitch: Size, host_ptr: HostPtr, error: ErrorOut) -> Mem;
            17 clRetainMemObject(memobj: Retained) -> Status;
            18 clReleaseMemObject(memobj: Released) -> Status;
            19 clGetSupportedImageFormats(context: Context, flags: MemFlags, image_type: Enum,
                num_entries: Uint, image_formats: Ptr, num_image_formats: CountOut) -> Status;
            20 clGetMemObjectInfo(memobj: Mem, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            21 clGetImageInfo(image: Image, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            22 clCreateSampler(context: Context, normalized_coords: Bool, addressing_mode: Enum,
                filter_mode: Enum, error: ErrorOut) -> Sampler;
            23 clRetainSampler(sampler: Retained) -> Status;
            24 clReleaseSampler(sampler: Released) -> Status;
            25 clGetSamplerInfo(sampler: Sampler, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            26 clCreateProgramWithSource(context: Context, count: Uint, strings: Parts[count],
                lengths: PartLengths[count], error: ErrorOut) -> Program;
            27 clCreateProgramWithBinary(context: Context, num_devices: Uint,
                device_list: Devices[num_devices], lengths: PartLengths[num_devices],
                binaries: Parts[num_devices], binary_status: StatusesOut[num_devices],
                error: ErrorOut) -> Program;
            28 clRetainProgram(program: Retained) -> Status;
            29 clReleaseProgram(program: Released) -> Status;
            30 clBuildProgram(program: Program, num_devices: Uint,
                device_list: Devices[num_devices], options: Text, pfn_notify: Callback,
                user_data: UserData) -> Status [Builds];
            31 clUnloadCompiler() -> Status;
            32 clGetProgramInfo(program: Program, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            33 clGetProgramBuildInfo(program: Program, device: Device, name: QueryName,
                size: QuerySize, value: QueryValue[size], size_ret: SizeOut) -> Status;
            34 clCreateKernel(program: Program, kernel_name: Text, error: ErrorOut) -> Kernel;
            35 clCreateKernelsInProgram(program: Program, num_kernels: Uint,
                kernels: KernelsOut[num_kernels], num_kernels_ret: CountOut) -> Status;
            36 clRetainKernel(kernel: Retained) -> Status;
            37 clReleaseKernel(kernel: Released) -> Status;
            38 clSetKernelArg(kernel: Kernel, arg_index: Uint, arg_size: Size,
                arg_value: Bytes[arg_size]) -> Status [Inert], hot;
            39 clGetKernelInfo(kernel: Kernel, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status [Inert];
            40 clGetKernelWorkGroupInfo(kernel: Kernel, device: Device, name: QueryName,
                size: QuerySize, value: QueryValue[size], size_ret: SizeOut) -> Status [Inert];
            41 clWaitForEvents(num_events: Uint, event_list: Events[num_events]) -> Status [Waits];
            42 clGetEventInfo(event: Event, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            43 clRetainEvent(event: Retained) -> Status;
            44 clReleaseEvent(event: Released) -> Status [Inert];
            45 clGetEventProfilingInfo(event: Event, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            46 clFlush(queue: Queue) -> Status [Inert];
            47 clFinish(queue: Queue) -> Status [Waits];
            48 clEnqueueReadBuffer(queue: Queue, buffer: Mem, blocking_read: Blocking, offset: Size,
                size: ByteCount, ptr: Ptr, num_events: WaitCount, wait_list: WaitList[num_events],
                event: EventOut) -> Status [Enqueues, Transfers];
            49 clEnqueueWriteBuffer(queue: Queue, buffer: Mem, blocking_write: Blocking,
                offset: Size, size: ByteCount, ptr: Ptr, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            50 clEnqueueCopyBuffer(queue: Queue, src_buffer: Mem, dst_buffer: Mem, src_offset: Size,
                dst_offset: Size, size: ByteCount, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            51 clEnqueueReadImage(queue: Queue, image: Image, blocking_read: Blocking,
                origin: Origin, region: Region, row_pitch: Size, slice_pitch: Size, ptr: Ptr,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Transfers];
            52 clEnqueueWriteImage(queue: Queue, image: Image, blocking_write: Blocking,
                origin: Origin, region: Region, input_row_pitch: Size, input_slice_pitch: Size,
                ptr: Ptr, num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Transfers];
            53 clEnqueueCopyImage(queue: Queue, src_image: Image, dst_image: Image,
                src_origin: Origin, dst_origin: Origin, region: Region, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            54 clEnqueueCopyImageToBuffer(queue: Queue, src_image: Image, dst_buffer: Mem,
                src_origin: Origin, region: Region, dst_offset: Size, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            55 clEnqueueCopyBufferToImage(queue: Queue, src_buffer: Mem, dst_image: Image,
                src_offset: Size, dst_origin: Origin, region: Region, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            56 clEnqueueMapBuffer(queue: Queue, buffer: Mem, blocking_map: Blocking,
                map_flags: MapFlags, offset: Size, size: ByteCount, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut, error: ErrorOut)
                -> Ptr [Enqueues, Transfers];
            57 clEnqueueMapImage(queue: Queue, image: Image, blocking_map: Blocking,
                map_flags: MapFlags, origin: Origin, region: Region, image_row_pitch: Ptr,
                image_slice_pitch: Ptr, num_events: WaitCount, wait_list: WaitList[num_events],
                event: EventOut, error: ErrorOut) -> Ptr [Enqueues, Transfers];
            58 clEnqueueUnmapMemObject(queue: Queue, memobj: Mem, mapped_ptr: Ptr,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues];
            59 clEnqueueNDRangeKernel(queue: Queue, kernel: Kernel, work_dim: WorkDim,
                global_work_offset: WorkSizes[work_dim], global_work_size: WorkSizes[work_dim],
                local_work_size: WorkSizes[work_dim], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Launches], hot;
            60 clEnqueueTask(queue: Queue, kernel: Kernel, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Launches];
            61 clEnqueueNativeKernel(queue: Queue, user_func: Callback, args: Ptr, cb_args: Size,
                num_mem_objects: Uint, mem_list: Mems[num_mem_objects], args_mem_loc: Ptr,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Overwrites];
            62 clEnqueueMarker(queue: Queue, event: EventOut) -> Status [Enqueues, Synchronizes];
            63 clEnqueueWaitForEvents(queue: Queue, num_events: WaitCount,
                event_list: WaitList[num_events]) -> Status [Enqueues, Synchronizes];
            64 clEnqueueBarrier(queue: Queue) -> Status [Enqueues, Synchronizes];
            65 clGetExtensionFunctionAddress(func_name: Text) -> Ptr;
            66 clCreateFromGLBuffer(context: Context, flags: MemFlags, bufobj: Uint,
                error: ErrorOut) -> Mem [Imports];
            67 clCreateFromGLTexture2D(context: Context, flags: MemFlags, target: Uint,
                miplevel: Int, texture: Uint, error: ErrorOut) -> Mem [Imports];
            68 clCreateFromGLTexture3D(context: Context, flags: MemFlags, target: Uint,
                miplevel: Int, texture: Uint, error: ErrorOut) -> Mem [Imports];
            69 clCreateFromGLRenderbuffer(context: Context, flags: MemFlags, renderbuffer: Uint,
                error: ErrorOut) -> Mem [Imports];
            70 clGetGLObjectInfo(memobj: Mem, gl_object_type: Ptr, gl_object_name: Ptr) -> Status;
            71 clGetGLTextureInfo(memobj: Mem, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            72 clEnqueueAcquireGLObjects(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Overwrites];
            73 clEnqueueReleaseGLObjects(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            74 clGetGLContextInfoKHR(properties: Properties, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            81 clSetEventCallback(event: Event, command_exec_callback_type: ExecutionStatus,
                pfn_notify: Callback, user_data: UserData) -> Status;
            82 clCreateSubBuffer(buffer: Mem, flags: MemFlags, buffer_create_type: Enum,
                buffer_create_info: BufferRegion, error: ErrorOut) -> Mem;
            83 clSetMemObjectDestructorCallback(memobj: Mem, pfn_notify: Callback,
                user_data: UserData) -> Status;
            84 clCreateUserEvent(context: Context, error: ErrorOut) -> Event;
            85 clSetUserEventStatus(event: Event, execution_status: ExecutionStatus) -> Status;
            86 clEnqueueReadBufferRect(queue: Queue, buffer: Mem, blocking_read: Blocking,
                buffer_origin: Origin, host_origin: Origin, region: Region, buffer_row_pitch: Size,
                buffer_slice_pitch: Size, host_row_pitch: Size, host_slice_pitch: Size, ptr: Ptr,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Transfers];
            87 clEnqueueWriteBufferRect(queue: Queue, buffer: Mem, blocking_write: Blocking,
                buffer_origin: Origin, host_origin: Origin, region: Region, buffer_row_pitch: Size,
                buffer_slice_pitch: Size, host_row_pitch: Size, host_slice_pitch: Size, ptr: Ptr,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Transfers];
            88 clEnqueueCopyBufferRect(queue: Queue, src_buffer: Mem, dst_buffer: Mem,
                src_origin: Origin, dst_origin: Origin, region: Region, src_row_pitch: Size,
                src_slice_pitch: Size, dst_row_pitch: Size, dst_slice_pitch: Size,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Transfers];
            89 clCreateSubDevicesEXT(in_device: Device, properties: Properties, num_entries: Uint,
                out_devices: DevicesOut[num_entries], num_devices: CountOut) -> Status;
            90 clRetainDeviceEXT(device: Retained) -> Status;
            91 clReleaseDeviceEXT(device: Released) -> Status;
            92 clCreateEventFromGLsyncKHR(context: Context, sync: Ptr, error: ErrorOut) -> Event;
            93 clCreateSubDevices(in_device: Device, properties: Properties, num_devices: Uint,
                out_devices: DevicesOut[num_devices], num_devices_ret: CountOut) -> Status;
            94 clRetainDevice(device: Retained) -> Status;
            95 clReleaseDevice(device: Released) -> Status;
            96 clCreateImage(context: Context, flags: MemFlags, image_format: ImageFormat,
                image_desc: ImageDesc, host_ptr: HostPtr, error: ErrorOut) -> Mem;
            97 clCreateProgramWithBuiltInKernels(context: Context, num_devices: Uint,
                device_list: Devices[num_devices], kernel_names: Text, error: ErrorOut) -> Program;
            98 clCompileProgram(program: Program, num_devices: Uint,
                device_list: Devices[num_devices], options: Text, num_input_headers: Uint,
                input_headers: Programs[num_input_headers],
                header_include_names: Texts[num_input_headers], pfn_notify: Callback,
                user_data: UserData) -> Status [Builds];
            99 clLinkProgram(context: Context, num_devices: Uint, device_list: Devices[num_devices],
                options: Text, num_input_programs: Uint,
                input_programs: Programs[num_input_programs], pfn_notify: Callback,
                user_data: UserData, error: ErrorOut) -> Program [Links];
            100 clUnloadPlatformCompiler(platform: Platform) -> Status;
            101 clGetKernelArgInfo(kernel: Kernel, arg_index: Uint, name: QueryName,
                size: QuerySize, value: QueryValue[size], size_ret: SizeOut) -> Status [Inert];
            102 clEnqueueFillBuffer(queue: Queue, buffer: Mem, pattern: Bytes[pattern_size],
                pattern_size: Size, offset: Size, size: ByteCount, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            103 clEnqueueFillImage(queue: Queue, image: Image, fill_color: FillColor,
                origin: Origin, region: Region, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            104 clEnqueueMigrateMemObjects(queue: Queue, num_mem_objects: Uint,
                mem_objects: Mems[num_mem_objects], flags: MigrationFlags, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            105 clEnqueueMarkerWithWaitList(queue: Queue, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Synchronizes];
            106 clEnqueueBarrierWithWaitList(queue: Queue, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Synchronizes];
            107 clGetExtensionFunctionAddressForPlatform(platform: Platform, func_name: Text)
                -> Ptr;
            108 clCreateFromGLTexture(context: Context, flags: MemFlags, target: Uint,
                miplevel: Int, texture: Uint, error: ErrorOut) -> Mem [Imports];
            119 clCreateFromEGLImageKHR(context: Context, egldisplay: Ptr, eglimage: Ptr,
                flags: MemFlags, properties: Properties, error: ErrorOut) -> Mem [Imports];
            120 clEnqueueAcquireEGLObjectsKHR(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Overwrites];
            121 clEnqueueReleaseEGLObjectsKHR(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            122 clCreateEventFromEGLSyncKHR(context: Context, sync: Ptr, display: Ptr,
                error: ErrorOut) -> Event;
            123 clCreateCommandQueueWithProperties(context: Context, device: Device,
                properties: Properties, error: ErrorOut) -> Queue;
            124 clCreatePipe(context: Context, flags: MemFlags, pipe_packet_size: Uint,
                pipe_max_packets: Uint, properties: Properties, error: ErrorOut) -> Mem;
            125 clGetPipeInfo(pipe: Mem, name: QueryName, size: QuerySize, value: QueryValue[size],
                size_ret: SizeOut) -> Status;
            126 clSVMAlloc(context: Context, flags: MemFlags, size: ByteCount, alignment: Uint)
                -> Ptr [AllocatesSvm];
            127 clSVMFree(context: Context, svm_pointer: Freed) -> Void;
            128 clEnqueueSVMFree(queue: Queue, num_svm_pointers: Uint,
                svm_pointers: FreedList[num_svm_pointers], pfn_free_func: Callback,
                user_data: UserData, num_events: WaitCount, wait_list: WaitList[num_events],
                event: EventOut) -> Status [Enqueues];
            129 clEnqueueSVMMemcpy(queue: Queue, blocking_copy: Blocking, dst_ptr: Ptr,
                src_ptr: Ptr, size: ByteCount, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            130 clEnqueueSVMMemFill(queue: Queue, svm_ptr: Ptr, pattern: Bytes[pattern_size],
                pattern_size: Size, size: ByteCount, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            131 clEnqueueSVMMap(queue: Queue, blocking_map: Blocking, flags: MapFlags, svm_ptr: Ptr,
                size: ByteCount, num_events: WaitCount, wait_list: WaitList[num_events],
                event: EventOut) -> Status [Enqueues, Transfers];
            132 clEnqueueSVMUnmap(queue: Queue, svm_ptr: Ptr, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            133 clCreateSamplerWithProperties(context: Context, sampler_properties: Properties,
                error: ErrorOut) -> Sampler;
            134 clSetKernelArgSVMPointer(kernel: Kernel, arg_index: Uint, arg_value: Ptr)
                -> Status [Inert], hot;
            135 clSetKernelExecInfo(kernel: Kernel, name: Enum, size: Size, value: Blob[size])
                -> Status;
            136 clGetKernelSubGroupInfoKHR(in_kernel: Kernel, in_device: Device, name: QueryName,
                input_value_size: Size, input_value: Ptr, size: QuerySize, value: QueryValue[size],
                size_ret: SizeOut) -> Status [Inert];
            137 clCloneKernel(source_kernel: Kernel, error: ErrorOut) -> Kernel;
            138 clCreateProgramWithIL(context: Context, il: Blob[length], length: Size,
                error: ErrorOut) -> Program;
            139 clEnqueueSVMMigrateMem(queue: Queue, num_svm_pointers: Uint,
                svm_pointers: Addresses[num_svm_pointers], sizes: Ptr, flags: MigrationFlags,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues];
            140 clGetDeviceAndHostTimer(device: Device, device_timestamp: Ptr, host_timestamp: Ptr)
                -> Status [Inert];
            141 clGetHostTimer(device: Device, host_timestamp: Ptr) -> Status;
            142 clGetKernelSubGroupInfo(kernel: Kernel, device: Device, name: QueryName,
                input_value_size: Size, input_value: Ptr, size: QuerySize, value: QueryValue[size],
                size_ret: SizeOut) -> Status [Inert];
            143 clSetDefaultDeviceCommandQueue(context: Context, device: Device, queue: Queue)
                -> Status;
            144 clSetProgramReleaseCallback(program: Program, pfn_notify: Callback,
                user_data: UserData) -> Status;
            145 clSetProgramSpecializationConstant(program: Program, spec_id: Uint, spec_size: Size,
                spec_value: Bytes[spec_size]) -> Status;
            146 clCreateBufferWithProperties(context: Context, properties: Properties,
                flags: MemFlags, size: ByteCount, host_ptr: HostPtr, error: ErrorOut) -> Mem;
            147 clCreateImageWithProperties(context: Context, properties: Properties,
                flags: MemFlags, image_format: ImageFormat, image_desc: ImageDesc,
                host_ptr: HostPtr, error: ErrorOut) -> Mem;
            148 clSetContextDestructorCallback(context: Context, pfn_notify: Callback,
                user_data: UserData) -> Status;
            149 clGetKernelSuggestedLocalWorkSize(queue: Queue, kernel: Kernel, work_dim: WorkDim,
                global_work_offset: Ptr, global_work_size: Ptr, suggested_local_work_size: Ptr)
                -> Status [Inert];

            // Extensions, whose functions the application looks up by name.
            clCreateCommandQueueWithPropertiesKHR(context: Context, device: Device,
                properties: Properties, error: ErrorOut) -> Queue;
            clCreateProgramWithILKHR(context: Context, il: Blob[length], length: Size,
                error: ErrorOut) -> Program;
            clCreateBufferWithPropertiesINTEL(context: Context, properties: Properties,
                flags: MemFlags, size: ByteCount, host_ptr: HostPtr, error: ErrorOut) -> Mem;
            clImportMemoryARM(context: Context, flags: MemFlags, properties: Properties,
                memory: Ptr, size: ByteCount, error: ErrorOut) -> Mem [Imports];
            clGetKernelSuggestedLocalWorkSizeKHR(queue: Queue, kernel: Kernel, work_dim: WorkDim,
                global_work_offset: WorkSizes[work_dim], global_work_size: WorkSizes[work_dim],
                suggested_local_work_size: Ptr) -> Status [Inert];
            clHostMemAllocINTEL(context: Context, properties: Properties, size: ByteCount,
                alignment: Uint, error: ErrorOut) -> Ptr [AllocatesUsm];
            clDeviceMemAllocINTEL(context: Context, device: Device, properties: Properties,
                size: ByteCount, alignment: Uint, error: ErrorOut) -> Ptr [AllocatesUsm];
            clSharedMemAllocINTEL(context: Context, device: Device, properties: Properties,
                size: ByteCount, alignment: Uint, error: ErrorOut) -> Ptr [AllocatesUsm];
            clMemFreeINTEL(context: Context, ptr: Freed) -> Status;
            clMemBlockingFreeINTEL(context: Context, ptr: Freed) -> Status;
            clGetMemAllocInfoINTEL(context: Context, ptr: Ptr, name: QueryName, size: QuerySize,
                value: QueryValue[size], size_ret: SizeOut) -> Status;
            clSetKernelArgMemPointerINTEL(kernel: Kernel, arg_index: Uint, arg_value: Ptr)
                -> Status [Inert], hot;
            clEnqueueMemFillINTEL(queue: Queue, dst_ptr: Ptr, pattern: Bytes[pattern_size],
                pattern_size: Size, size: ByteCount, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Transfers];
            clEnqueueMemsetINTEL(queue: Queue, dst_ptr: Ptr, value: Int, size: ByteCount,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Transfers];
            clEnqueueMemcpyINTEL(queue: Queue, blocking: Blocking, dst_ptr: Ptr, src_ptr: Ptr,
                size: ByteCount, num_events: WaitCount, wait_list: WaitList[num_events],
                event: EventOut) -> Status [Enqueues, Transfers];
            clEnqueueMemAdviseINTEL(queue: Queue, ptr: Ptr, size: ByteCount, advice: Uint,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues];
            clEnqueueMigrateMemINTEL(queue: Queue, ptr: Ptr, size: ByteCount, flags: MigrationFlags,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues];
            clSVMAllocWithPropertiesKHR(context: Context, properties: Properties,
                svm_type_index: Uint, size: ByteCount, error: ErrorOut) -> Ptr [AllocatesSvm];
            clSVMFreeWithPropertiesKHR(context: Context, properties: Properties, flags: Ulong,
                ptr: Freed) -> Status;
            clSetKernelArgDevicePointerEXT(kernel: Kernel, arg_index: Uint, arg_value: Ulong)
                -> Status [Inert], hot;
            clEnqueueAcquireExternalMemObjectsKHR(queue: Queue, num_mem_objects: Uint,
                mem_objects: Mems[num_mem_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Overwrites];
            clEnqueueReleaseExternalMemObjectsKHR(queue: Queue, num_mem_objects: Uint,
                mem_objects: Mems[num_mem_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            clEnqueueWaitSemaphoresKHR(queue: Queue, num_sema_objects: Uint,
                sema_objects: Addresses[num_sema_objects], sema_payload_list: Ptr,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues];
            clEnqueueSignalSemaphoresKHR(queue: Queue, num_sema_objects: Uint,
                sema_objects: Addresses[num_sema_objects], sema_payload_list: Ptr,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues];
            clCreateBufferNV(context: Context, flags: MemFlags, flags_nv: Ulong, size: ByteCount,
                host_ptr: HostPtr, error: ErrorOut) -> Mem;
            clEnqueueGenerateMipmapIMG(queue: Queue, src_image: Image, dst_image: Image,
                mipmap_filter_mode: Uint, array_region: Ptr, mip_region: Ptr,
                num_events: WaitCount, wait_list: WaitList[num_events], event: EventOut)
                -> Status [Enqueues, Overwrites];

            // Memory that is shared with a video or graphics API.
            clCreateFromVA_APIMediaSurfaceINTEL(context: Context, flags: MemFlags, surface: Ptr,
                plane: Uint, error: ErrorOut) -> Mem [Imports];
            clCreateFromDX9MediaSurfaceKHR(context: Context, flags: MemFlags, adapter_type: Uint,
                surface_info: Ptr, plane: Uint, error: ErrorOut) -> Mem [Imports];
            clCreateFromDX9MediaSurfaceINTEL(context: Context, flags: MemFlags, resource: Ptr,
                shared_handle: Ptr, plane: Uint, error: ErrorOut) -> Mem [Imports];
            clCreateFromD3D10BufferKHR(context: Context, flags: MemFlags, resource: Ptr,
                error: ErrorOut) -> Mem [Imports];
            clCreateFromD3D10Texture2DKHR(context: Context, flags: MemFlags, resource: Ptr,
                subresource: Uint, error: ErrorOut) -> Mem [Imports];
            clCreateFromD3D10Texture3DKHR(context: Context, flags: MemFlags, resource: Ptr,
                subresource: Uint, error: ErrorOut) -> Mem [Imports];
            clCreateFromD3D11BufferKHR(context: Context, flags: MemFlags, resource: Ptr,
                error: ErrorOut) -> Mem [Imports];
            clCreateFromD3D11Texture2DKHR(context: Context, flags: MemFlags, resource: Ptr,
                subresource: Uint, error: ErrorOut) -> Mem [Imports];
            clCreateFromD3D11Texture3DKHR(context: Context, flags: MemFlags, resource: Ptr,
                subresource: Uint, error: ErrorOut) -> Mem [Imports];
            clEnqueueAcquireVA_APIMediaSurfacesINTEL(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Overwrites];
            clEnqueueReleaseVA_APIMediaSurfacesINTEL(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            clEnqueueAcquireDX9MediaSurfacesKHR(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Overwrites];
            clEnqueueReleaseDX9MediaSurfacesKHR(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            clEnqueueAcquireDX9ObjectsINTEL(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Overwrites];
            clEnqueueReleaseDX9ObjectsINTEL(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            clEnqueueAcquireD3D10ObjectsKHR(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Overwrites];
            clEnqueueReleaseD3D10ObjectsKHR(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            clEnqueueAcquireD3D11ObjectsKHR(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Overwrites];
            clEnqueueReleaseD3D11ObjectsKHR(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            clEnqueueAcquireGrallocObjectsIMG(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues, Overwrites];
            clEnqueueReleaseGrallocObjectsIMG(queue: Queue, num_objects: Uint,
                mem_objects: Mems[num_objects], num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];

            // Command buffers.
            clCreateCommandBufferKHR(num_queues: Uint, queues: Queues[num_queues],
                properties: Properties, error: ErrorOut) -> CommandBuffer;
            clFinalizeCommandBufferKHR(command_buffer: CommandBuffer) -> Status;
            clRetainCommandBufferKHR(command_buffer: Retained) -> Status;
            clReleaseCommandBufferKHR(command_buffer: Released) -> Status;
            clGetCommandBufferInfoKHR(command_buffer: CommandBuffer, name: QueryName,
                size: QuerySize, value: QueryValue[size], size_ret: SizeOut) -> Status;
            clEnqueueCommandBufferKHR(num_queues: Uint, queues: Queues[num_queues],
                command_buffer: CommandBuffer, num_events: WaitCount,
                wait_list: WaitList[num_events], event: EventOut) -> Status [Enqueues];
            clRemapCommandBufferKHR(command_buffer: CommandBuffer, automatic: Bool,
                num_queues: Uint, queues: Queues[num_queues], num_handles: Uint, handles: Ptr,
                handles_ret: Ptr, error: ErrorOut) -> CommandBuffer;
            clCommandNDRangeKernelKHR(command_buffer: CommandBuffer, queue: Queue,
                properties: Properties, kernel: Kernel, work_dim: WorkDim,
                global_work_offset: WorkSizes[work_dim], global_work_size: WorkSizes[work_dim],
                local_work_size: WorkSizes[work_dim], num_sync_points: Uint, sync_points: Ptr,
                sync_point: Ptr, mutable_handle: Ptr) -> Status;

            // These changed their parameters between revisions of `cl_khr_command_buffer`, so
            // their arguments are passed on as whole words.
            clUpdateMutableCommandsKHR(command_buffer: CommandBuffer, num_configs: Word,
                config_types: Word, configs: Word) -> Status;
            clCommandBarrierWithWaitListKHR(command_buffer: CommandBuffer, queue: Word,
                properties: Word, num_sync_points: Word, sync_points: Word, sync_point: Word,
                mutable_handle: Word) -> Status;
            clCommandCopyBufferKHR(command_buffer: CommandBuffer, queue: Word, properties: Word,
                src_buffer: Word, dst_buffer: Word, src_offset: Word, dst_offset: Word, size: Word,
                num_sync_points: Word, sync_points: Word, sync_point: Word, mutable_handle: Word)
                -> Status => clEnqueueCopyBuffer;
            clCommandCopyBufferRectKHR(command_buffer: CommandBuffer, queue: Word, properties: Word,
                src_buffer: Word, dst_buffer: Word, src_origin: Word, dst_origin: Word,
                region: Word, src_row_pitch: Word, src_slice_pitch: Word, dst_row_pitch: Word,
                dst_slice_pitch: Word, num_sync_points: Word, sync_points: Word, sync_point: Word,
                mutable_handle: Word) -> Status => clEnqueueCopyBufferRect;
            clCommandCopyBufferToImageKHR(command_buffer: CommandBuffer, queue: Word,
                properties: Word, src_buffer: Word, dst_image: Word, src_offset: Word,
                dst_origin: Word, region: Word, num_sync_points: Word, sync_points: Word,
                sync_point: Word, mutable_handle: Word) -> Status => clEnqueueCopyBufferToImage;
            clCommandCopyImageKHR(command_buffer: CommandBuffer, queue: Word, properties: Word,
                src_image: Word, dst_image: Word, src_origin: Word, dst_origin: Word, region: Word,
                num_sync_points: Word, sync_points: Word, sync_point: Word, mutable_handle: Word)
                -> Status => clEnqueueCopyImage;
            clCommandCopyImageToBufferKHR(command_buffer: CommandBuffer, queue: Word,
                properties: Word, src_image: Word, dst_buffer: Word, src_origin: Word, region: Word,
                dst_offset: Word, num_sync_points: Word, sync_points: Word, sync_point: Word,
                mutable_handle: Word) -> Status => clEnqueueCopyImageToBuffer;
            clCommandFillBufferKHR(command_buffer: CommandBuffer, queue: Word, properties: Word,
                buffer: Word, pattern: Word, pattern_size: Word, offset: Word, size: Word,
                num_sync_points: Word, sync_points: Word, sync_point: Word, mutable_handle: Word)
                -> Status => clEnqueueFillBuffer;
            clCommandFillImageKHR(command_buffer: CommandBuffer, queue: Word, properties: Word,
                image: Word, fill_color: Word, origin: Word, region: Word, num_sync_points: Word,
                sync_points: Word, sync_point: Word, mutable_handle: Word)
                -> Status => clEnqueueFillImage;
            clCommandSVMMemcpyKHR(command_buffer: CommandBuffer, queue: Word, properties: Word,
                dst_ptr: Word, src_ptr: Word, size: Word, num_sync_points: Word, sync_points: Word,
                sync_point: Word, mutable_handle: Word) -> Status => clEnqueueSVMMemcpy;
            clCommandSVMMemFillKHR(command_buffer: CommandBuffer, queue: Word, properties: Word,
                svm_ptr: Word, pattern: Word, pattern_size: Word, size: Word, num_sync_points: Word,
                sync_points: Word, sync_point: Word, mutable_handle: Word)
                -> Status => clEnqueueSVMMemFill;
        }
    };
}

pub(crate) use entry_points;

//! The one table of OpenCL entry points. A row gives the wrapper, the exported symbol, the way to call the driver,
//! and the hook, if the call needs one. The numbers are slots of `cl_icd_dispatch`; the missing ones are Direct3D's.
//! A `hot` hook runs for every launch, and is compiled into its wrapper.

use super::hooks::{
    command_buffers, events, extensions, kernels, launches, memory, programs, queues,
};

super::entry::entry_points! {
    core {
        0 clGetPlatformIDs(num_entries: Uint, platforms: Ptr, num_platforms: Ptr) -> Status;
        1 clGetPlatformInfo(platform: Platform, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        2 clGetDeviceIDs(platform: Platform, device_type: DeviceType, num_entries: Uint, devices: Ptr, num_devices: Ptr)
            -> Status;
        3 clGetDeviceInfo(device: Device, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        4 clCreateContext(properties: Properties, num_devices: Uint, devices: Ptr, pfn_notify: Callback, user_data: Ptr,
            error: ErrorOut) -> Context;
        5 clCreateContextFromType(properties: Properties, device_type: DeviceType, pfn_notify: Callback, user_data: Ptr,
            error: ErrorOut) -> Context;
        6 clRetainContext(context: Context) -> Status;
        7 clReleaseContext(context: Context) -> Status => queues::context_in_question;
        8 clGetContextInfo(context: Context, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status
            => queues::context_in_question;
        9 clCreateCommandQueue(context: Context, device: Device, properties: QueueFlags, error: ErrorOut) -> Queue
            => queues::create;
        10 clRetainCommandQueue(queue: Queue) -> Status => queues::retain;
        11 clReleaseCommandQueue(queue: Queue) -> Status => queues::release;
        12 clGetCommandQueueInfo(queue: Queue, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        13 clSetCommandQueueProperty(queue: Queue, properties: QueueFlags, enable: Bool, old_properties: Ptr) -> Status;
        14 clCreateBuffer(context: Context, flags: MemFlags, size: Size, host_ptr: Ptr, error: ErrorOut) -> Mem
            => memory::create;
        15 clCreateImage2D(context: Context, flags: MemFlags, image_format: ImageFormat, image_width: Size,
            image_height: Size, image_row_pitch: Size, host_ptr: Ptr, error: ErrorOut) -> Mem => memory::create;
        16 clCreateImage3D(context: Context, flags: MemFlags, image_format: ImageFormat, image_width: Size,
            image_height: Size, image_depth: Size, image_row_pitch: Size, image_slice_pitch: Size, host_ptr: Ptr,
            error: ErrorOut) -> Mem => memory::create;
        17 clRetainMemObject(memobj: Mem) -> Status;
        18 clReleaseMemObject(memobj: Mem) -> Status;
        19 clGetSupportedImageFormats(context: Context, flags: MemFlags, image_type: Enum, num_entries: Uint,
            image_formats: Ptr, num_image_formats: Ptr) -> Status;
        20 clGetMemObjectInfo(memobj: Mem, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        21 clGetImageInfo(image: Mem, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        22 clCreateSampler(context: Context, normalized_coords: Bool, addressing_mode: Enum, filter_mode: Enum,
            error: ErrorOut) -> Sampler => memory::create_sampler;
        23 clRetainSampler(sampler: Sampler) -> Status => memory::retain_sampler;
        24 clReleaseSampler(sampler: Sampler) -> Status => memory::release_sampler;
        25 clGetSamplerInfo(sampler: Sampler, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        26 clCreateProgramWithSource(context: Context, count: Uint, strings: Ptr, lengths: Ptr, error: ErrorOut)
            -> Program => programs::from_source;
        27 clCreateProgramWithBinary(context: Context, num_devices: Uint, device_list: Ptr, lengths: Ptr, binaries: Ptr,
            binary_status: Ptr, error: ErrorOut) -> Program => programs::from_binary;
        28 clRetainProgram(program: Program) -> Status => programs::retain;
        29 clReleaseProgram(program: Program) -> Status => programs::release;
        30 clBuildProgram(program: Program, num_devices: Uint, device_list: Ptr, options: Text, pfn_notify: Callback,
            user_data: Ptr) -> Status => programs::build;
        31 clUnloadCompiler() -> Status;
        32 clGetProgramInfo(program: Program, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status
            => programs::info;
        33 clGetProgramBuildInfo(program: Program, device: Device, name: Enum, size: Size, value: Ptr, size_ret: Ptr)
            -> Status;
        34 clCreateKernel(program: Program, kernel_name: Text, error: ErrorOut) -> Kernel => kernels::create;
        35 clCreateKernelsInProgram(program: Program, num_kernels: Uint, kernels: Ptr, num_kernels_ret: Ptr) -> Status
            => kernels::create_all;
        36 clRetainKernel(kernel: Kernel) -> Status => kernels::retain;
        37 clReleaseKernel(kernel: Kernel) -> Status => kernels::release;
        38 clSetKernelArg(kernel: Kernel, arg_index: Uint, arg_size: Size, arg_value: Ptr) -> Status
            => kernels::set_arg, hot;
        39 clGetKernelInfo(kernel: Kernel, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        40 clGetKernelWorkGroupInfo(kernel: Kernel, device: Device, name: Enum, size: Size, value: Ptr, size_ret: Ptr)
            -> Status;
        41 clWaitForEvents(num_events: Uint, event_list: Ptr) -> Status => events::wait;
        42 clGetEventInfo(event: Event, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status => events::info;
        43 clRetainEvent(event: Event) -> Status => events::retain;
        44 clReleaseEvent(event: Event) -> Status => events::release;
        45 clGetEventProfilingInfo(event: Event, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        46 clFlush(queue: Queue) -> Status;
        47 clFinish(queue: Queue) -> Status => events::finish;
        48 clEnqueueReadBuffer(queue: Queue, buffer: Mem, blocking_read: Blocking, offset: Size, size: Size, ptr: Ptr,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        49 clEnqueueWriteBuffer(queue: Queue, buffer: Mem, blocking_write: Blocking, offset: Size, size: Size, ptr: Ptr,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        50 clEnqueueCopyBuffer(queue: Queue, src_buffer: Mem, dst_buffer: Mem, src_offset: Size, dst_offset: Size,
            size: Size, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        51 clEnqueueReadImage(queue: Queue, image: Mem, blocking_read: Blocking, origin: Triple, region: Triple,
            row_pitch: Size, slice_pitch: Size, ptr: Ptr, num_events: WaitCount, wait_list: WaitList, event: EventOut)
            -> Status;
        52 clEnqueueWriteImage(queue: Queue, image: Mem, blocking_write: Blocking, origin: Triple, region: Triple,
            input_row_pitch: Size, input_slice_pitch: Size, ptr: Ptr, num_events: WaitCount, wait_list: WaitList,
            event: EventOut) -> Status;
        53 clEnqueueCopyImage(queue: Queue, src_image: Mem, dst_image: Mem, src_origin: Triple, dst_origin: Triple,
            region: Triple, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        54 clEnqueueCopyImageToBuffer(queue: Queue, src_image: Mem, dst_buffer: Mem, src_origin: Triple, region: Triple,
            dst_offset: Size, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        55 clEnqueueCopyBufferToImage(queue: Queue, src_buffer: Mem, dst_image: Mem, src_offset: Size,
            dst_origin: Triple, region: Triple, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        56 clEnqueueMapBuffer(queue: Queue, buffer: Mem, blocking_map: Blocking, map_flags: MapFlags, offset: Size,
            size: Size, num_events: WaitCount, wait_list: WaitList, event: EventOut, error: ErrorOut) -> Ptr
            => memory::map;
        57 clEnqueueMapImage(queue: Queue, image: Mem, blocking_map: Blocking, map_flags: MapFlags, origin: Triple,
            region: Triple, image_row_pitch: Ptr, image_slice_pitch: Ptr, num_events: WaitCount, wait_list: WaitList,
            event: EventOut, error: ErrorOut) -> Ptr => memory::map;
        58 clEnqueueUnmapMemObject(queue: Queue, memobj: Mem, mapped_ptr: Ptr, num_events: WaitCount,
            wait_list: WaitList, event: EventOut) -> Status;
        59 clEnqueueNDRangeKernel(queue: Queue, kernel: Kernel, work_dim: Uint, global_work_offset: WorkSizes,
            global_work_size: WorkSizes, local_work_size: WorkSizes, num_events: WaitCount, wait_list: WaitList,
            event: EventOut) -> Status => launches::nd_range, hot;
        60 clEnqueueTask(queue: Queue, kernel: Kernel, num_events: WaitCount, wait_list: WaitList, event: EventOut)
            -> Status => launches::task;
        61 clEnqueueNativeKernel(queue: Queue, user_func: Callback, args: Ptr, cb_args: Size, num_mem_objects: Uint,
            mem_list: Ptr, args_mem_loc: Ptr, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        62 clEnqueueMarker(queue: Queue, event: EventOut) -> Status;
        63 clEnqueueWaitForEvents(queue: Queue, num_events: Uint, event_list: Ptr) -> Status;
        64 clEnqueueBarrier(queue: Queue) -> Status;
        65 clGetExtensionFunctionAddress(func_name: Text) -> Ptr => extensions::lookup;
        66 clCreateFromGLBuffer(context: Context, flags: MemFlags, bufobj: Uint, error: ErrorOut) -> Mem
            => memory::create;
        67 clCreateFromGLTexture2D(context: Context, flags: MemFlags, target: Uint, miplevel: Int, texture: Uint,
            error: ErrorOut) -> Mem => memory::create;
        68 clCreateFromGLTexture3D(context: Context, flags: MemFlags, target: Uint, miplevel: Int, texture: Uint,
            error: ErrorOut) -> Mem => memory::create;
        69 clCreateFromGLRenderbuffer(context: Context, flags: MemFlags, renderbuffer: Uint, error: ErrorOut) -> Mem
            => memory::create;
        70 clGetGLObjectInfo(memobj: Mem, gl_object_type: Ptr, gl_object_name: Ptr) -> Status;
        71 clGetGLTextureInfo(memobj: Mem, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        72 clEnqueueAcquireGLObjects(queue: Queue, num_objects: Uint, mem_objects: Ptr, num_events: WaitCount,
            wait_list: WaitList, event: EventOut) -> Status;
        73 clEnqueueReleaseGLObjects(queue: Queue, num_objects: Uint, mem_objects: Ptr, num_events: WaitCount,
            wait_list: WaitList, event: EventOut) -> Status;
        74 clGetGLContextInfoKHR(properties: Properties, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        81 clSetEventCallback(event: Event, command_exec_callback_type: Int, pfn_notify: Callback, user_data: Ptr)
            -> Status => events::set_callback;
        82 clCreateSubBuffer(buffer: Mem, flags: MemFlags, buffer_create_type: Enum, buffer_create_info: Ptr,
            error: ErrorOut) -> Mem => memory::create;
        83 clSetMemObjectDestructorCallback(memobj: Mem, pfn_notify: Callback, user_data: Ptr) -> Status
            => events::set_destructor;
        84 clCreateUserEvent(context: Context, error: ErrorOut) -> Event => events::create_user;
        85 clSetUserEventStatus(event: Event, execution_status: Int) -> Status => events::set_user;
        86 clEnqueueReadBufferRect(queue: Queue, buffer: Mem, blocking_read: Blocking, buffer_origin: Triple,
            host_origin: Triple, region: Triple, buffer_row_pitch: Size, buffer_slice_pitch: Size, host_row_pitch: Size,
            host_slice_pitch: Size, ptr: Ptr, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        87 clEnqueueWriteBufferRect(queue: Queue, buffer: Mem, blocking_write: Blocking, buffer_origin: Triple,
            host_origin: Triple, region: Triple, buffer_row_pitch: Size, buffer_slice_pitch: Size, host_row_pitch: Size,
            host_slice_pitch: Size, ptr: Ptr, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        88 clEnqueueCopyBufferRect(queue: Queue, src_buffer: Mem, dst_buffer: Mem, src_origin: Triple,
            dst_origin: Triple, region: Triple, src_row_pitch: Size, src_slice_pitch: Size, dst_row_pitch: Size,
            dst_slice_pitch: Size, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        89 clCreateSubDevicesEXT(in_device: Device, properties: Properties, num_entries: Uint, out_devices: Ptr,
            num_devices: Ptr) -> Status;
        90 clRetainDeviceEXT(device: Device) -> Status;
        91 clReleaseDeviceEXT(device: Device) -> Status;
        92 clCreateEventFromGLsyncKHR(context: Context, sync: Ptr, error: ErrorOut) -> Event;
        93 clCreateSubDevices(in_device: Device, properties: Properties, num_devices: Uint, out_devices: Ptr,
            num_devices_ret: Ptr) -> Status;
        94 clRetainDevice(device: Device) -> Status;
        95 clReleaseDevice(device: Device) -> Status;
        96 clCreateImage(context: Context, flags: MemFlags, image_format: ImageFormat, image_desc: ImageDesc,
            host_ptr: Ptr, error: ErrorOut) -> Mem => memory::create;
        97 clCreateProgramWithBuiltInKernels(context: Context, num_devices: Uint, device_list: Ptr, kernel_names: Text,
            error: ErrorOut) -> Program => programs::built_in;
        98 clCompileProgram(program: Program, num_devices: Uint, device_list: Ptr, options: Text,
            num_input_headers: Uint, input_headers: Ptr, header_include_names: Ptr, pfn_notify: Callback,
            user_data: Ptr) -> Status => programs::compile;
        99 clLinkProgram(context: Context, num_devices: Uint, device_list: Ptr, options: Text, num_input_programs: Uint,
            input_programs: Ptr, pfn_notify: Callback, user_data: Ptr, error: ErrorOut) -> Program => programs::link;
        100 clUnloadPlatformCompiler(platform: Platform) -> Status;
        101 clGetKernelArgInfo(kernel: Kernel, arg_index: Uint, name: Enum, size: Size, value: Ptr, size_ret: Ptr)
            -> Status;
        102 clEnqueueFillBuffer(queue: Queue, buffer: Mem, pattern: Ptr, pattern_size: Size, offset: Size, size: Size,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        103 clEnqueueFillImage(queue: Queue, image: Mem, fill_color: Ptr, origin: Triple, region: Triple,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        104 clEnqueueMigrateMemObjects(queue: Queue, num_mem_objects: Uint, mem_objects: Ptr, flags: MigrationFlags,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        105 clEnqueueMarkerWithWaitList(queue: Queue, num_events: WaitCount, wait_list: WaitList, event: EventOut)
            -> Status;
        106 clEnqueueBarrierWithWaitList(queue: Queue, num_events: WaitCount, wait_list: WaitList, event: EventOut)
            -> Status;
        107 clGetExtensionFunctionAddressForPlatform(platform: Platform, func_name: Text) -> Ptr => extensions::lookup;
        108 clCreateFromGLTexture(context: Context, flags: MemFlags, target: Uint, miplevel: Int, texture: Uint,
            error: ErrorOut) -> Mem => memory::create;
        119 clCreateFromEGLImageKHR(context: Context, egldisplay: Ptr, eglimage: Ptr, flags: MemFlags,
            properties: Properties, error: ErrorOut) -> Mem => memory::create;
        120 clEnqueueAcquireEGLObjectsKHR(queue: Queue, num_objects: Uint, mem_objects: Ptr, num_events: WaitCount,
            wait_list: WaitList, event: EventOut) -> Status;
        121 clEnqueueReleaseEGLObjectsKHR(queue: Queue, num_objects: Uint, mem_objects: Ptr, num_events: WaitCount,
            wait_list: WaitList, event: EventOut) -> Status;
        122 clCreateEventFromEGLSyncKHR(context: Context, sync: Ptr, display: Ptr, error: ErrorOut) -> Event;
        123 clCreateCommandQueueWithProperties(context: Context, device: Device, properties: Properties,
            error: ErrorOut) -> Queue => queues::create;
        124 clCreatePipe(context: Context, flags: MemFlags, pipe_packet_size: Uint, pipe_max_packets: Uint,
            properties: Properties, error: ErrorOut) -> Mem => memory::create;
        125 clGetPipeInfo(pipe: Mem, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        126 clSVMAlloc(context: Context, flags: MemFlags, size: Size, alignment: Uint) -> Ptr => memory::svm_alloc;
        127 clSVMFree(context: Context, svm_pointer: Ptr) -> Void => memory::free;
        128 clEnqueueSVMFree(queue: Queue, num_svm_pointers: Uint, svm_pointers: Ptr, pfn_free_func: Callback,
            user_data: Ptr, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status
            => memory::enqueue_free;
        129 clEnqueueSVMMemcpy(queue: Queue, blocking_copy: Blocking, dst_ptr: Ptr, src_ptr: Ptr, size: Size,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        130 clEnqueueSVMMemFill(queue: Queue, svm_ptr: Ptr, pattern: Ptr, pattern_size: Size, size: Size,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        131 clEnqueueSVMMap(queue: Queue, blocking_map: Blocking, flags: MapFlags, svm_ptr: Ptr, size: Size,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        132 clEnqueueSVMUnmap(queue: Queue, svm_ptr: Ptr, num_events: WaitCount, wait_list: WaitList, event: EventOut)
            -> Status;
        133 clCreateSamplerWithProperties(context: Context, sampler_properties: Ptr, error: ErrorOut) -> Sampler
            => memory::create_sampler;
        134 clSetKernelArgSVMPointer(kernel: Kernel, arg_index: Uint, arg_value: Ptr) -> Status => kernels::set_pointer, hot;
        135 clSetKernelExecInfo(kernel: Kernel, name: Enum, size: Size, value: Ptr) -> Status => kernels::set_exec_info;
        136 clGetKernelSubGroupInfoKHR(in_kernel: Kernel, in_device: Device, name: Enum, input_value_size: Size,
            input_value: Ptr, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        137 clCloneKernel(source_kernel: Kernel, error: ErrorOut) -> Kernel => kernels::clone;
        138 clCreateProgramWithIL(context: Context, il: Ptr, length: Size, error: ErrorOut) -> Program
            => programs::from_il;
        139 clEnqueueSVMMigrateMem(queue: Queue, num_svm_pointers: Uint, svm_pointers: Ptr, sizes: Ptr,
            flags: MigrationFlags, num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        140 clGetDeviceAndHostTimer(device: Device, device_timestamp: Ptr, host_timestamp: Ptr) -> Status;
        141 clGetHostTimer(device: Device, host_timestamp: Ptr) -> Status;
        142 clGetKernelSubGroupInfo(kernel: Kernel, device: Device, name: Enum, input_value_size: Size,
            input_value: Ptr, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        143 clSetDefaultDeviceCommandQueue(context: Context, device: Device, queue: Queue) -> Status;
        144 clSetProgramReleaseCallback(program: Program, pfn_notify: Callback, user_data: Ptr) -> Status;
        145 clSetProgramSpecializationConstant(program: Program, spec_id: Uint, spec_size: Size, spec_value: Ptr)
            -> Status => programs::specialize;
        146 clCreateBufferWithProperties(context: Context, properties: Properties, flags: MemFlags, size: Size,
            host_ptr: Ptr, error: ErrorOut) -> Mem => memory::create_with_properties;
        147 clCreateImageWithProperties(context: Context, properties: Properties, flags: MemFlags,
            image_format: ImageFormat, image_desc: ImageDesc, host_ptr: Ptr, error: ErrorOut) -> Mem => memory::create;
        148 clSetContextDestructorCallback(context: Context, pfn_notify: Callback, user_data: Ptr) -> Status
            => events::set_destructor;
        149 clGetKernelSuggestedLocalWorkSize(queue: Queue, kernel: Kernel, work_dim: Uint, global_work_offset: Ptr,
            global_work_size: Ptr, suggested_local_work_size: Ptr) -> Status;
    }
    extensions {
        clCreateCommandQueueWithPropertiesKHR(context: Context, device: Device, properties: Properties, error: ErrorOut)
            -> Queue => queues::create;
        clCreateProgramWithILKHR(context: Context, il: Ptr, length: Size, error: ErrorOut) -> Program
            => programs::from_il;
        clCreateBufferWithPropertiesINTEL(context: Context, properties: Properties, flags: MemFlags, size: Size,
            host_ptr: Ptr, error: ErrorOut) -> Mem => memory::create_with_properties;
        clImportMemoryARM(context: Context, flags: MemFlags, properties: Properties, memory: Ptr, size: Size,
            error: ErrorOut) -> Mem => memory::create;
        clGetKernelSuggestedLocalWorkSizeKHR(queue: Queue, kernel: Kernel, work_dim: Uint,
            global_work_offset: WorkSizes, global_work_size: WorkSizes, suggested_local_work_size: Ptr) -> Status;
        clHostMemAllocINTEL(context: Context, properties: Properties, size: Size, alignment: Uint, error: ErrorOut)
            -> Ptr => memory::usm_host_alloc;
        clDeviceMemAllocINTEL(context: Context, device: Device, properties: Properties, size: Size, alignment: Uint,
            error: ErrorOut) -> Ptr => memory::usm_device_alloc;
        clSharedMemAllocINTEL(context: Context, device: Device, properties: Properties, size: Size, alignment: Uint,
            error: ErrorOut) -> Ptr => memory::usm_shared_alloc;
        clMemFreeINTEL(context: Context, ptr: Ptr) -> Status => memory::free;
        clMemBlockingFreeINTEL(context: Context, ptr: Ptr) -> Status => memory::free;
        clGetMemAllocInfoINTEL(context: Context, ptr: Ptr, name: Enum, size: Size, value: Ptr, size_ret: Ptr) -> Status;
        clSetKernelArgMemPointerINTEL(kernel: Kernel, arg_index: Uint, arg_value: Ptr) -> Status
            => kernels::set_pointer, hot;
        clEnqueueMemFillINTEL(queue: Queue, dst_ptr: Ptr, pattern: Ptr, pattern_size: Size, size: Size,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        clEnqueueMemsetINTEL(queue: Queue, dst_ptr: Ptr, value: Int, size: Size, num_events: WaitCount,
            wait_list: WaitList, event: EventOut) -> Status;
        clEnqueueMemcpyINTEL(queue: Queue, blocking: Blocking, dst_ptr: Ptr, src_ptr: Ptr, size: Size,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        clEnqueueMemAdviseINTEL(queue: Queue, ptr: Ptr, size: Size, advice: Uint, num_events: WaitCount,
            wait_list: WaitList, event: EventOut) -> Status;
        clEnqueueMigrateMemINTEL(queue: Queue, ptr: Ptr, size: Size, flags: MigrationFlags, num_events: WaitCount,
            wait_list: WaitList, event: EventOut) -> Status;
        clSVMAllocWithPropertiesKHR(context: Context, properties: Properties, svm_type_index: Uint, size: Size,
            error: ErrorOut) -> Ptr => memory::unified_svm_alloc;
        clSVMFreeWithPropertiesKHR(context: Context, properties: Properties, flags: Ulong, ptr: Ptr) -> Status
            => memory::free;
        clSetKernelArgDevicePointerEXT(kernel: Kernel, arg_index: Uint, arg_value: Ulong) -> Status
            => kernels::set_pointer, hot;
        clEnqueueAcquireExternalMemObjectsKHR(queue: Queue, num_mem_objects: Uint, mem_objects: Ptr,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        clEnqueueReleaseExternalMemObjectsKHR(queue: Queue, num_mem_objects: Uint, mem_objects: Ptr,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        clEnqueueWaitSemaphoresKHR(queue: Queue, num_sema_objects: Uint, sema_objects: Ptr, sema_payload_list: Ptr,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        clEnqueueSignalSemaphoresKHR(queue: Queue, num_sema_objects: Uint, sema_objects: Ptr, sema_payload_list: Ptr,
            num_events: WaitCount, wait_list: WaitList, event: EventOut) -> Status;
        clCreateCommandBufferKHR(num_queues: Uint, queues: Ptr, properties: Properties, error: ErrorOut)
            -> CommandBuffer => command_buffers::create;
        clFinalizeCommandBufferKHR(command_buffer: CommandBuffer) -> Status;
        clRetainCommandBufferKHR(command_buffer: CommandBuffer) -> Status => command_buffers::retain;
        clReleaseCommandBufferKHR(command_buffer: CommandBuffer) -> Status => command_buffers::release;
        clGetCommandBufferInfoKHR(command_buffer: CommandBuffer, name: Enum, size: Size, value: Ptr, size_ret: Ptr)
            -> Status;
        clEnqueueCommandBufferKHR(num_queues: Uint, queues: Ptr, command_buffer: CommandBuffer, num_events: WaitCount,
            wait_list: WaitList, event: EventOut) -> Status => command_buffers::enqueue;
        clRemapCommandBufferKHR(command_buffer: CommandBuffer, automatic: Bool, num_queues: Uint, queues: Ptr,
            num_handles: Uint, handles: Ptr, handles_ret: Ptr, error: ErrorOut) -> CommandBuffer
            => command_buffers::remap;
        clCommandNDRangeKernelKHR(command_buffer: CommandBuffer, queue: Queue, properties: Properties, kernel: Kernel,
            work_dim: Uint, global_work_offset: WorkSizes, global_work_size: WorkSizes, local_work_size: WorkSizes,
            num_sync_points: Uint, sync_points: Ptr, sync_point: Ptr, mutable_handle: Ptr) -> Status
            => command_buffers::kernel;
        // These changed their parameters between revisions of the extension, so they are passed on as whole words.
        clUpdateMutableCommandsKHR(command_buffer: CommandBuffer, num_configs: Word, config_types: Word, configs: Word)
            -> Status => command_buffers::update;
        clCommandBarrierWithWaitListKHR(command_buffer: CommandBuffer, queue: Word, properties: Word,
            num_sync_points: Word, sync_points: Word, sync_point: Word, mutable_handle: Word) -> Status;
        clCommandCopyBufferKHR(command_buffer: CommandBuffer, queue: Word, properties: Word, src_buffer: Word,
            dst_buffer: Word, src_offset: Word, dst_offset: Word, size: Word, num_sync_points: Word, sync_points: Word,
            sync_point: Word, mutable_handle: Word) -> Status => command_buffers::transfer;
        clCommandCopyBufferRectKHR(command_buffer: CommandBuffer, queue: Word, properties: Word, src_buffer: Word,
            dst_buffer: Word, src_origin: Word, dst_origin: Word, region: Word, src_row_pitch: Word,
            src_slice_pitch: Word, dst_row_pitch: Word, dst_slice_pitch: Word, num_sync_points: Word, sync_points: Word,
            sync_point: Word, mutable_handle: Word) -> Status => command_buffers::transfer;
        clCommandCopyBufferToImageKHR(command_buffer: CommandBuffer, queue: Word, properties: Word, src_buffer: Word,
            dst_image: Word, src_offset: Word, dst_origin: Word, region: Word, num_sync_points: Word, sync_points: Word,
            sync_point: Word, mutable_handle: Word) -> Status => command_buffers::transfer;
        clCommandCopyImageKHR(command_buffer: CommandBuffer, queue: Word, properties: Word, src_image: Word,
            dst_image: Word, src_origin: Word, dst_origin: Word, region: Word, num_sync_points: Word, sync_points: Word,
            sync_point: Word, mutable_handle: Word) -> Status => command_buffers::transfer;
        clCommandCopyImageToBufferKHR(command_buffer: CommandBuffer, queue: Word, properties: Word, src_image: Word,
            dst_buffer: Word, src_origin: Word, region: Word, dst_offset: Word, num_sync_points: Word,
            sync_points: Word, sync_point: Word, mutable_handle: Word) -> Status => command_buffers::transfer;
        clCommandFillBufferKHR(command_buffer: CommandBuffer, queue: Word, properties: Word, buffer: Word,
            pattern: Word, pattern_size: Word, offset: Word, size: Word, num_sync_points: Word, sync_points: Word,
            sync_point: Word, mutable_handle: Word) -> Status => command_buffers::transfer;
        clCommandFillImageKHR(command_buffer: CommandBuffer, queue: Word, properties: Word, image: Word,
            fill_color: Word, origin: Word, region: Word, num_sync_points: Word, sync_points: Word, sync_point: Word,
            mutable_handle: Word) -> Status => command_buffers::transfer;
        clCommandSVMMemcpyKHR(command_buffer: CommandBuffer, queue: Word, properties: Word, dst_ptr: Word,
            src_ptr: Word, size: Word, num_sync_points: Word, sync_points: Word, sync_point: Word, mutable_handle: Word)
            -> Status => command_buffers::transfer;
        clCommandSVMMemFillKHR(command_buffer: CommandBuffer, queue: Word, properties: Word, svm_ptr: Word,
            pattern: Word, pattern_size: Word, size: Word, num_sync_points: Word, sync_points: Word, sync_point: Word,
            mutable_handle: Word) -> Status => command_buffers::transfer;
    }
}

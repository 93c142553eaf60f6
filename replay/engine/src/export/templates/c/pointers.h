/* Memory that kernels reach by address. It lies elsewhere on each run, so every word that pointed into it is moved
 * before the launch, and moved back before comparing.
 *
 * `targets` is always a list of all the launch's memory that had an address, and ends with NULL. */

/* Older headers lack these extensions. */
typedef void *(*HostAlloc)(cl_context, const cl_ulong *, size_t, cl_uint, cl_int *);
typedef void *(*DeviceAlloc)(cl_context, cl_device_id, const cl_ulong *, size_t, cl_uint, cl_int *);
typedef cl_int (*UsmCopy)(cl_command_queue, cl_bool, void *, const void *, size_t, cl_uint, const cl_event *, cl_event *);
typedef cl_int (*UsmFree)(cl_context, void *);
typedef cl_int (*SetPointer)(cl_kernel, cl_uint, cl_ulong);
enum { EXEC_INDIRECT_HOST = 0x4200, EXEC_INDIRECT_DEVICE, EXEC_INDIRECT_SHARED };
enum { MEM_WITH_ADDRESS = 0x5000, MEM_ADDRESS, EXEC_DEVICE_PTRS };

/* Pointers in memory are aligned. A by-value argument may be a packed struct. */
enum { POINTER_SIZE = 8, STEP_IN_MEMORY = POINTER_SIZE, STEP_IN_VALUE = 1 };
typedef enum { TO_THIS_RUN, TO_RECORDING } Direction;

static inline void *extension(const char *name) {
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!function) give_up("the driver lacks", name);
    return function;
}

static inline void *pointer(const Memory *memory) {
    return (void *)(uintptr_t)memory->address;
}

static inline int is_svm(Api api) {
    return api == SVM || api == SVM_FINE || api == SVM_ATOMICS;
}

static inline int is_usm(Api api) {
    return api == USM_HOST || api == USM_DEVICE || api == USM_SHARED;
}

/* Returns the application's own API if the device has it, or else the nearest that it has. */
static inline Api available_api(Api recorded) {
    cl_device_svm_capabilities svm = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    int has_usm = has_extension("cl_intel_unified_shared_memory");
    int has_device_address = has_extension("cl_ext_buffer_device_address");

    if (recorded == SVM_ATOMICS && (svm & CL_DEVICE_SVM_ATOMICS)) return SVM_ATOMICS;
    if ((recorded == SVM_ATOMICS || recorded == SVM_FINE) && (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)) return SVM_FINE;
    if (is_usm(recorded) && has_usm) return recorded;
    if (recorded == DEVICE_ADDRESS && has_device_address) return recorded;

    if (svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) return SVM;
    if (has_usm) return USM_DEVICE;
    return has_device_address ? DEVICE_ADDRESS : NO_ADDRESS;
}

/* Allocates SVM or USM. */
static inline void *allocate_shared(Api api, size_t size) {
    if (api == USM_HOST) return ((HostAlloc)extension("clHostMemAllocINTEL"))(context, NULL, size, 0, &err);
    if (api == USM_DEVICE) return ((DeviceAlloc)extension("clDeviceMemAllocINTEL"))(context, device, NULL, size, 0, &err);
    if (api == USM_SHARED) return ((DeviceAlloc)extension("clSharedMemAllocINTEL"))(context, device, NULL, size, 0, &err);
    cl_svm_mem_flags flags = CL_MEM_READ_WRITE;
    if (api != SVM) flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (api == SVM_ATOMICS) flags |= CL_MEM_SVM_ATOMICS;
    return clSVMAlloc(context, flags, size, 0);
}

/* Returns `boundary` if a buffer or an image can lie on memory that is so placed, or else 1, which asks for nothing. */
static inline size_t boundary_under_object(Api api, uint64_t recorded, size_t boundary) {
    int has_inner_objects = available_api(api) == DEVICE_ADDRESS || is_cpu();
    return has_inner_objects && can_start_sub_buffer(recorded) ? boundary : 1;
}

/* Makes memory that had the address `recorded`. `room` is its size, with that of the memory that must follow it.
 * Its address here agrees with the recorded one below `boundary`, since the kernel may rely on its alignment.
 * On a device without addresses it is a plain buffer, which will do as long as no pointer leads into it. */
static inline Memory addressed(Api api, uint64_t recorded, size_t size, size_t room, size_t boundary, Data data) {
    Memory memory = {.size = size, .flags = CL_MEM_READ_WRITE, .bytes = load(size, data), .recorded = recorded};
    memory.api = available_api(api);
    if (memory.api == NO_ADDRESS) {
        NEED_ERR(memory.object = clCreateBuffer(context, memory.flags, size, NULL, &err));
    } else if (memory.api == DEVICE_ADDRESS) {
        const cl_mem_properties properties[] = {MEM_WITH_ADDRESS, CL_TRUE, 0};
        NEED_ERR(memory.object = clCreateBufferWithProperties(context, properties, memory.flags, room + boundary - 1, NULL, &err));
        uint64_t object_address = 0;
        NEED(clGetMemObjectInfo(memory.object, MEM_ADDRESS, sizeof object_address, &object_address, NULL));
        memory.address = aligned_like(recorded, boundary, object_address);
        memory.start = memory.address - object_address;
    } else {
        memory.block = allocate_shared(memory.api, room + boundary - 1);
        if (!memory.block) give_up("cannot allocate", "shared memory");
        memory.address = aligned_like(recorded, boundary, (uintptr_t)memory.block);
    }
    return memory;
}

/* Makes memory that lay right after `previous`, in the room that was left for it. A plain buffer has no such room. */
static inline Memory adjoining(const Memory *previous, size_t size, Data data) {
    uint64_t recorded = previous->recorded + previous->size;
    if (previous->api == NO_ADDRESS) return addressed(previous->api, recorded, size, size, 1, data);
    if (previous->object) clRetainMemObject(previous->object);
    return (Memory){.size = size, .flags = previous->flags, .bytes = load(size, data), .api = previous->api,
                    .object = previous->object, .start = previous->object ? previous->start + previous->size : 0,
                    .address = previous->address + previous->size, .recorded = recorded};
}

static inline uint64_t start_before(const Memory *memory, Direction direction) {
    return direction == TO_THIS_RUN ? memory->recorded : memory->address;
}

/* Returns the memory that a word points into or just past, or NULL. On the border of two, the later one wins. */
static inline const Memory *target_of(uint64_t word, Memory **targets, Direction direction) {
    const Memory *found = NULL;
    uint64_t found_start = 0;
    for (; *targets; targets++) {
        uint64_t start = start_before(*targets, direction);
        if (start > found_start && word - start <= (*targets)->size) {
            found = *targets;
            found_start = start;
        }
    }
    return found;
}

/* Moves the pointers among the words that start at multiples of `step`. */
static inline void relocate(void *bytes, size_t size, size_t step, Memory **targets, Direction direction) {
    size_t at = 0;
    while (at + POINTER_SIZE <= size) {
        uint64_t word;
        memcpy(&word, (char *)bytes + at, POINTER_SIZE);
        const Memory *target = target_of(word, targets, direction);
        if (!target) {
            at += step;
            continue;
        }
        if (target->api == NO_ADDRESS) give_up("the device lacks", "shared virtual memory");
        word -= start_before(target, direction);
        word += direction == TO_THIS_RUN ? target->address : target->recorded;
        memcpy((char *)bytes + at, &word, POINTER_SIZE);
        at += POINTER_SIZE;
    }
}

/* Copies all of some SVM or USM, from the host or to it. */
static inline void copy_shared(const Memory *memory, void *to, const void *from) {
    if (is_svm(memory->api)) check_copy(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, memory->size, 0, NULL, NULL));
    else check_copy(((UsmCopy)extension("clEnqueueMemcpyINTEL"))(queue, CL_TRUE, to, from, memory->size, 0, NULL, NULL));
}

static inline void upload_with_pointers(Memory *memory, Memory **targets) {
    if (!is_image(memory)) relocate(memory->bytes, memory->size, STEP_IN_MEMORY, targets, TO_THIS_RUN);
    if (is_svm(memory->api) || is_usm(memory->api)) copy_shared(memory, pointer(memory), memory->bytes);
    else upload(memory);
}

static inline void download_with_pointers(Memory *memory, Memory **targets) {
    if (is_svm(memory->api) || is_usm(memory->api)) {
        copy_shared(memory, memory->bytes, pointer(memory));
        merge_copies(memory);
    } else {
        download(memory);
    }
    relocate(memory->bytes, memory->size, STEP_IN_MEMORY, targets, TO_RECORDING);
}

static inline cl_int set_pointer(cl_kernel kernel, cl_uint index, const Memory *memory, size_t offset) {
    if (memory->api == NO_ADDRESS) {
        if (offset > 0) give_up("the device lacks", "shared virtual memory");
        return clSetKernelArg(kernel, index, sizeof(cl_mem), &memory->object);
    }
    if (is_svm(memory->api)) return clSetKernelArgSVMPointer(kernel, index, (char *)pointer(memory) + offset);
    const char *name = is_usm(memory->api) ? "clSetKernelArgMemPointerINTEL" : "clSetKernelArgDevicePointerEXT";
    return ((SetPointer)extension(name))(kernel, index, memory->address + offset);
}

/* Tells the driver of the memory that the kernel may reach through a stored pointer. */
static inline void allow_indirect_access(cl_kernel kernel, Memory **targets) {
    size_t count = 0;
    while (targets[count]) count++;
    uint64_t *svm = zeros(POINTER_SIZE * count), *buffers = zeros(POINTER_SIZE * count);
    size_t svm_count = 0, buffer_count = 0;
    int has_usm = 0;
    for (; *targets; targets++) {
        if (is_svm((*targets)->api)) svm[svm_count++] = (*targets)->address;
        if ((*targets)->api == DEVICE_ADDRESS) buffers[buffer_count++] = (*targets)->address - (*targets)->start;
        if (is_usm((*targets)->api)) has_usm = 1;
    }

    if (has_usm) {
        const cl_bool yes = CL_TRUE;
        for (cl_uint kind = EXEC_INDIRECT_HOST; kind <= EXEC_INDIRECT_SHARED; kind++)
            NEED(clSetKernelExecInfo(kernel, kind, sizeof yes, &yes));
    }
    if (buffer_count) NEED(clSetKernelExecInfo(kernel, EXEC_DEVICE_PTRS, POINTER_SIZE * buffer_count, buffers));
    if (svm_count) {
        cl_int status = clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, POINTER_SIZE * svm_count, svm);
        /* PoCL 3.1 lacks the call, and on a CPU needs none. */
        cl_device_type type = 0;
        clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
        if (!(type & CL_DEVICE_TYPE_CPU)) need(status, "clSetKernelExecInfo");
    }
    free(svm);
    free(buffers);
}

/* Releases what `addressed` made. */
static inline void release_addressed(Memory *memory) {
    release(memory);
    if (is_svm(memory->api)) clSVMFree(context, memory->block);
    if (is_usm(memory->api)) ((UsmFree)extension("clMemBlockingFreeINTEL"))(context, memory->block);
}

/* Memory that kernels reach by address. It lies elsewhere on each run, so every word that pointed into it is moved
 * before the launch, and moved back before comparing. */

enum { SVM, SVM_FINE, SVM_ATOMICS, USM_HOST, USM_DEVICE, USM_SHARED, DEVICE_ADDRESS };

/* Older headers lack these extensions. */
typedef void *(*HostAlloc)(cl_context, const cl_ulong *, size_t, cl_uint, cl_int *);
typedef void *(*DeviceAlloc)(cl_context, cl_device_id, const cl_ulong *, size_t, cl_uint, cl_int *);
typedef cl_int (*UsmCopy)(cl_command_queue, cl_bool, void *, const void *, size_t, cl_uint, const cl_event *, cl_event *);
typedef cl_int (*UsmFree)(cl_context, void *);
typedef cl_int (*SetPointer)(cl_kernel, cl_uint, cl_ulong);
enum { EXEC_INDIRECT_HOST = 0x4200, EXEC_INDIRECT_SHARED = 0x4202, MEM_WITH_ADDRESS = 0x5000, MEM_ADDRESS, EXEC_DEVICE_PTRS };

static inline void *extension(const char *name) {
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    require(function != NULL, "the driver lacks", name);
    return function;
}

static inline void *pointer(const Memory *m) {
    return (void *)(uintptr_t)m->address;
}

/* By the application's own API if the device has it, or else as coarse-grained SVM. `room` may be more than `size`. */
static inline Memory addressed(int api, uint64_t recorded, size_t size, size_t room, Data data) {
    Memory m = {.size = size, .flags = CL_MEM_READ_WRITE, .bytes = load(size, data), .recorded = recorded, .api = api};
    cl_device_svm_capabilities svm = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    if (api == DEVICE_ADDRESS && has_extension("cl_ext_buffer_device_address")) {
        const cl_mem_properties properties[] = {MEM_WITH_ADDRESS, CL_TRUE, 0};
        CHECK_ERR(m.object = clCreateBufferWithProperties(context, properties, m.flags, size, NULL, &err));
        CHECK(clGetMemObjectInfo(m.object, MEM_ADDRESS, sizeof m.address, &m.address, NULL));
    } else if (api >= USM_HOST && api <= USM_SHARED && has_extension("cl_intel_unified_shared_memory")) {
        const char *name = api == USM_SHARED ? "clSharedMemAllocINTEL" : "clDeviceMemAllocINTEL";
        if (api == USM_HOST) m.address = (uintptr_t)((HostAlloc)extension("clHostMemAllocINTEL"))(context, NULL, room, 0, &err);
        else m.address = (uintptr_t)((DeviceAlloc)extension(name))(context, device, NULL, room, 0, &err);
    } else {
        cl_svm_mem_flags flags = m.flags;
        require(svm != 0, "the device lacks", "shared virtual memory");
        if ((api == SVM_FINE || api == SVM_ATOMICS) && svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
            flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER | (api == SVM_ATOMICS && svm & CL_DEVICE_SVM_ATOMICS ? CL_MEM_SVM_ATOMICS : 0);
        m.api = SVM, m.address = (uintptr_t)clSVMAlloc(context, flags, room, 0);
    }
    require(m.address != 0, "cannot allocate", "shared memory");
    return m;
}

/* Memory that lay right after `before`, which has room for it. */
static inline Memory adjoining(const Memory *before, size_t size, Data data) {
    return (Memory){.size = size, .flags = before->flags, .bytes = load(size, data), .api = before->api,
                    .address = before->address + before->size, .recorded = before->recorded + before->size};
}

/* Looks at the words that start at multiples of `step`. `all` ends with NULL. */
static inline void relocate(void *bytes, size_t size, size_t step, Memory **all, int back) {
    for (size_t at = 0; at + 8 <= size; at += step) {
        uint64_t word, start = 0;
        const Memory *target = NULL;
        memcpy(&word, (char *)bytes + at, 8);
        /* A pointer just past one allocation may be the start of the next, which then wins. */
        for (Memory **m = all; *m; m++) {
            uint64_t from = back ? (*m)->address : (*m)->recorded;
            if (from > start && word - from <= (*m)->size) target = *m, start = from;
        }
        if (!target) continue;
        word += (back ? target->recorded : target->address) - start;
        memcpy((char *)bytes + at, &word, 8);
        at += 8 - step;
    }
}

static inline void copy(const Memory *m, void *to, const void *from) {
    if (m->api == SVM) CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, m->size, 0, NULL, NULL));
    else CHECK(((UsmCopy)extension("clEnqueueMemcpyINTEL"))(queue, CL_TRUE, to, from, m->size, 0, NULL, NULL));
}

static inline void upload_with_pointers(Memory *m, Memory **all) {
    if (!m->shape.type) relocate(m->bytes, m->size, 8, all, 0);
    if (m->address && m->api != DEVICE_ADDRESS) copy(m, pointer(m), m->bytes);
    else upload(m);
}

static inline void download_with_pointers(Memory *m, Memory **all) {
    if (m->address && m->api != DEVICE_ADDRESS) copy(m, m->bytes, pointer(m)), merge_stand_ins(m);
    else download(m);
    if (!m->shape.type) relocate(m->bytes, m->size, 8, all, 1);
}

static inline cl_int set_pointer(cl_kernel kernel, cl_uint index, const Memory *m, size_t offset) {
    if (m->api == SVM) return clSetKernelArgSVMPointer(kernel, index, (char *)pointer(m) + offset);
    const char *name = m->api == DEVICE_ADDRESS ? "clSetKernelArgDevicePointerEXT" : "clSetKernelArgMemPointerINTEL";
    return ((SetPointer)extension(name))(kernel, index, m->address + offset);
}

/* Tells the driver of the memory that the kernel may reach through a stored pointer. */
static inline void allow_indirect_access(cl_kernel kernel, Memory **all) {
    size_t count = 0, svms = 0, buffers = 0;
    cl_device_type type = 0;
    const cl_bool yes = CL_TRUE;
    while (all[count]) count++;
    uint64_t *svm = (uint64_t *)zeros(8 * count), *buffer = (uint64_t *)zeros(8 * count);
    for (Memory **m = all; *m; m++) {
        if ((*m)->api == SVM) svm[svms++] = (*m)->address;
        else if ((*m)->api == DEVICE_ADDRESS) buffer[buffers++] = (*m)->address;
        else for (cl_uint flag = EXEC_INDIRECT_HOST; flag <= EXEC_INDIRECT_SHARED; flag++) CHECK(clSetKernelExecInfo(kernel, flag, sizeof yes, &yes));
    }
    if (buffers) CHECK(clSetKernelExecInfo(kernel, EXEC_DEVICE_PTRS, 8 * buffers, buffer));
    err = svms ? clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 8 * svms, svm) : CL_SUCCESS;
    /* PoCL 3.1 lacks the call, and on a CPU needs none. */
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (!(type & CL_DEVICE_TYPE_CPU)) check(err, "clSetKernelExecInfo");
    free(svm), free(buffer);
}

static inline void release_addressed(Memory *m) {
    release(m);
    if (m->api == SVM) clSVMFree(context, pointer(m));
    else if (m->api != DEVICE_ADDRESS) ((UsmFree)extension("clMemBlockingFreeINTEL"))(context, pointer(m));
}

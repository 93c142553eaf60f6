
/* ---- What a launch needs of the device ---- */

enum { MAX_DIMENSIONS = 16, MAX_IMAGE_FORMATS = 1024 };
/* Drivers often allow more than they state, and the capturing device has shown that it does. */
enum { CAPTURED_DEVICE_MEMORY_FACTOR = 2 };

typedef struct {
    cl_ulong memory, allocation, local_memory; /* The bytes in all, in the largest allocation, and in local arguments. */
    cl_ulong address_bits;                     /* The size of the pointers in its memory, if it may hold any. */
    int images, spirv, binary;
    int variables, kept_variables;             /* Program-scope variables, and ones that an earlier launch has set. */
    size_t group[3];                           /* The local size, with zeros where there is none. */
} Needs;

static Needs needs; /* Those of the launch that is being built or run. */

/* Returns a number that the device tells of itself, or 0 if it does not know the question. */
static inline cl_ulong device_number(cl_device_info name) {
    cl_ulong number = 0;
    clGetDeviceInfo(device, name, sizeof number, &number, NULL);
    return number;
}

static inline int takes_spirv(void) {
    char *versions = device_text(device, CL_DEVICE_IL_VERSION);
    int found = strstr(versions, "SPIR-V") != NULL;
    free(versions);
    return found;
}

static inline int takes_work_group(const size_t group[3]) {
    size_t widths[MAX_DIMENSIONS] = {0};
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof widths, widths, NULL);
    cl_ulong items = 1;
    for (int dimension = 0; dimension < 3 && group[dimension]; dimension++) {
        if (group[dimension] > widths[dimension]) return 0;
        items *= group[dimension];
    }
    return items <= device_number(CL_DEVICE_MAX_WORK_GROUP_SIZE);
}

static inline void need_feature(int is_there, const char *feature) {
    if (!is_there) give_up("the device lacks", feature);
}

/* Gives up if the device is known not to take the next launch. A driver may crash on one, or run it wrongly. */
static inline void need_device(Needs next) {
    needs = next;
    cl_ulong memory = device_number(CL_DEVICE_GLOBAL_MEM_SIZE);
    if (is_captured_device) {
        memory *= CAPTURED_DEVICE_MEMORY_FACTOR;
    } else {
        need_feature(needs.allocation <= device_number(CL_DEVICE_MAX_MEM_ALLOC_SIZE), "so large an allocation");
        need_feature(!needs.kept_variables || device_number(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE), "program-scope variables");
    }
    need_feature(device_number(CL_DEVICE_ENDIAN_LITTLE) != 0, "the recorded byte order");
    need_feature(!needs.address_bits || needs.address_bits == device_number(CL_DEVICE_ADDRESS_BITS), "the recorded size of addresses");
    need_feature(needs.memory <= memory, "so much memory");
    need_feature(needs.local_memory <= device_number(CL_DEVICE_LOCAL_MEM_SIZE), "so much local memory");
    need_feature(takes_work_group(needs.group), "so large a work-group");
    need_feature(!needs.images || device_number(CL_DEVICE_IMAGE_SUPPORT), "images");
    need_feature(!needs.spirv || takes_spirv(), "SPIR-V");
}

static inline int lists_image_format(cl_mem_flags flags, cl_mem_object_type type, cl_image_format format) {
    cl_image_format formats[MAX_IMAGE_FORMATS];
    cl_uint count = 0;
    clGetSupportedImageFormats(context, flags, type, MAX_IMAGE_FORMATS, formats, &count);
    for (cl_uint i = 0; i < count && i < MAX_IMAGE_FORMATS; i++)
        if (!memcmp(&formats[i], &format, sizeof format)) return 1;
    return 0;
}

static inline void need_image_format(cl_mem_object_type type, cl_image_format format) {
    if (is_captured_device || lists_image_format(CL_MEM_READ_ONLY, type, format)) return;
    need_feature(lists_image_format(CL_MEM_WRITE_ONLY, type, format), "an image's format");
}

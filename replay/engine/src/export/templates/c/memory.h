
/* ---- Memory ---- */

/* `size` bytes from an array or a file, which belong at `offset`, or else a list of pieces. All around them is zero. */
typedef struct { size_t offset, size; const void *array; const char *file, *pieces; } Data;
#define ZEROS ((Data){0, 0, NULL, NULL, NULL})
#define ARRAY(offset, array) ((Data){offset, sizeof array, array, NULL, NULL})
#define IN_FILE(offset, size, file) ((Data){offset, size, NULL, file, NULL})
#define IN_PIECES(list) ((Data){0, 0, NULL, NULL, list})

/* The shape of an image. `region` is as clEnqueueReadImage takes it. */
typedef struct { cl_mem_object_type type; cl_image_format format; size_t pixel_size, region[3]; } Shape;

/* How memory is given an address. */
typedef enum { NO_ADDRESS, SVM, SVM_FINE, SVM_ATOMICS, USM_HOST, USM_DEVICE, USM_SHARED, DEVICE_ADDRESS } Api;

/* A buffer, an image or memory with an address, and the host's copy of its bytes. */
typedef struct Memory {
    size_t size;
    cl_mem_flags flags;
    cl_mem object;
    size_t start;               /* Where it starts in that, which is 0 but for a buffer with a device address. */
    Shape shape;                /* All zero, but for an image. */
    unsigned char *bytes;       /* The inputs, and after `download` the outputs. */
    unsigned char *expected;    /* The recorded outputs. */
    Api api;
    uint64_t address, recorded; /* Its address here, and when it was recorded. */
    void *block;                /* The SVM or USM that it was cut from. */
    unsigned char *host_array;  /* The host's memory that a buffer lies in. */
    struct Copy *copies;
} Memory;

/* A view that the device could not make, so that it has memory of its own. */
typedef struct Copy {
    Memory memory;
    size_t offset, pitch; /* Where its rows belong in the memory that it is a view of. */
    struct Copy *next;
} Copy;

static const size_t ORIGIN[3] = {0, 0, 0};

static inline void read_piece(unsigned char *bytes, size_t size, const char *path, size_t start) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, (long)start, SEEK_SET) || fread(bytes, 1, size, file) != size) fail("cannot read", path);
    fclose(file);
}

/* Each line of the list has a piece's offset in the memory, its size, its file, and its offset in that. */
static inline void read_pieces(unsigned char *bytes, const char *path) {
    FILE *list = fopen(path, "r");
    if (!list) fail("cannot read", path);
    size_t offset, size, start;
    char file[512];
    while (fscanf(list, "%zu %zu %511s %zu", &offset, &size, file, &start) == 4) read_piece(bytes + offset, size, file, start);
    if (!feof(list)) fail("cannot read", path);
    fclose(list);
}

static inline unsigned char *load(size_t size, Data data) {
    unsigned char *bytes = zeros(size);
    if (data.array) memcpy(bytes + data.offset, data.array, data.size);
    if (data.file) read_piece(bytes + data.offset, data.size, data.file, 0);
    if (data.pieces) read_pieces(bytes, data.pieces);
    return bytes;
}

static inline int is_image(const Memory *memory) {
    return memory->shape.type != 0;
}

/* A buffer is one row. */
static inline size_t row_size(const Memory *memory) {
    return is_image(memory) ? memory->shape.pixel_size * memory->shape.region[0] : memory->size;
}

/* Makes an image, in the memory of `parent` unless that is NULL. It leaves its status in `err`. */
static inline cl_mem create_image(cl_mem_flags flags, Shape shape, cl_mem parent, size_t pitch) {
    const size_t *region = shape.region;
    if (is_older_than("OpenCL 1.2") && !parent && shape.type == CL_MEM_OBJECT_IMAGE2D)
        return clCreateImage2D(context, flags, &shape.format, region[0], region[1], 0, NULL, &err);
    if (is_older_than("OpenCL 1.2") && shape.type == CL_MEM_OBJECT_IMAGE3D)
        return clCreateImage3D(context, flags, &shape.format, region[0], region[1], region[2], 0, 0, NULL, &err);
    need_version("OpenCL 1.2");

    cl_image_desc description;
    memset(&description, 0, sizeof description);
    description.image_type = shape.type;
    description.image_width = shape.region[0];
    description.buffer = parent;
    switch (shape.type) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        description.image_array_size = shape.region[1];
        break;
    case CL_MEM_OBJECT_IMAGE2D:
        description.image_height = shape.region[1];
        description.image_row_pitch = pitch;
        break;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        description.image_height = shape.region[1];
        description.image_array_size = shape.region[2];
        break;
    case CL_MEM_OBJECT_IMAGE3D:
        description.image_height = shape.region[1];
        description.image_depth = shape.region[2];
        break;
    }
    return clCreateImage(context, flags, &shape.format, &description, NULL, &err);
}

static inline Memory buffer(cl_mem_flags flags, size_t size, Data data) {
    Memory memory = {.size = size, .flags = flags, .bytes = load(size, data)};
    NEED_ERR(memory.object = clCreateBuffer(context, flags, size, NULL, &err));
    return memory;
}

/* Returns the first address from `start` on that agrees with `recorded` below `boundary`, a power of two. */
static inline uint64_t aligned_like(uint64_t recorded, uint64_t boundary, uint64_t start) {
    return start + (recorded - start) % boundary;
}

static inline int is_cpu(void) {
    cl_device_type type = 0;
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    /* A simulator claims to be of every type. */
    return (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU);
}

static inline int can_start_sub_buffer(uint64_t offset) {
    cl_uint alignment_bits = 8;
    clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits, &alignment_bits, NULL);
    return offset * 8 % alignment_bits == 0;
}

/* Makes a buffer that lay on the application's own array, `remainder` bytes after a multiple of `boundary`.
 * Only a CPU's kernels see that address, and only a device that it `suits` gets it. */
static inline Memory buffer_on_host(cl_mem_flags flags, size_t size, size_t boundary, size_t remainder, int suits, Data data) {
    if (!is_cpu() || !suits) return buffer(flags, size, data);

    Memory memory = {.size = size, .flags = flags, .bytes = load(size, data), .host_array = zeros(size + boundary)};
    void *start = (void *)(uintptr_t)aligned_like(remainder, boundary, (uintptr_t)memory.host_array);
    NEED_ERR(memory.object = clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, start, &err));
    return memory;
}

static inline Memory image(cl_mem_flags flags, Shape shape, Data data) {
    size_t size = shape.pixel_size * shape.region[0] * shape.region[1] * shape.region[2];
    Memory memory = {.size = size, .flags = flags, .shape = shape, .bytes = load(size, data)};
    need_image_format(shape.type, shape.format);
    cl_mem parent = NULL;
    if (shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) NEED_ERR(parent = clCreateBuffer(context, flags, size, NULL, &err));
    NEED_ERR(memory.object = create_image(flags, shape, parent, 0));

    size_t pixel_size = 0;
    NEED(clGetImageInfo(memory.object, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_size, &pixel_size, NULL));
    if (pixel_size != shape.pixel_size) give_up("an image's pixels have", "another size here");
    return memory;
}

static inline void upload(const Memory *memory) {
    cl_mem object = memory->object;
    if (is_image(memory))
        check_copy(clEnqueueWriteImage(queue, object, CL_TRUE, ORIGIN, memory->shape.region, 0, 0, memory->bytes, 0, NULL, NULL));
    else
        check_copy(clEnqueueWriteBuffer(queue, object, CL_TRUE, memory->start, memory->size, memory->bytes, 0, NULL, NULL));
}

static inline void read_object(const Memory *memory, void *bytes) {
    cl_mem object = memory->object;
    if (is_image(memory))
        check_copy(clEnqueueReadImage(queue, object, CL_TRUE, ORIGIN, memory->shape.region, 0, 0, bytes, 0, NULL, NULL));
    else
        check_copy(clEnqueueReadBuffer(queue, object, CL_TRUE, memory->start, memory->size, bytes, 0, NULL, NULL));
}

/* Takes over the bytes that the kernel changed in the copies of views. */
static inline void merge_copies(Memory *parent) {
    for (const Copy *copy = parent->copies; copy; copy = copy->next) {
        unsigned char *after = zeros(copy->memory.size);
        read_object(&copy->memory, after);
        size_t row = row_size(&copy->memory);
        for (size_t i = 0; i < copy->memory.size; i++)
            if (after[i] != copy->memory.bytes[i]) parent->bytes[copy->offset + i / row * copy->pitch + i % row] = after[i];
        free(after);
    }
}

static inline void download(Memory *memory) {
    read_object(memory, memory->bytes);
    merge_copies(memory);
}

/* Fills `view` from `parent`, where the device cannot share memory at that alignment or in that form. */
static inline cl_mem copy_of_view(Memory *parent, Memory view, size_t offset, size_t pitch) {
    size_t row = row_size(&view);
    for (size_t y = 0; y < view.size / row; y++) memcpy(view.bytes + y * row, parent->bytes + offset + y * pitch, row);
    upload(&view);

    Copy *copy = zeros(sizeof *copy);
    *copy = (Copy){view, offset, pitch, parent->copies};
    parent->copies = copy;
    puts("note: an argument runs on a copy, since this device cannot make it share memory");
    clRetainMemObject(view.object);
    return view.object;
}

/* Returns a buffer that shares part of `memory`, or NULL if the device cannot make one. */
static inline cl_mem shared_part(Memory *memory, size_t offset, size_t size) {
    if (!memory->object)
        memory->object = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, memory->size, (void *)(uintptr_t)memory->address, &err);
    if (!memory->object) return NULL;
    if (size == memory->size && memory->start == 0) {
        clRetainMemObject(memory->object);
        return memory->object;
    }

    cl_buffer_region region = {memory->start + offset, size};
    if (!can_start_sub_buffer(region.origin)) return NULL;
    return clCreateSubBuffer(memory->object, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &err);
}

static inline cl_mem sub_buffer(Memory *memory, size_t offset, size_t size) {
    cl_mem view = shared_part(memory, offset, size);
    return view ? view : copy_of_view(memory, buffer(memory->flags, size, ZEROS), offset, size);
}

/* Returns an image that lies in a buffer, or in an image of another format. */
static inline cl_mem image_in(Memory *memory, size_t offset, size_t pitch, Shape shape) {
    int can_share = shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER || has_extension("cl_khr_image2d_from_buffer");
    cl_mem parent = can_share ? shared_part(memory, offset, memory->size - offset) : NULL;
    cl_mem view = parent ? create_image(memory->flags, shape, parent, is_image(memory) ? 0 : pitch) : NULL;
    return view ? view : copy_of_view(memory, image(memory->flags, shape, ZEROS), offset, pitch);
}

static inline void release(Memory *memory) {
    while (memory->copies) {
        Copy *copy = memory->copies;
        memory->copies = copy->next;
        release(&copy->memory);
        free(copy);
    }
    if (memory->object) clReleaseMemObject(memory->object);
    free(memory->host_array);
    free(memory->bytes);
    free(memory->expected);
}

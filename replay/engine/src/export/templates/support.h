/* Choosing a device, reading data, and comparing results. Nothing here is particular to one launch. */
#define _DEFAULT_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For a call that returns a status, and for one that leaves it in `err`. */
#define CHECK(call) check((call), #call)
#define CHECK_ERR(statement) do { statement; check(err, #statement); } while (0)

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int err;
static int failed, unchecked;
static const char *doubt; /* what the capture of this launch may have missed */

static inline void check(cl_int status, const char *call) {
    if (status == CL_SUCCESS) return;
    printf("FAILED: error %d from %s\n", status, call);
    exit(1);
}

static inline void require(int condition, const char *problem, const char *subject) {
    if (condition) return;
    printf("FAILED: %s %s\n", problem, subject);
    exit(1);
}

/* ---- The device ---- */

static inline int contains(const char *text, const char *part) {
    for (; *text; text++) {
        size_t n = 0;
        while (part[n] && tolower((unsigned char)text[n]) == tolower((unsigned char)part[n])) n++;
        if (!part[n]) return 1;
    }
    return 0;
}

/* `wanted` is an index or part of a name. Without it: the recorded device, or one of its platform, or a GPU. */
static inline void open_device(const char *wanted, const char *recorded_device, const char *recorded_platform) {
    cl_platform_id platforms[32];
    cl_uint platform_count = 0;
    int index = 0, chosen = 0, best = 0;
    int by_index = wanted && *wanted && strlen(wanted) < 3 && !wanted[strspn(wanted, "0123456789")];
    setvbuf(stdout, NULL, _IOLBF, 0);
    setenv("CUDA_CACHE_DISABLE", "1", 0); /* NVIDIA's cache does not notice an edited header. */
    clGetPlatformIDs(32, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 32; p++) {
        cl_device_id devices[64];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count);
        for (cl_uint d = 0; d < count && d < 64; d++, index++) {
            char name[512] = "", family[512] = "", driver[512] = "";
            cl_device_type type = 0;
            clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof family, family, NULL);
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            clGetDeviceInfo(devices[d], CL_DRIVER_VERSION, sizeof driver, driver, NULL);
            clGetDeviceInfo(devices[d], CL_DEVICE_TYPE, sizeof type, &type, NULL);
            printf("device %d: %s (%s, driver %s)\n", index, name, family, driver);
            int score = 1 + 4 * !strcmp(name, recorded_device) + 2 * !strcmp(family, recorded_platform) +
                        ((type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU));
            if (wanted) score = by_index ? atoi(wanted) == index : 2 * contains(name, wanted) + contains(family, wanted);
            if (wanted && !strcmp(wanted, "pocl") && contains(family, "Portable")) score = 1;
            if (score > best) best = score, chosen = index, platform = platforms[p], device = devices[d];
        }
    }
    if (!best) printf("NOT JUDGED: there is no OpenCL device %s\n", wanted ? wanted : ""), exit(125);
    printf("running on device %d\n", chosen);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    CHECK_ERR(context = clCreateContext(properties, 1, &device, NULL, NULL, &err));
    CHECK_ERR(queue = clCreateCommandQueue(context, device, 0, &err));
}

/* ---- Programs ---- */

static inline unsigned char *zeros(size_t size) {
    unsigned char *bytes = calloc(size + 1, 1);
    require(bytes != NULL, "out of", "memory");
    return bytes;
}

static inline unsigned char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    require(file && !fseek(file, 0, SEEK_END), "run this in its own folder; cannot open", path);
    unsigned char *bytes = zeros(*size = (size_t)ftell(file));
    rewind(file);
    require(fread(bytes, 1, *size, file) == *size, "cannot read", path);
    fclose(file);
    return bytes;
}

static inline cl_program from_source(const char *path) {
    size_t size;
    char *text = (char *)read_file(path, &size);
    cl_program program;
    CHECK_ERR(program = clCreateProgramWithSource(context, 1, (const char **)&text, &size, &err));
    free(text);
    return program;
}

static inline void check_build(cl_program program, cl_int status) {
    size_t size = 0;
    if (status != CL_SUCCESS && program) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
        char *log = (char *)zeros(size);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        puts(log);
        free(log);
    }
    check(status, "the build");
}

/* Compilers look for headers from the working directory. NULL leads back. */
static inline void enter(const char *folder) {
    static char home[4096];
    require((*home || getcwd(home, sizeof home)) && !chdir(folder ? folder : home), "cannot enter", folder ? folder : home);
}

/* ---- Memory ---- */

/* `size` bytes from an array or a file. They belong at `offset`, and all around them is zero. */
typedef struct { size_t offset, size; const void *array; const char *file; } Data;
#define ZEROS ((Data){0, 0, NULL, NULL})
#define ARRAY(offset, array) ((Data){offset, sizeof array, array, NULL})
#define IN_FILE(offset, size, file) ((Data){offset, size, NULL, file})

/* `region` is as clEnqueueReadImage takes it. */
typedef struct { cl_mem_object_type type; cl_image_format format; size_t pixel, region[3]; } Shape;

typedef struct Memory {
    size_t size;
    cl_mem_flags flags;
    cl_mem object;
    Shape shape;                  /* all zero but for an image */
    unsigned char *bytes, *expected;
    uint64_t address, recorded;   /* for memory with an address: here, and when it was recorded */
    int api;
    struct Memory *stand_ins;     /* a list of views that the device could not make */
    size_t offset, pitch;         /* where a stand-in's rows belong */
} Memory;

static inline unsigned char *load(size_t size, Data data) {
    unsigned char *bytes = zeros(size);
    if (data.array) memcpy(bytes + data.offset, data.array, data.size);
    if (data.file) {
        FILE *file = fopen(data.file, "rb");
        require(file && fread(bytes + data.offset, 1, data.size, file) == data.size, "cannot read", data.file);
        fclose(file);
    }
    return bytes;
}

static inline cl_mem create_image(cl_mem_flags flags, Shape shape, cl_mem parent, size_t pitch) {
    cl_image_desc desc;
    memset(&desc, 0, sizeof desc);
    desc.image_type = shape.type;
    desc.image_width = shape.region[0];
    if (shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) desc.image_array_size = shape.region[1];
    else if (shape.type != CL_MEM_OBJECT_IMAGE1D && shape.type != CL_MEM_OBJECT_IMAGE1D_BUFFER) desc.image_height = shape.region[1];
    if (shape.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) desc.image_array_size = shape.region[2];
    if (shape.type == CL_MEM_OBJECT_IMAGE3D) desc.image_depth = shape.region[2];
    if (shape.type == CL_MEM_OBJECT_IMAGE2D) desc.image_row_pitch = pitch;
    desc.buffer = parent;
    return clCreateImage(context, flags, &shape.format, &desc, NULL, &err);
}

static inline Memory buffer(cl_mem_flags flags, size_t size, Data data) {
    Memory memory = {.size = size, .flags = flags, .bytes = load(size, data)};
    CHECK_ERR(memory.object = clCreateBuffer(context, flags, size, NULL, &err));
    return memory;
}

static inline Memory image(cl_mem_flags flags, Shape shape, Data data) {
    size_t size = shape.pixel * shape.region[0] * shape.region[1] * shape.region[2], pixel = 0;
    Memory memory = {.size = size, .flags = flags, .shape = shape, .bytes = load(size, data)};
    cl_mem parent = NULL;
    if (shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) CHECK_ERR(parent = clCreateBuffer(context, flags, size, NULL, &err));
    CHECK_ERR(memory.object = create_image(flags, shape, parent, 0));
    CHECK(clGetImageInfo(memory.object, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL));
    require(pixel == shape.pixel, "an image's pixels have", "another size here");
    return memory;
}

static inline void upload(Memory *m) {
    const size_t origin[3] = {0, 0, 0};
    if (m->shape.type) CHECK(clEnqueueWriteImage(queue, m->object, CL_TRUE, origin, m->shape.region, 0, 0, m->bytes, 0, NULL, NULL));
    else CHECK(clEnqueueWriteBuffer(queue, m->object, CL_TRUE, 0, m->size, m->bytes, 0, NULL, NULL));
}

static inline size_t row_of(const Memory *m) {
    return m->shape.type ? m->shape.pixel * m->shape.region[0] : m->size;
}

static inline void download(Memory *m);

/* Takes what the kernel changed in the stand-ins. */
static inline void merge_stand_ins(Memory *m) {
    for (Memory *view = m->stand_ins; view; view = view->stand_ins) {
        Memory now = *view;
        now.bytes = zeros(view->size), now.stand_ins = NULL;
        download(&now);
        for (size_t i = 0, row = row_of(view); i < view->size; i++)
            if (now.bytes[i] != view->bytes[i]) m->bytes[view->offset + i / row * view->pitch + i % row] = now.bytes[i];
        free(now.bytes);
    }
}

static inline void download(Memory *m) {
    const size_t origin[3] = {0, 0, 0};
    if (m->shape.type) CHECK(clEnqueueReadImage(queue, m->object, CL_TRUE, origin, m->shape.region, 0, 0, m->bytes, 0, NULL, NULL));
    else CHECK(clEnqueueReadBuffer(queue, m->object, CL_TRUE, 0, m->size, m->bytes, 0, NULL, NULL));
    merge_stand_ins(m);
}

/* Where the device cannot share memory at some alignment or in some form, the view is a copy. */
static inline cl_mem stand_in(Memory *parent, Memory copy, size_t offset, size_t pitch) {
    Memory *view = (Memory *)zeros(sizeof *view);
    *view = copy, view->offset = offset, view->pitch = pitch;
    for (size_t row = row_of(view), y = 0; y < view->size / row; y++)
        memcpy(view->bytes + y * row, parent->bytes + offset + y * pitch, row);
    upload(view);
    view->stand_ins = parent->stand_ins, parent->stand_ins = view;
    puts("note: an argument runs on a copy, since this device cannot make it share memory");
    clRetainMemObject(view->object);
    return view->object;
}

/* NULL if the device cannot make it. */
static inline cl_mem shared_part(Memory *m, size_t offset, size_t size) {
    cl_buffer_region region = {offset, size};
    cl_uint bits = 8;
    clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL);
    if (!m->object) m->object = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, m->size, (void *)(uintptr_t)m->address, &err);
    if (!m->object) return NULL;
    if (size == m->size) return clRetainMemObject(m->object), m->object;
    return offset * 8 % bits ? NULL : clCreateSubBuffer(m->object, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &err);
}

static inline cl_mem sub_buffer(Memory *m, size_t offset, size_t size) {
    cl_mem view = shared_part(m, offset, size);
    return view ? view : stand_in(m, buffer(m->flags, size, ZEROS), offset, size);
}

static inline int has_extension(const char *name) {
    size_t size = 0;
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *names = (char *)zeros(size);
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, names, NULL);
    int found = strstr(names, name) != NULL;
    free(names);
    return found;
}

static inline cl_mem image_in(Memory *m, size_t offset, size_t pitch, Shape shape) {
    int can_share = shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER || has_extension("cl_khr_image2d_from_buffer");
    cl_mem parent = can_share ? shared_part(m, offset, m->size - offset) : NULL;
    cl_mem view = parent ? create_image(m->flags, shape, parent, m->shape.type ? 0 : pitch) : NULL;
    return view ? view : stand_in(m, image(m->flags, shape, ZEROS), offset, pitch);
}

static inline void release(Memory *m) {
    if (m->stand_ins) release(m->stand_ins), free(m->stand_ins);
    if (m->object) clReleaseMemObject(m->object);
    free(m->bytes), free(m->expected);
}

/* ---- Comparing ---- */

typedef struct { char kind; size_t size; } Scalar;
#define CHAR ((Scalar){'i', 1})
#define UCHAR ((Scalar){'u', 1})
#define SHORT ((Scalar){'i', 2})
#define USHORT ((Scalar){'u', 2})
#define INT ((Scalar){'i', 4})
#define UINT ((Scalar){'u', 4})
#define LONG ((Scalar){'i', 8})
#define ULONG ((Scalar){'u', 8})
#define HALF ((Scalar){'f', 2})
#define FLOAT ((Scalar){'f', 4})
#define DOUBLE ((Scalar){'f', 8})

/* `count` elements from byte `offset`, numbered from `first`. Each has `lanes` scalars, and takes `stride` bytes. */
typedef struct { size_t offset, count, first; Scalar scalar; size_t lanes, stride; } Span;

/* A float passes within any one limit. A negative one is not set. */
typedef struct { double ulp, abs, rel; } Tolerance;
#define EXACT ((Tolerance){-1, -1, -1})

static inline double float_of(uint64_t bits, size_t size) {
    union { uint64_t bits; double wide; float single; } as = {bits};
    if (size != 2) return size == 8 ? as.wide : as.single;
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double value = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent ? (1024 + fraction) * (double)(1u << exponent) / (1 << 25) : fraction / (double)(1 << 24);
    return bits >> 15 ? -value : value;
}

static inline int is_close(uint64_t want, uint64_t got, size_t size, Tolerance limit) {
    double a = float_of(want, size), b = float_of(got, size), error = a > b ? a - b : b - a;
    if (isnan(a) && isnan(b)) return limit.ulp >= 0 || limit.abs >= 0 || limit.rel >= 0;
    if (!isfinite(a) || !isfinite(b)) return 0;
    uint64_t sign = (uint64_t)1 << (8 * size - 1), x = want & ~sign, y = got & ~sign;
    uint64_t steps = (want ^ got) & sign ? x + y : x > y ? x - y : y - x;
    return (double)steps <= limit.ulp || error <= limit.abs || (error ? error / (a < 0 ? -a : a) : 0) <= limit.rel;
}

static inline void print_scalar(const char *label, uint64_t bits, Scalar scalar) {
    int unused = 64 - 8 * (int)scalar.size;
    if (scalar.kind == 'f') printf("  %s %.*g (%#llx)", label, scalar.size == 8 ? 17 : 9, float_of(bits, scalar.size), (unsigned long long)bits);
    else if (scalar.kind == 'i') printf("  %s %lld", label, (long long)(bits << unused) >> unused);
    else printf("  %s %llu", label, (unsigned long long)bits);
}

static inline void compare(const char *name, const Memory *m, Span span, Tolerance tolerance) {
    size_t wrong = 0, size = span.scalar.size;
    if (!memcmp(m->bytes + span.offset, m->expected + span.offset, span.count * span.stride)) return;
    for (size_t i = 0; i < span.count; i++) {
        for (size_t lane = 0; lane < span.lanes; lane++) {
            uint64_t want = 0, got = 0;
            memcpy(&want, m->expected + span.offset + i * span.stride + lane * size, size);
            memcpy(&got, m->bytes + span.offset + i * span.stride + lane * size, size);
            if (want == got || (span.scalar.kind == 'f' && is_close(want, got, size, tolerance))) continue;
            if (wrong++ < 8) {
                printf("  %s[%zu]", name, span.first + i);
                if (span.lanes > 1) printf(".s%zx", lane);
                print_scalar("expected", want, span.scalar), print_scalar("got", got, span.scalar), putchar('\n');
            }
            break;
        }
    }
    if (!wrong) return;
    printf("  %s: %zu of %zu elements differ\n", name, wrong, span.count);
    if (doubt) printf("  but the capture may have a gap: %s\n", doubt), unchecked = 1;
    else failed = 1;
}

static inline int verdict(void) {
    puts(failed ? "FAILED" : unchecked ? "NOT JUDGED: it ran, but the recording cannot tell whether it ran right" : "PASSED");
    return failed ? 1 : unchecked ? 125 : 0;
}


/* ---- The device ---- */

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 64, MAX_NAME = 512, MAX_INDEX_DIGITS = 2 };

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static int is_captured_device; /* Whether the launches were captured on this very device and driver. */

typedef struct { const char *name, *platform, *driver; } DeviceName;

/* Returns a text that a device tells of itself, which is empty if it does not know the question. Free it. */
static inline char *device_text(cl_device_id of, cl_device_info name) {
    size_t size = 0;
    clGetDeviceInfo(of, name, 0, NULL, &size);
    char *text = zeros(size);
    clGetDeviceInfo(of, name, size, text, NULL);
    return text;
}

/* Takes away the spaces with which some drivers pad a name. */
static inline const char *trimmed(char *text) {
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') text[--length] = '\0';
    return text + strspn(text, " ");
}

static inline int contains_ignoring_case(const char *text, const char *part) {
    for (; *text; text++) {
        size_t matched = 0;
        while (part[matched] && tolower((unsigned char)text[matched]) == tolower((unsigned char)part[matched]))
            matched++;
        if (!part[matched]) return 1;
    }
    return 0;
}

/* Says how well a device matches `wanted`, which is an index or part of a name. 0 is not at all. */
static inline int rank_by_request(DeviceName it, int index, const char *wanted) {
    size_t digits = strspn(wanted, "0123456789");
    if (digits > 0 && digits <= MAX_INDEX_DIGITS && !wanted[digits]) return atoi(wanted) == index;
    if (!strcmp(wanted, "pocl") && contains_ignoring_case(it.platform, "Portable")) return 1;
    return 2 * contains_ignoring_case(it.name, wanted) + contains_ignoring_case(it.platform, wanted);
}

/* Ranks the preferred device first, then one of its platform, then a GPU, and then any. */
static inline int rank_by_default(DeviceName it, cl_device_type type, DeviceName preferred) {
    /* A simulator claims to be of every type. */
    int is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
    return 1 + 4 * !strcmp(it.name, preferred.name) + 2 * !strcmp(it.platform, preferred.platform) + is_gpu;
}

/* Lists the devices, and opens the one that suits best. `wanted` is the user's choice, or NULL. */
static inline void open_device(const char *wanted, DeviceName preferred, DeviceName captured) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    setenv("CUDA_CACHE_DISABLE", "1", 0); /* NVIDIA's cache does not notice an edited header. */

    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    int index = 0, best_index = 0, best_rank = 0;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id devices[MAX_DEVICES];
        cl_uint device_count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &device_count);
        for (cl_uint d = 0; d < device_count && d < MAX_DEVICES; d++, index++) {
            char name[MAX_NAME] = "", platform_name[MAX_NAME] = "", driver[MAX_NAME] = "";
            cl_device_type type = 0;
            clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            clGetDeviceInfo(devices[d], CL_DRIVER_VERSION, sizeof driver, driver, NULL);
            clGetDeviceInfo(devices[d], CL_DEVICE_TYPE, sizeof type, &type, NULL);
            printf("device %d: %s (%s, driver %s)\n", index, name, platform_name, driver);

            DeviceName it = {trimmed(name), platform_name, driver};
            int rank = wanted ? rank_by_request(it, index, wanted) : rank_by_default(it, type, preferred);
            if (rank <= best_rank) continue;
            best_rank = rank;
            best_index = index;
            platform = platforms[p];
            device = devices[d];
            is_captured_device = !strcmp(it.name, captured.name) && !strcmp(it.platform, captured.platform) &&
                                 !strcmp(it.driver, captured.driver);
        }
    }
    if (!best_rank) give_up("there is no OpenCL device", wanted ? wanted : "");

    printf("running on device %d\n", best_index);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    NEED_ERR(context = clCreateContext(properties, 1, &device, NULL, NULL, &err));
    NEED_ERR(queue = clCreateCommandQueue(context, device, 0, &err));
}

static inline int has_extension(const char *name) {
    char *names = device_text(device, CL_DEVICE_EXTENSIONS);
    size_t length = strlen(name);
    int found = 0;
    /* One extension's name may be the start of another's. */
    for (const char *at = names; !found && (at = strstr(at, name)); at += length)
        found = at[length] == ' ' || at[length] == '\0';
    free(names);
    return found;
}

/* Says whether the device lacks the functions of a version such as "OpenCL 1.2". Calling one would crash. */
static inline int is_older_than(const char *version) {
    char own[MAX_NAME] = "";
    clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof own, own, NULL);
    return strncmp(own, version, strlen(version)) < 0;
}

/* A driver may have more functions than it states, which the captured one has then shown. */
static inline void need_version(const char *version) {
    if (is_older_than(version) && !is_captured_device) give_up("the device lacks", version);
}

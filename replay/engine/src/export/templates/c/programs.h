
/* ---- Programs ---- */

enum { MAX_PATH_BYTES = 4096, MAX_WORD = 128 };

static inline void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) fail("run this in its own folder; cannot open", path);
    *size = (size_t)ftell(file);
    void *bytes = zeros(*size);
    rewind(file);
    if (fread(bytes, 1, *size, file) != *size) fail("cannot read", path);
    fclose(file);
    return bytes;
}

static inline cl_program from_source(const char *path) {
    size_t size;
    char *text = read_file(path, &size);
    cl_program program;
    CHECK_ERR(program = clCreateProgramWithSource(context, 1, (const char **)&text, &size, &err));
    free(text);
    return program;
}

/* Changes the working directory, from which compilers look for headers. NULL leads back. */
static inline void enter(const char *folder) {
    static char home[MAX_PATH_BYTES];
    if (!*home && !getcwd(home, sizeof home)) fail("cannot find", "the working directory");
    if (!folder) folder = home;
    if (chdir(folder)) fail("cannot enter", folder);
}

/* Returns the extension that a word in a compiler's error stands for, or NULL. A type counts only in quotes. */
static inline const char *extension_for(const char *word, int is_quoted) {
    static const struct { const char *word, *extension; int is_type; } FEATURES[] = {
        {"double", "cl_khr_fp64", 1}, {"fp64", "cl_khr_fp64", 0}, {"__opencl_c_fp64", "cl_khr_fp64", 0},
        {"Float64", "cl_khr_fp64", 0}, {"SpvCapabilityFloat64", "cl_khr_fp64", 0},
        {"half", "cl_khr_fp16", 1}, {"fp16", "cl_khr_fp16", 0}, {"__opencl_c_fp16", "cl_khr_fp16", 0},
        {"Float16", "cl_khr_fp16", 0}, {"SpvCapabilityFloat16", "cl_khr_fp16", 0},
    };
    static const char *const PREFIXES[] = {"cl_khr_", "cl_ext_", "cl_intel_", "cl_amd_", "cl_nv_", "cl_arm_"};
    for (size_t i = 0; i < sizeof FEATURES / sizeof *FEATURES; i++) {
        size_t length = strlen(FEATURES[i].word);
        if (strncmp(word, FEATURES[i].word, length)) continue;
        const char *rest = word + length; /* A vector type goes on with its number of lanes. */
        if (FEATURES[i].is_type ? is_quoted && !rest[strspn(rest, "0123456789")] : !*rest) return FEATURES[i].extension;
    }
    for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++)
        if (!strncmp(word, PREFIXES[i], strlen(PREFIXES[i]))) return word;
    return NULL;
}

/* Gives up if one of a compiler's errors is about something that the device lacks. It changes `error`. */
static inline void give_up_if_lacking(char *error) {
    /* The compiler's guess at a misspelt name is not what the source asks for. */
    char *guess = strstr(error, "did you mean");
    if (guess) *guess = '\0';
    if (strstr(error, "kernel parameters may not contain pointers"))
        give_up("the device lacks", "pointers in by-value structs");
    /* Without such variables, a compiler insists that each one at program scope be a constant. */
    if (needs.variables && strstr(error, "constant address space")) give_up("the device lacks", "program-scope variables");

    int is_quoted = 0;
    while (*error) {
        size_t length = 0;
        while (isalnum((unsigned char)error[length]) || error[length] == '_') length++;
        if (!length) {
            if (*error == '\'') is_quoted = !is_quoted;
            error++;
            continue;
        }
        char word[MAX_WORD];
        snprintf(word, sizeof word, "%.*s", (int)length, error);
        const char *extension = extension_for(word, is_quoted);
        if (extension && !has_extension(extension)) give_up("the device lacks", extension);
        error += length;
    }
}

/* Says whether the compiler has turned down an option, such as another vendor's or a language version. */
static inline int refuses_options(cl_int status, const char *log, const char *options) {
    if (!options) return 0;
    if (status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS || status == CL_INVALID_LINKER_OPTIONS) return 1;
    /* The second is all that Mesa's drivers say. */
    if (strstr(log, "unknown argument") || strstr(log, "Couldn't create Clang invocation")) return 1;
    return strstr(options, "-cl-std=") && (strstr(log, "-cl-std") || strstr(log, "OpenCL C version"));
}

/* Ends the program if a build failed. On another device, that may only show that a feature is missing. */
static inline void check_build(cl_program program, const char *options, cl_int status) {
    if (status == CL_SUCCESS) return;
    size_t size = 0;
    if (program) clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = zeros(size);
    if (program) clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    puts(log);

    if (!is_captured_device) {
        if (needs.binary) give_up("the binary is for", "another device");
        if (refuses_options(status, log, options)) give_up("the device lacks one of the build options", options);
        for (char *line = strtok(log, "\n"); line; line = strtok(NULL, "\n"))
            if (contains_ignoring_case(line, "error")) give_up_if_lacking(line);
    }
    check(status, "the build");
}

/* Gives up on any platform but the one that made a binary, since some drivers crash on another's. */
static inline void need_platform_of_binary(const char *maker) {
    char name[MAX_NAME] = "";
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (strcmp(name, maker)) give_up("the binary is for", "another platform");
}

/* Choosing a device, reading data, and comparing results. Nothing here is particular to one launch. */
#define _DEFAULT_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- How the program ends ---- */

enum { EXIT_PASSED = 0, EXIT_FAILED = 1, EXIT_NOT_JUDGED = 125 };

static cl_int err;        /* The status of the last call that returns an object. */
static int failed;        /* Whether some output was wrong. */
static int unchecked;     /* Whether some launch could not be judged. */
static const char *doubt; /* What the capture of this launch may have missed, or NULL. */

/* If one of these calls fails, so does the program. The _ERR form is for a call that leaves its status in `err`. */
#define CHECK(call) check((call), #call)
#define CHECK_ERR(statement) do { statement; check(err, #statement); } while (0)

/* If one of these calls fails, the device cannot take the launch, which says nothing about the kernel. */
#define NEED(call) need((call), #call)
#define NEED_ERR(statement) do { statement; need(err, #statement); } while (0)

static inline void fail(const char *problem, const char *subject) {
    printf("FAILED: %s %s\n", problem, subject);
    exit(EXIT_FAILED);
}

/* Ends the program because it cannot go on here. An earlier launch's failure still counts. */
static inline void give_up(const char *problem, const char *subject) {
    printf("NOT JUDGED: %s %s\n", problem, subject);
    if (failed) puts("FAILED");
    exit(failed ? EXIT_FAILED : EXIT_NOT_JUDGED);
}

static inline void need(cl_int status, const char *call) {
    if (status == CL_SUCCESS) return;
    char problem[64];
    snprintf(problem, sizeof problem, "the device refused with error %d:", status);
    give_up(problem, call);
}

static inline void check(cl_int status, const char *call) {
    if (status == CL_SUCCESS) return;
    printf("FAILED: error %d from %s\n", status, call);
    exit(EXIT_FAILED);
}

/* Checks a copy to or from the device. Many drivers allocate a buffer only when it is first written. */
static inline void check_copy(cl_int status) {
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
        give_up("there is too little", "free memory");
    check(status, "a copy of memory");
}

/* Prints the result of all launches, and returns the exit status. */
static inline int verdict(void) {
    if (failed) {
        puts("FAILED");
        return EXIT_FAILED;
    }
    if (unchecked) {
        puts("NOT JUDGED: it ran, but the recording cannot tell whether it ran right");
        return EXIT_NOT_JUDGED;
    }
    puts("PASSED");
    return EXIT_PASSED;
}

/* Allocates zeros, with one more after them so that a text ends. */
static inline void *zeros(size_t size) {
    void *bytes = calloc(size + 1, 1);
    if (!bytes) give_up("there is too little", "free memory");
    return bytes;
}

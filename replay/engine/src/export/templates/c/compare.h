
/* ---- Comparing ---- */

enum { MAX_PRINTED_ELEMENTS = 8 };

typedef struct { enum { SIGNED, UNSIGNED, FLOATING } kind; size_t size; } Scalar;
#define CHAR ((Scalar){SIGNED, 1})
#define UCHAR ((Scalar){UNSIGNED, 1})
#define SHORT ((Scalar){SIGNED, 2})
#define USHORT ((Scalar){UNSIGNED, 2})
#define INT ((Scalar){SIGNED, 4})
#define UINT ((Scalar){UNSIGNED, 4})
#define LONG ((Scalar){SIGNED, 8})
#define ULONG ((Scalar){UNSIGNED, 8})
#define HALF ((Scalar){FLOATING, 2})
#define FLOAT ((Scalar){FLOATING, 4})
#define DOUBLE ((Scalar){FLOATING, 8})

/* `count` elements from byte `offset`, numbered from `first`. Each takes `stride` bytes, and `lanes` scalars at its
 * start are compared. */
typedef struct { size_t offset, count, first; Scalar scalar; size_t lanes, stride; } Span;

/* A float passes if it is within any one limit. A negative limit is not set. */
typedef struct { double ulp, abs, rel; } Tolerance;
#define EXACT ((Tolerance){-1, -1, -1})

/* A half has a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction. */
static inline double half_value(uint64_t bits) {
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude;
    if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0) magnitude = fraction * 0x1p-24;
    else magnitude = (1024 + fraction) * 0x1p-25 * (1u << exponent);
    return bits >> 15 ? -magnitude : magnitude;
}

static inline double float_value(uint64_t bits, size_t size) {
    union { uint64_t bits; double as_double; float as_float; } value = {bits};
    if (size == sizeof(double)) return value.as_double;
    if (size == sizeof(float)) return value.as_float;
    return half_value(bits);
}

/* Counts the floats from one to another, through zero if their signs differ. */
static inline uint64_t ulp_between(uint64_t one, uint64_t other, size_t size) {
    uint64_t sign = (uint64_t)1 << (8 * size - 1), from = one & ~sign, to = other & ~sign;
    if ((one ^ other) & sign) return from + to;
    return from > to ? from - to : to - from;
}

/* Says whether two floats pass, although their bits differ. */
static inline int is_close(uint64_t expected_bits, uint64_t actual_bits, size_t size, Tolerance limit) {
    double expected = float_value(expected_bits, size), actual = float_value(actual_bits, size);
    /* Drivers differ in the sign and the payload of a NaN, which any tolerance forgives. */
    if (isnan(expected) && isnan(actual)) return limit.ulp >= 0 || limit.abs >= 0 || limit.rel >= 0;
    if (!isfinite(expected) || !isfinite(actual)) return 0;

    double ulp = (double)ulp_between(expected_bits, actual_bits, size);
    double error = expected > actual ? expected - actual : actual - expected;
    double relative = error == 0 ? 0 : error / (signbit(expected) ? -expected : expected);
    return ulp <= limit.ulp || error <= limit.abs || relative <= limit.rel;
}

static inline void print_scalar(const char *label, uint64_t bits, Scalar scalar) {
    int unused_bits = 64 - 8 * (int)scalar.size;
    int digits = scalar.size == sizeof(double) ? 17 : 9; /* These tell any value from its neighbours. */
    if (scalar.kind == FLOATING) printf("  %s %.*g (%#llx)", label, digits, float_value(bits, scalar.size), (unsigned long long)bits);
    else if (scalar.kind == SIGNED) printf("  %s %lld", label, (long long)(bits << unused_bits) >> unused_bits);
    else printf("  %s %llu", label, (unsigned long long)bits);
}

static inline uint64_t lane_bits(const unsigned char *bytes, Span span, size_t element, size_t lane) {
    uint64_t bits = 0;
    memcpy(&bits, bytes + span.offset + element * span.stride + lane * span.scalar.size, span.scalar.size);
    return bits;
}

/* Compares the outputs in a span with the recorded ones, and prints the first elements that are wrong. */
static inline void compare(const char *name, const Memory *memory, Span span, Tolerance tolerance) {
    if (!memcmp(memory->bytes + span.offset, memory->expected + span.offset, span.count * span.stride)) return;
    size_t wrong = 0;
    for (size_t element = 0; element < span.count; element++) {
        for (size_t lane = 0; lane < span.lanes; lane++) {
            uint64_t expected = lane_bits(memory->expected, span, element, lane);
            uint64_t actual = lane_bits(memory->bytes, span, element, lane);
            if (expected == actual) continue;
            if (span.scalar.kind == FLOATING && is_close(expected, actual, span.scalar.size, tolerance)) continue;
            if (wrong < MAX_PRINTED_ELEMENTS) {
                printf("  %s[%zu]", name, span.first + element);
                if (span.lanes > 1) printf(".s%zx", lane);
                print_scalar("expected", expected, span.scalar);
                print_scalar("got", actual, span.scalar);
                putchar('\n');
            }
            wrong++;
            break;
        }
    }
    if (!wrong) return;

    printf("  %s: %zu of %zu elements differ\n", name, wrong, span.count);
    if (doubt) {
        printf("  but the capture may have a gap: %s\n", doubt);
        unchecked = 1;
    } else {
        failed = 1;
    }
}

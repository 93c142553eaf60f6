
/* ---- Comparing ---- */

enum { MAX_PRINTED_ELEMENTS = 8 };

typedef struct { enum { SIGNED = 'i', UNSIGNED = 'u', FLOATING = 'f' } kind; size_t size; } Scalar;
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

/* A float passes if it is within any one of `ulp`, `abs` and `rel`, and an integer if it is within `int_abs`. Without
 * `has_float_limit`, a float's bits must match. Up to `outliers` values may be beyond the limits. */
typedef struct { int has_float_limit; uint64_t ulp; double abs, rel; uint64_t int_abs, outliers; } Tolerance;
#define EXACT ((Tolerance){0})

/* Values that are compared and counted together, each of `lanes` scalars. The name has `[]` for each index. */
typedef struct { const char *name; Scalar scalar; size_t lanes; Tolerance tolerance; } Field;

/* `count` elements of an array, which are numbered from `first` and lie `stride` bytes apart. */
typedef struct { size_t first, count, stride; } Axis;

/* Values from byte `offset` on, in `rank` nested arrays of which the outermost comes first. */
typedef struct { size_t offset, rank; const Axis *axes; } Span;
#define SPAN(offset, ...) {offset, sizeof((Axis[]){__VA_ARGS__}) / sizeof(Axis), (Axis[]){__VA_ARGS__}}
/* A list of spans, which ends with one that has no axes. */
#define SPANS(...) ((Span[]){__VA_ARGS__, {0}})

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

/* What a value comes to, from the best to the worst. A NaN or an infinity is never an outlier. */
typedef enum { WITHIN_LIMITS, BEYOND_LIMITS, NOT_FINITE } Grade;

/* Grades two floats whose bits differ. */
static inline Grade grade_float(uint64_t expected_bits, uint64_t actual_bits, size_t size, Tolerance limit) {
    double expected = float_value(expected_bits, size), actual = float_value(actual_bits, size);
    /* Drivers differ in the sign and the payload of a NaN, which any limit forgives. */
    if (isnan(expected) && isnan(actual)) return limit.has_float_limit ? WITHIN_LIMITS : BEYOND_LIMITS;
    if (!isfinite(expected) || !isfinite(actual)) return NOT_FINITE;

    uint64_t ulp = ulp_between(expected_bits, actual_bits, size);
    double error = expected > actual ? expected - actual : actual - expected;
    double relative = error == 0 ? 0 : error / (signbit(expected) ? -expected : expected);
    int is_close = ulp <= limit.ulp || error <= limit.abs || relative <= limit.rel;
    return limit.has_float_limit && is_close ? WITHIN_LIMITS : BEYOND_LIMITS;
}

static inline Grade grade_integer(uint64_t expected, uint64_t actual, Scalar scalar, Tolerance limit) {
    /* With their signs flipped, signed integers have the order of their bits. */
    uint64_t sign = (uint64_t)(scalar.kind == SIGNED) << (8 * scalar.size - 1);
    uint64_t from = expected ^ sign, to = actual ^ sign;
    return (from > to ? from - to : to - from) <= limit.int_abs ? WITHIN_LIMITS : BEYOND_LIMITS;
}

/* The bytes need not be aligned, as they are not in a packed struct. */
static inline uint64_t lane_bits(const unsigned char *value, Scalar scalar, size_t lane) {
    uint64_t bits = 0;
    memcpy(&bits, value + lane * scalar.size, scalar.size);
    return bits;
}

/* Grades the value at `offset` by its worst lane, whose number it leaves in `worst_lane`. */
static inline Grade grade(const Memory *memory, const Field *field, size_t offset, size_t *worst_lane) {
    Scalar scalar = field->scalar;
    Grade worst = WITHIN_LIMITS;
    for (size_t lane = 0; lane < field->lanes; lane++) {
        uint64_t expected = lane_bits(memory->expected + offset, scalar, lane);
        uint64_t actual = lane_bits(memory->bytes + offset, scalar, lane);
        if (expected == actual) continue;
        Grade own = scalar.kind == FLOATING ? grade_float(expected, actual, scalar.size, field->tolerance)
                                            : grade_integer(expected, actual, scalar, field->tolerance);
        if (own <= worst) continue;
        worst = own;
        *worst_lane = lane;
    }
    return worst;
}

/* Counts the values in one element of the array before `axis`. For axis 0, those are all the span's. */
static inline size_t values_from(const Span *span, size_t axis) {
    size_t values = 1;
    for (; axis < span->rank; axis++) values *= span->axes[axis].count;
    return values;
}

/* Returns where a value of a span starts. They are numbered from 0, in the order of memory. */
static inline size_t offset_of(const Span *span, size_t value) {
    size_t offset = span->offset;
    for (size_t axis = span->rank; axis-- > 0; value /= span->axes[axis].count)
        offset += value % span->axes[axis].count * span->axes[axis].stride;
    return offset;
}

/* Prints the name of a value of a span, or without a span that of the whole field. */
static inline void print_name(const char *name, const Span *span, size_t value) {
    printf("  ");
    for (size_t axis = 0; *name; name++) {
        if (strncmp(name, "[]", 2)) {
            putchar(*name);
            continue;
        }
        if (span && axis < span->rank)
            printf("[%zu]", span->axes[axis].first + value / values_from(span, axis + 1) % span->axes[axis].count);
        axis++;
        name++;
    }
}

static inline void print_scalar(const char *label, uint64_t bits, Scalar scalar) {
    int unused_bits = 64 - 8 * (int)scalar.size;
    int digits = scalar.size == sizeof(double) ? 17 : 9; /* These tell any value from its neighbours. */
    if (scalar.kind == FLOATING) printf("  %s %.*g (%#llx)", label, digits, float_value(bits, scalar.size), (unsigned long long)bits);
    else if (scalar.kind == SIGNED) printf("  %s %lld", label, (long long)(bits << unused_bits) >> unused_bits);
    else printf("  %s %llu", label, (unsigned long long)bits);
}

/* A value that is beyond the limits. */
typedef struct { const Span *span; size_t value, lane; } Wrong;

static inline void print_wrong(const Memory *memory, const Field *field, Wrong wrong) {
    size_t offset = offset_of(wrong.span, wrong.value);
    print_name(field->name, wrong.span, wrong.value);
    if (field->lanes > 1) printf(".s%zx", wrong.lane);
    print_scalar("expected", lane_bits(memory->expected + offset, field->scalar, wrong.lane), field->scalar);
    print_scalar("got", lane_bits(memory->bytes + offset, field->scalar, wrong.lane), field->scalar);
    putchar('\n');
}

/* Says whether all the bytes from the first value of a span to its last are as recorded. */
static inline int is_unchanged(const Memory *memory, const Field *field, const Span *span) {
    size_t end = offset_of(span, values_from(span, 0) - 1) + field->lanes * field->scalar.size;
    return !memcmp(memory->bytes + span->offset, memory->expected + span->offset, end - span->offset);
}

/* Compares the outputs in some spans with the recorded ones, and prints the first elements that are wrong. */
static inline void compare(const Memory *memory, Field field, const Span *spans) {
    Wrong first[MAX_PRINTED_ELEMENTS];
    size_t total = 0, wrong = 0, not_finite = 0;
    for (const Span *span = spans; span->axes; span++) {
        size_t values = values_from(span, 0);
        total += values;
        if (is_unchanged(memory, &field, span)) continue;
        for (size_t value = 0, lane = 0; value < values; value++) {
            Grade own = grade(memory, &field, offset_of(span, value), &lane);
            if (own == WITHIN_LIMITS) continue;
            if (wrong < MAX_PRINTED_ELEMENTS) first[wrong] = (Wrong){span, value, lane};
            wrong++;
            not_finite += own == NOT_FINITE;
        }
    }
    if (wrong <= field.tolerance.outliers && !not_finite) return;

    for (size_t index = 0; index < wrong && index < MAX_PRINTED_ELEMENTS; index++) print_wrong(memory, &field, first[index]);
    print_name(field.name, NULL, 0);
    printf(": %zu of %zu elements differ\n", wrong, total);
    if (doubt) {
        printf("  but the capture may have a gap: %s\n", doubt);
        unchecked = 1;
    } else {
        failed = 1;
    }
}

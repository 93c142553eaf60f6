
/* ---- Comparing fields that are too many to stand in the program ---- */

/* Reads a span's line: its offset, its rank, and the members of each axis. */
static inline Span read_span(FILE *list, const char *path) {
    Span span;
    if (fscanf(list, "%zu %zu", &span.offset, &span.rank) != 2) fail("cannot read", path);
    Axis *axes = zeros(span.rank * sizeof *axes);
    for (Axis *axis = axes; axis < axes + span.rank; axis++)
        if (fscanf(list, "%zu %zu %zu", &axis->first, &axis->count, &axis->stride) != 3) fail("cannot read", path);
    span.axes = axes;
    return span;
}

/* Reads a field's line up to its name: its scalar, its lanes, the members of its tolerance, and its number of spans.
 * Returns that number, or 0 at the end of the list. */
static inline size_t read_field(FILE *list, const char *path, Field *field) {
    Tolerance *limit = &field->tolerance;
    char kind;
    size_t spans;
    if (fscanf(list, " %c", &kind) != 1) return 0;
    field->scalar.kind = kind;
    if (fscanf(list, "%zu %zu %d %" SCNu64 " %lf %lf %" SCNu64 " %" SCNu64 " %zu ", &field->scalar.size, &field->lanes,
               &limit->has_float_limit, &limit->ulp, &limit->abs, &limit->rel, &limit->int_abs, &limit->outliers,
               &spans) != 9)
        fail("cannot read", path);
    return spans;
}

/* Compares each field of a list, in which a field's line is followed by those of its spans. */
static inline void compare_listed(const Memory *memory, const char *path) {
    FILE *list = fopen(path, "r");
    if (!list) fail("cannot read", path);
    Field field;
    char *name = NULL;
    size_t room = 0;
    for (size_t count; (count = read_field(list, path, &field));) {
        if (getline(&name, &room, list) < 0) fail("cannot read", path);
        name[strcspn(name, "\r\n")] = '\0';
        field.name = name;
        Span *spans = zeros((count + 1) * sizeof *spans);
        for (size_t index = 0; index < count; index++) spans[index] = read_span(list, path);
        compare(memory, field, spans);
        for (size_t index = 0; index < count; index++) free((void *)spans[index].axes);
        free(spans);
    }
    if (!feof(list)) fail("cannot read", path);
    free(name);
    fclose(list);
}

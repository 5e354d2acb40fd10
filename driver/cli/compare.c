/* `aclsim compare`: finds the first layer at which two tensor dumps diverge. */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "driver/cli/cli.h"
#include "driver/cli/dump_index.h"
#include "isa/base/dtype.h"
#include "isa/numbers/formats.h"

#define DIVERGED 1
#define TROUBLE 2 /* as cmp and diff */

typedef struct difference {
    double error; /* the largest, over the reference's largest magnitude; or infinity */
    int64_t place, count;
    double values[2]; /* at that place */
} difference;

typedef struct comparison {
    dump_index dumps[2]; /* the reference first */
    double tolerance;
    cli_list ignored;
    bool lists_all;
    size_t compared, diverged;
    double largest_error;
    byte_buffer verdict;
} comparison;

static uint64_t bits_at(const npy_array *array, int64_t place)
{
    return num_load(array->type, (const char *)array->data + place * dtype_bytes(array->type));
}

/* Integers and special values must be equal. */
static double gap_at(const npy_array *arrays, int64_t place, double values[2])
{
    uint64_t a = bits_at(&arrays[0], place), b = bits_at(&arrays[1], place);
    values[0] = num_to_double(arrays[0].type, a);
    values[1] = num_to_double(arrays[1].type, b);
    if (!dtype_is_float(arrays[0].type) && !dtype_is_float(arrays[1].type))
        return num_to_register(arrays[0].type, a) == num_to_register(arrays[1].type, b) ? 0
                                                                                        : INFINITY;
    if (isfinite(values[0]) && isfinite(values[1]))
        return fabs(values[0] - values[1]);
    return values[0] == values[1] || (isnan(values[0]) && isnan(values[1])) ? 0 : INFINITY;
}

static difference measure(const npy_array *arrays, double tolerance)
{
    difference found = {0};
    int64_t count = shape_elements(&arrays[0].shape);
    double scale = 0, largest = 0, values[2];
    for (int64_t i = 0; i < count; i++) {
        double value = fabs(num_to_double(arrays[0].type, bits_at(&arrays[0], i)));
        scale = isfinite(value) && value > scale ? value : scale;
    }
    scale = scale > 0 ? scale : 1;
    for (int64_t i = 0; i < count; i++) {
        double gap = gap_at(arrays, i, values);
        found.count += gap / scale > tolerance;
        if (gap > largest) {
            largest = gap;
            found = (difference){gap / scale, i, found.count, {values[0], values[1]}};
        }
    }
    return found;
}

/* A model's names go to a terminal. */
static void put_name(byte_buffer *out, const json_t *line, const char *key)
{
    for (const char *at = dump_line_text(line, key); *at; at++)
        buffer_printf(out, "%c", (unsigned char)*at < ' ' ? '?' : *at);
}

static void put_place(byte_buffer *out, const tensor_shape *shape, int64_t place)
{
    tensor_shape at = *shape;
    for (int d = at.rank; d-- > 0; place /= shape->dims[d])
        at.dims[d] = place % shape->dims[d];
    buffer_printf(out, "%s", shape_format(&at).text);
}

static void explain(comparison *c, const json_t *const *lines, const npy_array *arrays,
                    const difference *found)
{
    byte_buffer *out = &c->verdict;
    buffer_printf(out, "First to diverge: layer ");
    put_name(out, lines[0], "layer");
    buffer_printf(out, ", %s %lld (", dump_line_text(lines[0], "side"),
                  dump_line_number(lines[0], "index"));
    put_name(out, lines[0], "model");
    buffer_printf(out, ", step %lld, device %lld)\n", dump_line_number(lines[0], "step"),
                  dump_line_number(lines[0], "device"));
    if (found->count) {
        buffer_printf(out, "  %lld of %lld elements differ; the worst is at ",
                      (long long)found->count, (long long)shape_elements(&arrays[0].shape));
        put_place(out, &arrays[0].shape, found->place);
        buffer_printf(out, ": %.9g against %.9g\n", found->values[0], found->values[1]);
    } else {
        buffer_printf(out, "  the shapes differ\n");
    }
    for (int i = 0; i < 2; i++)
        buffer_printf(out, "  %s %s in %s/%s\n", dump_line_text(lines[i], "dtype"),
                      shape_format(&arrays[i].shape).text, c->dumps[i].folder,
                      dump_line_text(lines[i], "file"));
}

static void judge(comparison *c, const json_t *const *lines, const npy_array *arrays)
{
    difference found = shape_equal(&arrays[0].shape, &arrays[1].shape)
                           ? measure(arrays, c->tolerance)
                           : (difference){.error = INFINITY};
    bool diverges = found.error > c->tolerance;
    c->compared++;
    c->largest_error = fmax(c->largest_error, found.error);
    if (diverges && !c->diverged++)
        explain(c, lines, arrays, &found);
    if (!c->lists_all)
        return;
    byte_buffer layer = {0};
    put_name(&layer, lines[0], "layer");
    printf("%c %9.2e  %-8s %-8s  step %lld  %s %lld of %s\n", diverges ? '!' : ' ', found.error,
           dump_line_text(lines[0], "dtype"), dump_line_text(lines[1], "dtype"),
           dump_line_number(lines[0], "step"), dump_line_text(lines[0], "side"),
           dump_line_number(lines[0], "index"), layer.size ? layer.data : "");
    buffer_free(&layer);
}

static bool is_ignored(const comparison *c, const json_t *line)
{
    for (size_t i = 0; i < c->ignored.count; i++)
        if (!fnmatch(c->ignored.items[i], dump_line_text(line, "layer"), 0) ||
            !fnmatch(c->ignored.items[i], dump_line_text(line, "tensor"), 0))
            return true;
    return false;
}

static aclsim_status compare_all(comparison *c, char **paths, aclsim_error *error)
{
    TRY(dump_index_read(paths[0], &c->dumps[0], error));
    TRY(dump_index_read(paths[1], &c->dumps[1], error));
    json_t *tensors = c->dumps[0].tensors;
    for (void *at = json_object_iter(tensors); at; at = json_object_iter_next(tensors, at)) {
        const json_t *lines[] = {json_object_iter_value(at),
                                 json_object_get(c->dumps[1].tensors, json_object_iter_key(at))};
        if (!lines[1] || is_ignored(c, lines[0]) || is_ignored(c, lines[1]))
            continue;
        npy_array arrays[2] = {0};
        TRY(dump_line_load(&c->dumps[0], lines[0], &arrays[0], error));
        aclsim_status status = dump_line_load(&c->dumps[1], lines[1], &arrays[1], error);
        if (status == ACLSIM_OK) {
            judge(c, lines, arrays);
            free(arrays[1].data);
        }
        free(arrays[0].data);
        TRY(status);
    }
    if (!c->compared)
        return set_error(error, ACLSIM_INVALID, "%.400s and %.400s have no tensor in common",
                         c->dumps[0].folder, c->dumps[1].folder);
    return ACLSIM_OK;
}

static int conclude(const comparison *c)
{
    printf("Compared %zu tensors, of %zu in %s and %zu in %s\n", c->compared,
           json_object_size(c->dumps[0].tensors), c->dumps[0].folder,
           json_object_size(c->dumps[1].tensors), c->dumps[1].folder);
    if (c->diverged)
        printf("%zu diverge%s by more than %g\n%s", c->diverged, c->diverged == 1 ? "s" : "",
               c->tolerance, c->verdict.size ? c->verdict.data : "");
    else
        printf("None diverges by more than %g; the largest error is %.2g\n", c->tolerance,
               c->largest_error);
    return c->diverged ? DIVERGED : 0;
}

int cli_compare(int argc, char **argv)
{
    comparison c = {0};
    const char *tolerance = "0.01";
    const cli_flag flags[] = {
        {"tolerance", 0, "X", "the error allowed, over a tensor's largest magnitude; 0.01",
         .value = &tolerance},
        {"ignore", 0, "PATTERN", "leave out these layers or tensors; repeatable",
         .values = &c.ignored},
        {"all", 0, NULL, "list every tensor's error", .on = &c.lists_all},
        {0},
    };
    int first = cli_parse(
        &(cli_syntax){.usage = "aclsim compare [options] REFERENCE_DUMP OTHER_DUMP",
                      .about =
                          "Names the first layer at which two tensor dumps diverge. Exits with 0\n"
                          "if none does, with 1 if one does, and with 2 if it cannot tell.",
                      .flags = flags,
                      .min_operands = 2,
                      .max_operands = 2},
        argc, argv);
    char *end;
    aclsim_error error;
    int status = TROUBLE;
    c.tolerance = strtod(tolerance, &end);
    if (*end || end == tolerance || !isfinite(c.tolerance) || c.tolerance < 0)
        cli_usage_error("--tolerance takes a number from 0 up, not '%s'", tolerance);
    else if (compare_all(&c, argv + first, &error) != ACLSIM_OK)
        cli_fail("%s", error.message);
    else
        status = conclude(&c);
    dump_index_free(&c.dumps[0]);
    dump_index_free(&c.dumps[1]);
    buffer_free(&c.verdict);
    free((void *)c.ignored.items);
    return status;
}

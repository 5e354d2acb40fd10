#include "driver/cli/atc_gears.h"

#include <stdlib.h>
#include <string.h>

/* ---- Gears from ranges: one for each combination of sizes ---- */

typedef struct size_range {
    const char *symbol; /* the model's name for the dimension, or NULL */
    int64_t low, high;
} size_range;

static const char *symbol_of(const onnx_file *file, const char *name, int dimension)
{
    size_t count;
    const onnx_input *inputs = onnx_inputs(file, &count);
    for (size_t i = 0; i < count; i++)
        if (!strcmp(inputs[i].name, name) && dimension < inputs[i].shape.rank)
            return inputs[i].symbols[dimension];
    return NULL;
}

static bool same_range(size_range a, size_range b)
{
    return a.symbol && b.symbol && !strcmp(a.symbol, b.symbol) && a.low == b.low &&
           a.high == b.high;
}

/* Gives the range's place in the key. Dimensions that the model names alike share one. */
static aclsim_status add_range(gear_plan *plan, size_range *ranges, size_range range, size_t *place,
                               aclsim_error *error)
{
    for (*place = 0; *place < plan->key_count; ++*place)
        if (same_range(ranges[*place], range))
            return ACLSIM_OK;
    size_t sizes = range.high - range.low + 1, before = plan->count;
    if (before * sizes > MODEL_MAX_GEARS)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "the ranges allow more than %d sets of shapes, and each is compiled; "
                         "narrow them, or list the shapes with --dynamic_dims",
                         MODEL_MAX_GEARS);
    plan->count *= sizes;
    ranges[plan->key_count++] = range;
    for (size_t gear = 0; gear < plan->count; gear++) {
        memmove(plan->keys[gear], plan->keys[gear % before], sizeof plan->keys[gear]);
        plan->keys[gear][*place] = range.low + (int64_t)(gear / before);
    }
    return ACLSIM_OK;
}

static aclsim_status plan_ranges(const onnx_file *file, gear_plan *plan, aclsim_error *error)
{
    size_range ranges[GEAR_MAX_KEY] = {{0}};
    plan->count = 1;
    for (size_t i = 0; i < plan->shapes.count; i++) {
        input_shape *input = &plan->shapes.items[i];
        for (int at = 0; at < input->shape.rank; at++) {
            size_range range = {symbol_of(file, input->name, at), input->shape.dims[at],
                                input->high[at]};
            size_t place;
            if (range.low < 0)
                return set_error(error, ACLSIM_UNSUPPORTED,
                                 "%s has a dimension of -1, which needs --dynamic_batch_size, "
                                 "--dynamic_image_size or --dynamic_dims; or give a range, as 1~8",
                                 input->name);
            if (range.low == range.high)
                continue;
            TRY(add_range(plan, ranges, range, &place, error));
            input->shape.dims[at] = ~(int64_t)place;
            plan->dynamism = MODEL_DYNAMIC_RANGES;
        }
    }
    return ACLSIM_OK;
}

/* ---- Gears from a list ---- */

static aclsim_status place_open_dims(gear_plan *plan, input_shape *input, aclsim_error *error)
{
    size_t first = plan->dynamism == MODEL_DYNAMIC_DIMS ? plan->key_count : 0, place = first;
    for (int at = 0; at < input->shape.rank; at++) {
        if (input->shape.dims[at] != input->high[at])
            return set_error(error, ACLSIM_INVALID, "%s has a range; write -1", input->name);
        if (input->shape.dims[at] >= 0)
            continue;
        if (plan->dynamism == MODEL_DYNAMIC_BATCH && at > 0)
            return set_error(error, ACLSIM_INVALID, "only the first dimension of %s may be -1",
                             input->name);
        input->shape.dims[at] = ~(int64_t)place++;
    }
    if (plan->dynamism == MODEL_DYNAMIC_IMAGE && place != 0 && place != 2)
        return set_error(error, ACLSIM_INVALID, "%s needs -1 for its height and width alone",
                         input->name);
    if (place > GEAR_MAX_KEY)
        return set_error(error, ACLSIM_INVALID, "more than %d dimensions are -1", GEAR_MAX_KEY);
    plan->key_count = max_i64(plan->key_count, place);
    return ACLSIM_OK;
}

static aclsim_status add_gear(gear_plan *plan, char *text, aclsim_error *error)
{
    if (plan->count == MODEL_MAX_GEARS)
        return set_error(error, ACLSIM_INVALID, "there are more than %d gears", MODEL_MAX_GEARS);
    int64_t *key = plan->keys[plan->count++], size;
    size_t count = 0;
    for (char *item; (item = list_take(&text, ",")); count++) {
        if (!parse_dimension(item, &size) || size < 1)
            return set_error(error, ACLSIM_INVALID, "'%s' is not a size", item);
        if (count < plan->key_count)
            key[count] = size;
    }
    if (count != plan->key_count)
        return set_error(error, ACLSIM_INVALID,
                         "gear %zu has %zu sizes, and --input_shape needs %zu", plan->count, count,
                         plan->key_count);
    for (size_t gear = 0; gear + 1 < plan->count; gear++)
        if (!memcmp(plan->keys[gear], key, count * sizeof *key))
            return set_error(error, ACLSIM_INVALID, "gear %zu repeats gear %zu", plan->count,
                             gear + 1);
    return ACLSIM_OK;
}

static aclsim_status plan_list(const char *list, gear_plan *plan, aclsim_error *error)
{
    for (size_t i = 0; i < plan->shapes.count; i++)
        TRY(place_open_dims(plan, &plan->shapes.items[i], error));
    if (!plan->key_count)
        return set_error(error, ACLSIM_INVALID, "it needs an --input_shape with -1 in it");
    const char *separators = plan->dynamism == MODEL_DYNAMIC_BATCH ? ",;" : ";";
    char *copy = strdup(list), *rest = copy;
    aclsim_status status = copy ? ACLSIM_OK : out_of_memory(error);
    for (char *item; status == ACLSIM_OK && (item = list_take(&rest, separators));)
        status = add_gear(plan, item, error);
    free(copy);
    if (status == ACLSIM_OK && !plan->count)
        return set_error(error, ACLSIM_INVALID, "there are no gears");
    return status;
}

static aclsim_status blame(const char *flag, aclsim_status status, aclsim_error *error)
{
    if (status != ACLSIM_OK)
        error_prefix(error, "--%s", flag);
    return status;
}

aclsim_status gear_plan_read(const atc_flags *flags, const onnx_file *file, gear_plan *plan,
                             aclsim_error *error)
{
    const struct {
        const char *flag, *value;
    } lists[] = {
        [MODEL_DYNAMIC_BATCH] = {"dynamic_batch_size", flags->dynamic_batch_size},
        [MODEL_DYNAMIC_IMAGE] = {"dynamic_image_size", flags->dynamic_image_size},
        [MODEL_DYNAMIC_DIMS] = {"dynamic_dims", flags->dynamic_dims},
    };
    for (model_dynamism kind = 0; kind < COUNT_OF(lists); kind++) {
        if (lists[kind].value && plan->dynamism != MODEL_STATIC)
            return set_error(error, ACLSIM_INVALID, "--%s and --%s exclude each other",
                             lists[plan->dynamism].flag, lists[kind].flag);
        if (lists[kind].value)
            plan->dynamism = kind;
    }
    const char *shapes = flags->input_shape ? flags->input_shape : "";
    TRY(blame("input_shape", input_shapes_parse(shapes, true, &plan->shapes, error), error));
    if (plan->dynamism == MODEL_STATIC)
        return blame("input_shape", plan_ranges(file, plan, error), error);
    return blame(lists[plan->dynamism].flag, plan_list(lists[plan->dynamism].value, plan, error),
                 error);
}

void gear_plan_bind(const gear_plan *plan, size_t gear, onnx_binding *bindings)
{
    for (size_t i = 0; i < plan->shapes.count; i++) {
        tensor_shape shape = plan->shapes.items[i].shape;
        for (int at = 0; at < shape.rank; at++)
            if (shape.dims[at] < 0)
                shape.dims[at] = plan->keys[gear][~shape.dims[at]];
        bindings[i] = (onnx_binding){.name = plan->shapes.items[i].name, .shape = shape};
    }
}

uint8_t gear_plan_open_dims(const gear_plan *plan, const char *input)
{
    const input_shape *given = input_shapes_find(&plan->shapes, input);
    uint8_t bits = 0;
    for (int at = 0; given && at < given->shape.rank; at++)
        bits |= (given->shape.dims[at] < 0) << at;
    return bits;
}

/* The operator table: finding a row, and the checks that every operator shares. */
#include <pthread.h>
#include <string.h>

#include "driver/kernels/steps.h"
#include "isa/base/dtype.h"

#define INDEX_SLOTS 2048 /* several times the number of operators */
#define ANY_NUMBER 255

static const op_def *const families[] = {
#define OP_FAMILY(name) op_##name##_defs,
#include "driver/kernels/families.def"
#undef OP_FAMILY
    NULL,
};

static const op_def *index_slots[INDEX_SLOTS];
static pthread_once_t index_once = PTHREAD_ONCE_INIT;

/* The slot that holds this type, or the empty one where it belongs. */
static const op_def **find_slot(const char *type)
{
    size_t slot = hash_bytes(type, strlen(type), 0) % INDEX_SLOTS;
    while (index_slots[slot] && strcmp(index_slots[slot]->type, type) != 0)
        slot = (slot + 1) % INDEX_SLOTS;
    return &index_slots[slot];
}

static void build_index(void)
{
    for (const op_def *const *family = families; *family; family++)
        for (const op_def *def = *family; def->type; def++)
            *find_slot(def->type) = def;
}

const op_def *op_find(const char *type)
{
    pthread_once(&index_once, build_index);
    return type ? *find_slot(type) : NULL;
}

bool op_exists(const char *type)
{
    return op_find(type) != NULL;
}

const char *op_type_at(size_t index)
{
    for (const op_def *const *family = families; *family; family++)
        for (const op_def *def = *family; def->type; def++)
            if (index-- == 0)
                return def->type;
    return NULL;
}

static bool needs_constant(const op_def *def, size_t input)
{
    return def && input < 32 && (def->constant_inputs >> input & 1);
}

bool op_needs_constant(const char *type, size_t input)
{
    return needs_constant(op_find(type), input);
}

bool op_keeps_constant(const op_def *def, const op_tensor *input, size_t index)
{
    return input->constant && input->type != ACLSIM_NO_TYPE &&
           (needs_constant(def, index) || shape_elements(&input->shape) == 1);
}

static aclsim_status check_view(const op_tensor *tensor, aclsim_error *error)
{
    if (!dtype_is_valid(tensor->type))
        return set_error(error, ACLSIM_UNSUPPORTED, "data type %d is not supported", tensor->type);
    TRY(shape_check(&tensor->shape, error));
    for (int d = 0; d < tensor->shape.rank && shape_elements(&tensor->shape); d++) {
        int64_t steps = tensor->shape.dims[d] - 1, stride = tensor->strides[d];
        if (steps && (stride > SHAPE_MAX_ELEMENTS / steps || stride < -SHAPE_MAX_ELEMENTS / steps))
            return set_error(error, ACLSIM_INVALID, "stride %lld is too large", (long long)stride);
    }
    return ACLSIM_OK;
}

static aclsim_status check_tensors(const char *role, const op_tensor *tensors, size_t count,
                                   size_t least, size_t most, aclsim_error *error)
{
    if (count < least || (count > most && most != ANY_NUMBER)) {
        size_t bound = count < least ? least : most;
        const char *side = least == most ? "" : count < least ? "at least " : "at most ";
        return set_error(error, ACLSIM_INVALID, "needs %s%zu %s%s, not %zu", side, bound, role,
                         bound == 1 ? "" : "s", count);
    }
    for (size_t i = 0; tensors && i < count; i++) {
        bool absent = tensors[i].type == ACLSIM_NO_TYPE;
        if (absent && i < least)
            return set_error(error, ACLSIM_INVALID, "%s %zu is missing", role, i);
        aclsim_status status = absent ? ACLSIM_OK : check_view(&tensors[i], error);
        if (status != ACLSIM_OK) {
            error_prefix(error, "%s %zu", role, i);
            return status;
        }
    }
    return ACLSIM_OK;
}

static aclsim_status check_operands(const op_def *def, const op_call *call, aclsim_error *error)
{
    TRY(check_tensors("input", call->inputs, call->input_count, def->min_inputs, def->max_inputs,
                      error));
    TRY(check_tensors("output", NULL, call->output_count, def->min_outputs, def->max_outputs,
                      error));
    for (size_t i = 0; i < call->input_count; i++) {
        const op_tensor *input = op_input(call, i);
        if (input && needs_constant(def, i) && !input->constant && shape_elements(&input->shape))
            return set_error(error, ACLSIM_INVALID,
                             "the values of input %zu must be known on the host", i);
    }
    return ACLSIM_OK;
}

aclsim_status op_check_outputs(const op_def *def, const op_call *call, aclsim_error *error)
{
    return check_tensors("output", call->outputs, call->output_count, def->min_outputs,
                         def->max_outputs, error);
}

static aclsim_status check_call(const op_call *call, const op_def **def, aclsim_error *error)
{
    *def = op_find(call->type);
    if (!*def)
        return set_error(error, ACLSIM_NOT_FOUND, "there is no operator of type '%s'",
                         call->type ? call->type : "");
    aclsim_status status = check_operands(*def, call, error);
    if (status != ACLSIM_OK)
        error_prefix(error, "%s", call->type);
    return status;
}

aclsim_status op_infer(const op_call *call, op_tensor *outputs, aclsim_error *error)
{
    const op_def *def;
    TRY(check_call(call, &def, error));
    if (outputs != call->outputs)
        for (size_t i = 0; i < call->output_count; i++)
            outputs[i] = (op_tensor){.type = ACLSIM_NO_TYPE};
    aclsim_status status = def->infer(def, call, outputs, error);
    for (size_t i = 0; status == ACLSIM_OK && i < call->output_count; i++)
        if ((status = shape_check(&outputs[i].shape, error)) == ACLSIM_OK)
            outputs[i] = op_packed(outputs[i].type, &outputs[i].shape);
    if (status != ACLSIM_OK)
        error_prefix(error, "%s", call->type);
    return status;
}

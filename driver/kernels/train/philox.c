/*
 * Random numbers from a key and a counter in device memory, on the AI CPU. The generator is
 * Philox 4x32-10 (Salmon et al., 2011), used so that a seed gives the numbers of TensorFlow's CPU.
 */
#include <math.h>
#include <string.h>

#include "driver/kernels/math/elementwise.h"

#define BLOCKS_PER_TRUNCATED_GROUP 256
#define OPERATIONS_PER_NUMBER 20

typedef enum distribution { UNIFORM, NORMAL, TRUNCATED } distribution;
typedef struct block {
    uint32_t words[4];
} block;

static block philox(uint64_t key, unsigned __int128 counter)
{
    uint32_t a = counter, b = counter >> 32, c = counter >> 64, d = counter >> 96;
    uint32_t key_low = key, key_high = key >> 32;
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)0xD2511F53 * a, second = (uint64_t)0xCD9E8D57 * c;
        a = (uint32_t)(second >> 32) ^ b ^ key_low;
        b = (uint32_t)second;
        c = (uint32_t)(first >> 32) ^ d ^ key_high;
        d = (uint32_t)first;
        key_low += 0x9E3779B9;
        key_high += 0xBB67AE85;
    }
    return (block){{a, b, c, d}};
}

/* The low bits of a word as a fraction. */
static float fraction(uint32_t word, int bits)
{
    return (float)(word & ((1U << bits) - 1)) / (float)(1U << bits);
}

static void box_muller(const uint32_t *words, float *pair)
{
    double radius = sqrt(-2 * log((double)fmaxf(fraction(words[0], 23), 1e-7F)));
    double angle = (float)(2 * M_PI * fraction(words[1], 23));
    pair[0] = (float)(sin(angle) * radius);
    pair[1] = (float)(cos(angle) * radius);
}

typedef struct drawing {
    distribution kind;
    int fraction_bits; /* of the result's type, so that converting a uniform number is exact */
} drawing;

static void draw_group(const drawing *d, uint64_t key, unsigned __int128 counter, int64_t group,
                       float *numbers)
{
    counter += (unsigned __int128)group * (d->kind == TRUNCATED ? BLOCKS_PER_TRUNCATED_GROUP : 1);
    for (int count = 0; count < 4;) {
        block bits = philox(key, counter++);
        float drawn[4];
        for (int i = 0; d->kind == UNIFORM && i < 4; i++)
            drawn[i] = fraction(bits.words[i], d->fraction_bits);
        for (int i = 0; d->kind != UNIFORM && i < 4; i += 2)
            box_muller(bits.words + i, drawn + i);
        for (int i = 0; i < 4 && count < 4; i++)
            if (d->kind != TRUNCATED || fabsf(drawn[i]) < 2)
                numbers[count++] = drawn[i];
    }
}

static aclsim_status run_draw(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                              aclsim_error *error)
{
    (void)work;
    (void)error;
    const uint64_t *key = tensors[0].data, *halves = tensors[1].data;
    unsigned __int128 counter =
        (unsigned __int128)halves[tensors[1].view.strides[0]] << 64 | halves[0];
    int64_t count = shape_elements(&tensors[2].view.shape);
    for (int64_t first = 0; first < count; first += 4) {
        float numbers[4];
        draw_group(params, *key, counter, first / 4, numbers);
        memcpy((float *)tensors[2].data + first, numbers,
               min_i64(count - first, 4) * sizeof(float));
    }
    return ACLSIM_OK;
}

static aclsim_status check_list(const op_call *call, size_t input, uint32_t types, int64_t length,
                                aclsim_error *error)
{
    const op_tensor *list = &call->inputs[input];
    if (list->shape.rank != 1 || list->shape.dims[0] < length)
        return set_error(error, ACLSIM_INVALID, "input %zu must be a list of %lld or more", input,
                         (long long)length);
    return check_type(list, input, types, error);
}

static aclsim_status draw_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    (void)def;
    TRY(check_list(call, 0, TYPES_INTEGER, 0, error));
    TRY(check_list(call, 1, ACLSIM_TYPE_BIT(U64), 1, error));
    TRY(check_list(call, 2, ACLSIM_TYPE_BIT(U64), 2, error));
    int64_t type = op_attr_int(call, "dtype", ACLSIM_F32), rank = call->inputs[0].shape.dims[0];
    if (!dtype_is_float(type) || type == ACLSIM_F64)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "attribute dtype must be a float of up to 32 bits");
    int64_t dims[SHAPE_MAX_RANK] = {0};
    for (int i = 0; i < rank && i < SHAPE_MAX_RANK; i++)
        dims[i] = op_constant_int(&call->inputs[0], i);
    outputs[0].type = (aclsim_dtype)type;
    return shape_make(&outputs[0].shape, (int)min_i64(rank, SHAPE_MAX_RANK + 1), dims, error);
}

static aclsim_status draw_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    const op_tensor *result = &call->outputs[0].view;
    bool direct = result->type == ACLSIM_F32 && op_is_packed(result);
    plan_tensor numbers = direct ? call->outputs[0] : plan_temporary(p, ACLSIM_F32, &result->shape);
    drawing d = {*(const distribution *)call->def->data, result->type == ACLSIM_F32   ? 23
                                                         : result->type == ACLSIM_F16 ? 10
                                                                                      : 7};
    TRY(plan_cpu(p,
                 &(plan_cpu_step){run_draw, &d, sizeof d, call->inputs + 1, &numbers, 2, 1,
                                  shape_elements(&result->shape) * OPERATIONS_PER_NUMBER},
                 error));
    return direct ? ACLSIM_OK : plan_copy(p, &call->outputs[0], &numbers, error);
}

/* ---- A seed of two numbers, scrambled into a key and a counter ---- */

static aclsim_status run_scramble(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                                  aclsim_error *error)
{
    (void)params;
    (void)work;
    (void)error;
    uint64_t seed[2], *key = tensors[1].data, *counter = tensors[2].data;
    for (int i = 0; i < 2; i++) {
        int64_t at = i * tensors[0].view.strides[0];
        seed[i] = tensors[0].view.type == ACLSIM_I32 ? ((const int32_t *)tensors[0].data)[at]
                                                     : ((const int64_t *)tensors[0].data)[at];
    }
    block mixed = philox(0x02461E293EC8F720, (unsigned __int128)seed[1] << 64 | seed[0]);
    *key = (uint64_t)mixed.words[1] << 32 | mixed.words[0];
    counter[0] = 0;
    counter[tensors[2].view.strides[0]] = (uint64_t)mixed.words[3] << 32 | mixed.words[2];
    return ACLSIM_OK;
}

static aclsim_status scramble_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    (void)def;
    for (int i = 0; i < 2; i++)
        outputs[i] = (op_tensor){.type = ACLSIM_U64, .shape = {1, {i + 1}}};
    return check_list(call, 0, ACLSIM_TYPE_BIT(I32) | ACLSIM_TYPE_BIT(I64), 2, error);
}

static aclsim_status scramble_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    return plan_cpu(p,
                    &(plan_cpu_step){run_scramble, NULL, 0, call->inputs, call->outputs, 1, 2,
                                     4 * (int64_t)OPERATIONS_PER_NUMBER},
                    error);
}

#define DRAW(type, kind)                                                                           \
    {                                                                                              \
        type, 3, 3, 1, 1, 1, draw_infer, draw_plan, &(const distribution)                          \
        {                                                                                          \
            kind                                                                                   \
        }                                                                                          \
    }

const op_def op_philox_defs[] = {
    DRAW("StatelessRandomUniformV2", UNIFORM),
    DRAW("StatelessRandomNormalV2", NORMAL),
    DRAW("StatelessTruncatedNormalV2", TRUNCATED),
    {"StatelessRandomGetKeyCounter", 1, 1, 2, 2, 0, scramble_infer, scramble_plan, NULL},
    {0},
};

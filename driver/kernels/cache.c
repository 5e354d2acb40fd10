/*
 * The plan cache. A signature is the bytes of all that a generator may look at. It selects a set
 * of a few entries, and a new plan replaces the one in its set that has gone longest unused.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "driver/check/finding.h"
#include "driver/kernels/steps.h"
#include "isa/base/dtype.h"

#define CACHE_SETS 256
#define CACHE_WAYS 4
#define MAX_SIGNATURE_BYTES 8192 /* a call with a longer one is planned afresh each time */

typedef struct signature {
    size_t size; /* keeps counting once the bytes are full */
    unsigned char bytes[MAX_SIGNATURE_BYTES];
} signature;

typedef struct cache_entry {
    uint64_t hash, last_use;
    void *key;
    size_t key_bytes;
    op_plan *plan;
} cache_entry;

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER; /* guards the two below */
static cache_entry cache[CACHE_SETS][CACHE_WAYS];
static uint64_t cache_clock;

static void put(signature *s, const void *data, size_t bytes)
{
    if (bytes && s->size + bytes <= MAX_SIGNATURE_BYTES)
        memcpy(s->bytes + s->size, data, bytes);
    s->size += bytes;
}

static void put_pair(signature *s, int64_t first, int64_t second)
{
    put(s, (int32_t[]){(int32_t)first, (int32_t)second}, 2 * sizeof(int32_t));
}

static bool put_view(signature *s, const op_tensor *tensor)
{
    int rank = tensor->type == ACLSIM_NO_TYPE ? 0 : tensor->shape.rank;
    if (rank < 0 || rank > SHAPE_MAX_RANK)
        return false;
    put_pair(s, tensor->type, rank);
    for (int d = 0; d < rank; d++)
        put(s, (int64_t[]){tensor->shape.dims[d], tensor->strides[d]}, 2 * sizeof(int64_t));
    return true;
}

/* False if the call cannot be cached; that includes some that are wrong. */
static bool sign(signature *s, const dev_chip *chip, const op_call *call)
{
    s->size = 0;
    put(s, &chip->split, sizeof *chip - offsetof(dev_chip, split));
    put(s, call->type, strlen(call->type) + 1);
    put_pair(s, (int64_t)call->input_count, (int64_t)call->output_count);
    for (size_t i = 0; i < call->input_count; i++) {
        const op_tensor *input = &call->inputs[i];
        if (!put_view(s, input) || (input->constant && shape_check(&input->shape, NULL)))
            return false;
        bool has_values = input->constant && op_keeps_constant(op_find(call->type), input, i);
        put(s, &has_values, sizeof has_values);
        if (has_values)
            put(s, input->constant, shape_elements(&input->shape) * dtype_bytes(input->type));
    }
    for (size_t i = 0; i < call->output_count; i++)
        if (!put_view(s, &call->outputs[i]))
            return false;
    for (size_t i = 0; i < call->attr_count; i++) {
        const op_attr *attr = &call->attrs[i];
        put(s, attr->name, strlen(attr->name) + 1);
        put_pair(s, attr->kind, (int64_t)attr->count);
        if (attr->kind == OP_ATTR_STRING)
            put(s, attr->string, strlen(attr->string) + 1);
        else if (attr->kind == OP_ATTR_INTS)
            put(s, attr->ints, attr->count * sizeof *attr->ints);
        else
            put(s, attr->floats, attr->count * sizeof *attr->floats);
    }
    return s->size <= MAX_SIGNATURE_BYTES;
}

static op_plan *find(const signature *s, uint64_t hash)
{
    op_plan *plan = NULL;
    pthread_mutex_lock(&cache_lock);
    for (int way = 0; way < CACHE_WAYS && !plan; way++) {
        cache_entry *entry = &cache[hash % CACHE_SETS][way];
        if (entry->plan && entry->hash == hash && entry->key_bytes == s->size &&
            memcmp(entry->key, s->bytes, s->size) == 0) {
            entry->last_use = ++cache_clock;
            plan = plan_retain(entry->plan);
        }
    }
    pthread_mutex_unlock(&cache_lock);
    return plan;
}

static void remember(const signature *s, uint64_t hash, op_plan *plan)
{
    void *key = malloc(s->size);
    if (!key)
        return;
    memcpy(key, s->bytes, s->size);
    pthread_mutex_lock(&cache_lock);
    cache_entry *set = cache[hash % CACHE_SETS], *oldest = set;
    for (int way = 1; way < CACHE_WAYS; way++)
        if (set[way].last_use < oldest->last_use)
            oldest = &set[way];
    cache_entry evicted = *oldest;
    *oldest = (cache_entry){hash, ++cache_clock, key, s->size, plan_retain(plan)};
    pthread_mutex_unlock(&cache_lock);
    free(evicted.key);
    op_plan_release(evicted.plan);
}

aclsim_status op_plan_get(const dev_chip *chip, const op_call *call, op_plan **plan,
                          aclsim_error *error)
{
    signature s;
    if (check_on && call->type)
        op_check_chip(chip, call);
    if (!call->type || !sign(&s, chip, call))
        return plan_generate(chip, call, plan, error);
    uint64_t hash = hash_bytes(s.bytes, s.size, 0);
    if ((*plan = find(&s, hash)))
        return ACLSIM_OK;
    TRY(plan_generate(chip, call, plan, error));
    remember(&s, hash, *plan);
    return ACLSIM_OK;
}

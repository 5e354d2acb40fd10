#include "driver/acl/op/registry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "driver/graph/om/match.h"

#define CACHE_SETS 512
#define CACHE_WAYS 4

static struct {
    pthread_mutex_t lock; /* guards the rest, and is never held while work is queued */
    om_operators models;
    bool has_folder;
    op_binding *cache[CACHE_SETS][CACHE_WAYS]; /* each set's newest first */
    byte_buffer key;                           /* of the call under way; kept for its capacity */
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

void binding_release(op_binding *binding)
{
    if (!binding || atomic_fetch_sub(&binding->references, 1) > 1)
        return;
    if (binding->plan)
        op_plan_release(binding->plan);
    om_signature_free(&binding->call);
    buffer_free(&binding->key);
    free(binding);
}

static void clear_cache(void)
{
    for (size_t set = 0; set < CACHE_SETS; set++)
        for (size_t way = 0; way < CACHE_WAYS && registry.cache[set][way]; way++) {
            binding_release(registry.cache[set][way]);
            registry.cache[set][way] = NULL;
        }
}

static void reset(void)
{
    pthread_mutex_lock(&registry.lock);
    clear_cache();
    om_operators_truncate(&registry.models, 0);
    buffer_free(&registry.key);
    registry.has_folder = false;
    pthread_mutex_unlock(&registry.lock);
}

/* ---- Models ---- */

static aclsim_status check_no_folder(acl_call *call)
{
    if (registry.has_folder)
        return acl_fail(call, ACL_ERROR_REPEAT_INITIALIZE,
                        "the model folder is already set; aclopLoad adds more models");
    return ACLSIM_OK;
}

aclsim_status registry_check_no_folder(acl_call *call)
{
    pthread_mutex_lock(&registry.lock);
    aclsim_status status = check_no_folder(call);
    pthread_mutex_unlock(&registry.lock);
    return status;
}

static aclsim_status add_models(acl_call *call, om_operators *models, bool from_folder)
{
    om_operators *all = &registry.models;
    if (from_folder)
        TRY(check_no_folder(call));
    if (!RESERVE(all->items, all->capacity, all->count + models->count))
        return out_of_memory(&call->error);
    for (size_t i = 0; i < models->count; i++)
        all->items[all->count++] = models->items[i];
    models->count = 0;
    registry.has_folder |= from_folder;
    clear_cache();
    return ACLSIM_OK;
}

aclsim_status registry_add(acl_call *call, om_operators *models, bool from_folder)
{
    acl_on_finalize(reset);
    pthread_mutex_lock(&registry.lock);
    aclsim_status status = add_models(call, models, from_folder);
    pthread_mutex_unlock(&registry.lock);
    return status;
}

/* The model of the call's type that is nearest to it. Static ones go first, then the newest. */
static const om_operator *nearest_model(const om_signature *wanted, op_lookup lookup, bool *fits)
{
    const om_operator *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = registry.models.count; i-- > 0;) {
        const om_operator *model = &registry.models.items[i];
        if (strcmp(model->signature.type, wanted->type) != 0)
            continue;
        size_t distance = om_distance(&model->signature, wanted, lookup != LOOKUP_ANY_ATTRS, NULL);
        if (!nearest || distance < least ||
            (distance == least && om_signature_is_dynamic(&nearest->signature) &&
             !om_signature_is_dynamic(&model->signature))) {
            nearest = model;
            least = distance;
        }
    }
    *fits = nearest && least == 0;
    return nearest;
}

/* `*model` is NULL where the library serves the call directly. */
static aclsim_status find_model(acl_call *call, const om_signature *wanted, op_lookup lookup,
                                const om_operator **model)
{
    bool fits;
    const om_operator *nearest = nearest_model(wanted, lookup, &fits);
    *model = fits ? nearest : NULL;
    if (fits || (lookup == LOOKUP_OR_COMPILE && (!nearest || op_exists(wanted->type))))
        return ACLSIM_OK;
    check_blame(CHECK_OP_MISMATCH, 0);
    if (!nearest)
        return acl_fail(call, ACL_ERROR_OP_NOT_FOUND,
                        "no model of type %s is among the %zu loaded; make one with "
                        "atc --singleop and load it with aclopSetModelDir",
                        wanted->type, registry.models.count);
    om_distance(&nearest->signature, wanted, lookup != LOOKUP_ANY_ATTRS, &call->error);
    error_prefix(&call->error, "no %s model fits the call; the nearest is %s", wanted->type,
                 nearest->name);
    call->code = ACL_ERROR_OP_NOT_FOUND;
    return ACLSIM_NOT_FOUND;
}

aclsim_status registry_match(acl_call *call, const op_request *request)
{
    om_signature wanted;
    const om_operator *model;
    aclsim_status status = request_signature(request, &wanted, &call->error);
    pthread_mutex_lock(&registry.lock);
    if (status == ACLSIM_OK)
        status = find_model(call, &wanted, request->lookup, &model);
    pthread_mutex_unlock(&registry.lock);
    om_signature_free(&wanted);
    return status;
}

/* ---- Bindings ---- */

static aclsim_status resolve(acl_call *call, op_binding *binding)
{
    om_signature *wanted = &binding->call;
    const om_operator *model;
    const dev_chip *chip;
    TRY(find_model(call, wanted, binding->lookup, &model));
    TRY(acl_platform(call, NULL, &chip));
    binding->custom = model && model->module.count;
    bool awaits_values = false;
    for (size_t i = 0; i < wanted->input_count; i++) {
        if (om_shape_is_dynamic(&wanted->tensors[i].shape))
            return acl_fail(call, ACL_ERROR_INVALID_PARAM, "input %zu needs its real shape, not %s",
                            i, shape_format(&wanted->tensors[i].shape).text);
        awaits_values |= !binding->custom && om_awaits_value(wanted, i);
    }
    if (awaits_values)
        return ACLSIM_OK;
    binding->inferred =
        om_signature_is_dynamic(wanted) || (model && om_signature_is_dynamic(&model->signature));
    aclsim_status status = binding->inferred ? om_infer(wanted, &call->error) : ACLSIM_OK;
    if (status == ACLSIM_OK)
        status = om_plan(wanted, model, chip, &binding->plan, &call->error);
    if (status == ACLSIM_NOT_FOUND)
        call->code = ACL_ERROR_OP_NOT_FOUND;
    return status;
}

static aclsim_status find_or_make(acl_call *call, const op_request *request, op_binding **found)
{
    byte_buffer *key = &registry.key;
    key->size = 0;
    key->failed = false;
    request_encode(request, key);
    if (key->failed)
        return out_of_memory(&call->error);
    uint64_t hash = hash_bytes(key->data, key->size, request->lookup);
    op_binding **set = registry.cache[hash % CACHE_SETS];
    for (size_t way = 0; way < CACHE_WAYS && set[way]; way++) {
        *found = set[way];
        if ((*found)->hash == hash && (*found)->lookup == request->lookup &&
            (*found)->key.size == key->size && !memcmp((*found)->key.data, key->data, key->size))
            return ACLSIM_OK;
    }

    op_binding *binding = malloc(sizeof *binding);
    if (!binding)
        return out_of_memory(&call->error);
    *binding = (op_binding){.references = 1, .lookup = request->lookup, .hash = hash, .key = *key};
    *key = (byte_buffer){0};
    aclsim_status status = request_signature(request, &binding->call, &call->error);
    if (status == ACLSIM_OK)
        status = resolve(call, binding);
    if (status != ACLSIM_OK) {
        binding_release(binding);
        return status;
    }
    binding_release(set[CACHE_WAYS - 1]);
    for (size_t way = CACHE_WAYS - 1; way > 0; way--)
        set[way] = set[way - 1];
    *found = set[0] = binding;
    acl_on_finalize(reset);
    return ACLSIM_OK;
}

aclsim_status registry_bind(acl_call *call, const op_request *request, op_binding **binding)
{
    pthread_mutex_lock(&registry.lock);
    aclsim_status status = find_or_make(call, request, binding);
    if (status == ACLSIM_OK)
        atomic_fetch_add(&(*binding)->references, 1);
    pthread_mutex_unlock(&registry.lock);
    return status;
}

/* Rules that see attention's tensors as the library does: [batch, head, position, feature]. */
#include <string.h>

#include "driver/aclnn/rules.h"
#include "driver/kernels/move/views.h"

enum { QUERY, KEY, VALUE, SHIFT, MASK };
enum { BATCH, HEAD, POSITION, FEATURE };

static aclsim_status by_heads(nn_request *r, nn_operand *operand, const char *layout, nn_arg heads)
{
    plan_tensor t = {.view = operand->view};
    const int64_t *dims = t.view.shape.dims, count = heads->value.integer;
    bool is_joined = strcmp(layout, "BSH") == 0;
    bool fits = t.view.shape.rank == (int)strlen(layout);
    if (fits && is_joined && (fits = dims[2] > 0 && dims[2] % count == 0))
        TRY(plan_split_axis(&t, 2, dims[2] / count, r->error));
    if (fits && layout[1] == 'S')
        view_move_axis(&t.view, 2, HEAD);
    if (!fits || dims[HEAD] != count)
        return nn_refuse(r, "%s is %s, which is not %s with %s = %lld", nn_name(operand->argument),
                         shape_format(&operand->view.shape).text, layout, nn_name(heads),
                         (long long)count);
    operand->view = t.view;
    return ACLSIM_OK;
}

aclsim_status nn_heads(nn_request *r, nn_arg layout, nn_arg heads, nn_arg key_heads)
{
    const char *text = layout->object;
    if (strcmp(text, "BSH") != 0 && strcmp(text, "BSND") != 0 && strcmp(text, "BNSD") != 0)
        return nn_refuse(r, "%s must be BSH, BSND or BNSD, not '%.16s'", nn_name(layout), text);
    TRY(nn_between(r, heads, 1, INT32_MAX));
    TRY(nn_between(r, key_heads, 0, heads->value.integer));
    for (int i = QUERY; i <= VALUE; i++)
        TRY(by_heads(r, &r->inputs[i], text,
                     i != QUERY && key_heads->value.integer ? key_heads : heads));
    return by_heads(r, &r->outputs[0], text, heads);
}

/* Shortens a tensor to the length that a list gives for all of the batch. */
static aclsim_status shorten(nn_request *r, nn_arg lengths, int64_t *positions, int64_t least)
{
    const nn_array *list = lengths->array;
    for (size_t i = 0; list && i < list->count; i++) {
        if (list->items[i] != list->items[0] || list->items[i] < least ||
            list->items[i] > *positions)
            return nn_refuse(r, "%s must be one length for the whole batch, from %lld to %lld",
                             nn_name(lengths), (long long)least, (long long)*positions);
        *positions = list->items[i];
    }
    return ACLSIM_OK;
}

aclsim_status nn_sequences(nn_request *r, nn_arg query_lengths, nn_arg key_lengths)
{
    int64_t *queries = &r->inputs[QUERY].view.shape.dims[POSITION];
    if (*queries > 1) /* as on hardware, where one query ignores its length */
        TRY(shorten(r, query_lengths, queries, *queries));
    TRY(shorten(r, key_lengths, &r->inputs[KEY].view.shape.dims[POSITION], 1));
    return shorten(r, key_lengths, &r->inputs[VALUE].view.shape.dims[POSITION], 1);
}

aclsim_status nn_masks(nn_request *r, nn_arg sparse_mode, nn_arg before, nn_arg after)
{
    int64_t queries = r->inputs[QUERY].view.shape.dims[POSITION];
    int64_t keys = r->inputs[KEY].view.shape.dims[POSITION];
    for (int i = SHIFT; i <= MASK; i++) {
        op_tensor *view = &r->inputs[i].view;
        if (!r->inputs[i].tensor)
            continue;
        TRY(nn_rank(r, r->inputs[i].argument, i == SHIFT ? 4 : 2, 4));
        if (view->shape.rank == 2) /* [batch, key] for one query, else [query, key] */
            TRY(view_insert_axis(view, queries == 1, 1, 0, r->error));
        if (view->shape.rank == 3)
            TRY(view_insert_axis(view, HEAD, 1, 0, r->error));
        view->shape.dims[2] = min_i64(view->shape.dims[2], queries);
        view->shape.dims[3] = min_i64(view->shape.dims[3], keys);
    }
    if (!r->inputs[MASK].tensor || sparse_mode->value.integer != 0 || queries == 1)
        return ACLSIM_OK;
    TRY(nn_between(r, before, queries - 1, INT64_MAX));
    return nn_between(r, after, keys - 1, INT64_MAX);
}

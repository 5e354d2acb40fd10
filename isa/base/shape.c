#include "isa/base/shape.h"

#include <inttypes.h>
#include <stdio.h>

static aclsim_status check_rank(int64_t rank, aclsim_error *error)
{
    if (rank < 0 || rank > SHAPE_MAX_RANK)
        return set_error(error, ACLSIM_INVALID, "a tensor has rank %" PRId64 "; the limit is %d",
                         rank, SHAPE_MAX_RANK);
    return ACLSIM_OK;
}

aclsim_status shape_check(const tensor_shape *shape, aclsim_error *error)
{
    TRY(check_rank(shape->rank, error));
    int64_t elements = 1; /* over the non-zero dimensions, so that strides cannot overflow */
    for (int i = 0; i < shape->rank; i++) {
        int64_t dim = shape->dims[i];
        if (dim < 0)
            return set_error(error, ACLSIM_INVALID, "shape %s has a negative dimension",
                             shape_format(shape).text);
        if (dim > SHAPE_MAX_ELEMENTS / elements)
            return set_error(error, ACLSIM_INVALID, "shape %s overflows the limit of 2^39 elements",
                             shape_format(shape).text);
        elements *= max_i64(dim, 1);
    }
    return ACLSIM_OK;
}

aclsim_status shape_make(tensor_shape *shape, int64_t rank, const int64_t *dims,
                         aclsim_error *error)
{
    TRY(check_rank(rank, error));
    tensor_shape made = {.rank = (int)rank};
    for (int i = 0; i < rank; i++)
        made.dims[i] = dims[i];
    TRY(shape_check(&made, error));
    *shape = made;
    return ACLSIM_OK;
}

int64_t shape_elements(const tensor_shape *shape)
{
    int64_t elements = 1;
    for (int i = 0; i < shape->rank; i++)
        elements *= shape->dims[i];
    return elements;
}

bool shape_equal(const tensor_shape *a, const tensor_shape *b)
{
    if (a->rank != b->rank)
        return false;
    for (int i = 0; i < a->rank; i++)
        if (a->dims[i] != b->dims[i])
            return false;
    return true;
}

aclsim_status shape_broadcast(const tensor_shape *a, const tensor_shape *b, tensor_shape *result,
                              aclsim_error *error)
{
    tensor_shape both = {.rank = a->rank > b->rank ? a->rank : b->rank};
    for (int back = 1; back <= both.rank; back++) {
        int64_t x = back <= a->rank ? a->dims[a->rank - back] : 1;
        int64_t y = back <= b->rank ? b->dims[b->rank - back] : 1;
        if (x != y && x != 1 && y != 1)
            return set_error(error, ACLSIM_INVALID, "shapes %s and %s do not broadcast",
                             shape_format(a).text, shape_format(b).text);
        both.dims[both.rank - back] = x == 1 ? y : x;
    }
    TRY(shape_check(&both, error));
    *result = both;
    return ACLSIM_OK;
}

void shape_strides(const tensor_shape *shape, int64_t *strides)
{
    int64_t stride = 1;
    for (int i = shape->rank - 1; i >= 0; i--) {
        strides[i] = stride;
        stride *= shape->dims[i];
    }
}

shape_text shape_format(const tensor_shape *shape)
{
    shape_text out = {"["};
    size_t used = 1;
    for (int i = 0; i < shape->rank && i < SHAPE_MAX_RANK; i++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 i ? ", " : "", shape->dims[i]);
    snprintf(out.text + used, sizeof out.text - used, "]");
    return out;
}

#include "driver/kernels/product/batch.h"

#include "driver/kernels/product/ring.h"

void batch_append(batch_space *batch, batch_dim dim)
{
    if (dim.size == 1)
        return;
    bool merges = batch->rank > 0;
    for (int t = 0; merges && t < PRODUCT_TENSORS; t++)
        merges = batch->dims[batch->rank - 1].strides[t] == dim.strides[t] * dim.size;
    if (merges)
        dim.size *= batch->dims[--batch->rank].size;
    batch->dims[batch->rank++] = dim;
}

int64_t batch_count(const batch_space *batch)
{
    int64_t count = 1;
    for (int d = 0; d < batch->rank; d++)
        count *= batch->dims[d].size;
    return count;
}

int64_t batch_distinct(const batch_space *batch, int tensor)
{
    int64_t count = 1;
    for (int d = 0; d < batch->rank; d++)
        count *= batch->dims[d].strides[tensor] ? batch->dims[d].size : 1;
    return count;
}

void batch_emit_addresses(aclsim_builder *b, const batch_space *batch, aclsim_value index,
                          aclsim_value addresses[PRODUCT_TENSORS])
{
    for (int d = batch->rank - 1; d >= 0; d--) {
        const batch_dim *dim = &batch->dims[d];
        aclsim_value at = d ? aclsim_rem(b, index, dim->size) : index;
        for (int t = 0; t < PRODUCT_TENSORS; t++)
            addresses[t] = emit_offset(b, addresses[t], at, dim->strides[t]);
        if (d)
            index = aclsim_div(b, index, dim->size);
    }
}

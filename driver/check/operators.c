#include "driver/check/operators.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "driver/check/buffers.h"
#include "driver/check/memory.h"
#include "isa/base/dtype.h"
#include "isa/numbers/formats.h"

static _Thread_local check_tensor outputs[2];
static _Thread_local size_t output_count;

void check_operand(const char *op_type, const check_tensor *tensor)
{
    char what[400];
    snprintf(what, sizeof what, "%s %zu of %.100s (%s %s)", tensor->is_output ? "output" : "input",
             tensor->index, op_type, dtype_name(tensor->type), shape_format(&tensor->shape).text);
    if (tensor->is_output && output_count < COUNT_OF(outputs))
        outputs[output_count++] = *tensor;
    check_lock();
    const check_buffer *buffer = buffer_at(tensor->low);
    check_finding finding = {.kind = CHECK_WRONG_MEMORY};
    buffer_explain(buffer, &finding, 0);
    if (!buffer || buffer->is_pinned) {
        check_report(&finding, "%s is at 0x%" PRIx64 ", which is %s", what, tensor->address,
                     buffer ? "pinned host memory" : "not allocated device memory");
    } else if (buffer->freed.site && buffer->is_programs) {
        finding.kind = CHECK_USE_AFTER_FREE;
        check_report(&finding, "%s is in %s, which has been freed", what, buffer_name(buffer).text);
    } else {
        check_memory_bounds(tensor->low, tensor->bytes, what);
    }
    check_unlock();
}

void check_operator_end(void)
{
    output_count = 0;
}

const check_tensor *operator_outputs(size_t *count)
{
    *count = output_count;
    return outputs;
}

bool operator_find_overflow(dev_device *device, const check_tensor *tensor, byte_buffer *text)
{
    const char *data = dev_data(device, tensor->low, tensor->bytes);
    if (!data || !dtype_is_float(tensor->type))
        return false;
    double largest = tensor->type == ACLSIM_F16    ? 65504
                     : tensor->type == ACLSIM_BF16 ? 0x1.fep127
                     : tensor->type == ACLSIM_F32  ? 0x1.fffffep127
                                                   : INFINITY;
    tensor_shape place = {.rank = tensor->shape.rank};
    for (int64_t i = 0, count = shape_elements(&tensor->shape); i < count; i++) {
        int64_t offset = 0, rest = i;
        for (int d = place.rank; d-- > 0; rest /= tensor->shape.dims[d]) {
            place.dims[d] = rest % tensor->shape.dims[d];
            offset += place.dims[d] * tensor->strides[d] * (int64_t)dtype_bytes(tensor->type);
        }
        double value = num_to_double(
            tensor->type, num_load(tensor->type, data + (tensor->address - tensor->low) + offset));
        if (!(fabs(value) < largest)) {
            buffer_printf(text, "element %s of output %zu is %g", shape_format(&place).text,
                          tensor->index, value);
            return true;
        }
    }
    return false;
}

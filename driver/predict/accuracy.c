#include "driver/predict/accuracy.h"

#include <math.h>
#include <stdlib.h>

const char *const family_names[FAMILIES] = {
    [FAMILY_PRODUCT_LOOP] = "MatMul in a loop",
    [FAMILY_PRODUCT] = "MatMul",
    [FAMILY_CONVOLUTION] = "Convolution",
    [FAMILY_ELEMENTWISE] = "Elementwise, other",
    [FAMILY_REDUCTION] = "Reduce",
    [FAMILY_NORMALISATION] = "Softmax, norm",
    [FAMILY_MOVEMENT] = "Transpose, Concat, copy",
    [FAMILY_POOLING] = "Pooling",
    [FAMILY_COLLECTIVE] = "Collective",
};

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values, and interpolates between the two nearest. */
static double quantile(double *values, size_t count, double fraction)
{
    qsort(values, count, sizeof *values, ascending);
    double place = fraction * (double)(count - 1);
    size_t below = (size_t)place, above = below + (below + 1 < count);
    return values[below] + (place - (double)below) * (values[above] - values[below]);
}

void accuracy_print(const comparison *rows, size_t count, byte_buffer *out)
{
    double *errors = malloc(count * sizeof *errors);
    if (!errors) {
        out->failed = true;
        return;
    }
    buffer_printf(out, "%-24s %6s %13s %16s %12s\n", "family", "rows", "median error",
                  "90th percentile", "median bias");
    for (op_family family = 0; family <= FAMILIES; family++) {
        size_t used = 0;
        for (size_t i = 0; i < count; i++)
            if (family == FAMILIES || rows[i].family == family)
                errors[used++] = 100 * (rows[i].simulated_us / rows[i].measured_us - 1);
        if (!used)
            continue;
        double bias = quantile(errors, used, 0.5);
        for (size_t i = 0; i < used; i++)
            errors[i] = fabs(errors[i]);
        double median = quantile(errors, used, 0.5);
        buffer_printf(out, "%-24s %6zu %12.1f%% %15.1f%% %+11.1f%%\n",
                      family == FAMILIES ? "All" : family_names[family], used, median,
                      quantile(errors, used, 0.9), bias);
    }
    free(errors);
}

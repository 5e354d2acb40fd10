/* Predictions beside measurements: a table of errors, and a plot. */
#ifndef DRIVER_PREDICT_ACCURACY_H
#define DRIVER_PREDICT_ACCURACY_H

#include "driver/predict/infer.h"

typedef struct comparison {
    op_family family;
    double measured_us, simulated_us; /* both above zero */
} comparison;

extern const char *const family_names[FAMILIES];

/* Both need at least one comparison. */
void accuracy_print(const comparison *rows, size_t count, byte_buffer *out);
void accuracy_plot(const comparison *rows, size_t count, byte_buffer *svg);

#endif

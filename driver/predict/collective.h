/* Times a table's row that names a collective, by running it on that many devices. */
#ifndef DRIVER_PREDICT_COLLECTIVE_H
#define DRIVER_PREDICT_COLLECTIVE_H

#include "driver/options/options.h"
#include "driver/predict/table.h"

bool row_is_collective(const kernel_table *table);

/* From when the ranks start, all at once, until the last one ends. */
aclsim_status measure_collective(const run_options *options, const kernel_table *table,
                                 int64_t *duration_ns, aclsim_error *error);

#endif

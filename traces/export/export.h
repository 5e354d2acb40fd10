/* Traces in other tools' formats. Each file is written whole or not at all. */
#ifndef TRACES_EXPORT_EXPORT_H
#define TRACES_EXPORT_EXPORT_H

#include "traces/run.h"

/* Perfetto's protobuf if the name ends in .pftrace, .perfetto-trace or .pb; else its JSON. */
aclsim_status export_perfetto(const trace_run *run, const char *path, aclsim_error *error);

/* Writes op_summary, op_statistic, task_time and api_statistic, each as NAME + suffix + ".csv". */
aclsim_status export_msprof(const trace_run *run, const char *folder, const char *suffix,
                            aclsim_error *error);

#endif

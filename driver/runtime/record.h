/* The process's trace, and the text that tasks show in it. */
#ifndef DRIVER_RUNTIME_RECORD_H
#define DRIVER_RUNTIME_RECORD_H

#include "driver/runtime/runtime.h"
#include "traces/writer.h"

/* Does nothing if the options name no trace, or one is open. */
aclsim_status rt_trace_start(const run_options *options, const dev_profile *profile,
                             aclsim_error *error);
trace_writer *rt_trace(void); /* NULL if there is none */

/* As rt_trace_close, but safe while other threads use the runtime; it keeps a little memory. */
void rt_trace_abandon(void);

bool rt_traces_instructions(const run_options *options, const rt_label *label);
bool rt_records_waveform(const run_options *options, const rt_label *label);

/* Brings the trace's facts about the RTL vector unit up to date. */
void rt_trace_rtl_totals(trace_writer *trace, dev_vector_unit unit);

rt_label *rt_label_retain(rt_label *label);
const rt_label_text *rt_label_fields(const rt_label *label);
int64_t rt_label_trace_id(rt_label *label);

/* Remembers which kernels the trace already lists. Starts as all zeros. */
typedef struct rt_program_cache {
    struct {
        uint64_t hash;
        int64_t stamped_id;
    } entries[1024];
} rt_program_cache;

int64_t rt_program_trace_id(rt_program_cache *cache, const aclsim_kernel *kernel);

#endif

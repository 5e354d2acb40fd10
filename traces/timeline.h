/* A run as lanes of spans, for the page and for Perfetto. Times are picoseconds. */
#ifndef TRACES_TIMELINE_H
#define TRACES_TIMELINE_H

#include "traces/run.h"

typedef enum span_kind {
    SPAN_KERNEL = RUN_KERNEL,
    SPAN_COLLECTIVE = RUN_COLLECTIVE,
    SPAN_COPY = RUN_COPY,
    SPAN_CALL,
    SPAN_RANGE,
    SPAN_INSTRUCTION,
    SPAN_STALL,
    SPAN_WAIT /* within a collective, for its last peer */
} span_kind;

typedef struct timeline_span {
    int64_t start_ps, duration_ps;
    /* The call that queued it, or the set_flag that it waited for. The lane may be RUN_NONE. */
    uint32_t cause_lane, cause_span;
    uint32_t number; /* as `cause_span` knew it before the spans were sorted */
    text_id name;
    uint32_t item; /* in the run's tasks, calls or ranges; an instruction's is its kernel's task */
    uint32_t pc;
    uint8_t row; /* spans of one row do not overlap, unless it is the last possible one */
    uint8_t kind;
    bool is_cause;
} timeline_span;

typedef enum lane_kind { LANE_HOST, LANE_DEVICE, LANE_CORE } lane_kind;

typedef struct timeline_lane {
    uint64_t order;
    uint32_t number; /* as `cause_lane` knew it before the lanes were sorted */
    lane_kind kind;
    uint32_t owner; /* a host lane's process; otherwise its device */
    char group[96], name[32];
    unsigned rows;
    ARRAY(timeline_span, spans); /* by start */
} timeline_lane;

typedef struct timeline {
    ARRAY(timeline_lane, lanes); /* from top to bottom; those of a group are neighbours */
    bool is_cut;                 /* some instructions were left out */
} timeline;

/* With a limit, one launch of each kernel comes first, the costliest kernels before the others. */
aclsim_status timeline_build(const trace_run *run, size_t max_instructions, timeline *result,
                             aclsim_error *error);
void timeline_free(timeline *line);

static inline const timeline_span *timeline_cause(const timeline *line, const timeline_span *span)
{
    return &line->lanes[span->cause_lane].spans[span->cause_span];
}

bool instruction_stalls(const trace_instruction *row); /* its cycles are spent waiting */

#endif

#include "driver/predict/collective.h"

#include <strings.h>

#include "driver/collectives/collectives.h"
#include "driver/runtime/thread.h"
#include "isa/base/dtype.h"

#define MAX_RANKS 256 /* each device takes a share of the host's address space */
#define MAX_BYTES (INT64_C(1) << 40)

typedef struct cluster {
    int size, opened, joined;
    rt_device *devices[MAX_RANKS];
    coll_comm *comms[MAX_RANKS];
} cluster;

bool row_is_collective(const kernel_table *table)
{
    return *table_cell(table, COLUMN_RANKS) || table->columns[COLUMN_INPUT_SHAPES] == SIZE_MAX;
}

/* `bytes` is one rank's whole buffer; some operations count a rank's share of it. */
static aclsim_status read_call(const kernel_table *table, int64_t ranks, coll_call *call,
                               int64_t *bytes, aclsim_error *error)
{
    const char *name = table_cell(table, COLUMN_OP), *type = table_cell(table, COLUMN_INPUT_TYPES);
    name += strncasecmp(name, "Hccl", 4) == 0 ? 4 : 0;
    *call = (coll_call){.type = *type ? dtype_from_name(type) : ACLSIM_F16};
    while (call->op <= COLL_ALL_TO_ALL && strcasecmp(name, coll_op_name(call->op)) != 0)
        call->op++;
    if (call->op > COLL_ALL_TO_ALL)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "'%.60s' is not AllReduce, Reduce, Broadcast, AllGather, ReduceScatter, "
                         "Scatter or AllToAll",
                         name);
    int64_t unit = (int64_t)dtype_bytes(call->type) * (call->op >= COLL_ALL_GATHER ? ranks : 1);
    if (!unit)
        return set_error(error, ACLSIM_UNSUPPORTED, "data type '%.60s' is not supported", type);
    TRY(table_whole_number(table, COLUMN_BYTES, 0, MAX_BYTES, bytes, error));
    call->count = (uint64_t)ceil_div(*bytes, unit);
    *bytes = (int64_t)call->count * unit;
    return ACLSIM_OK;
}

static aclsim_status run(cluster *c, const run_options *options, coll_call call, uint64_t bytes,
                         int64_t *duration_ns, aclsim_error *error)
{
    uint64_t sends[MAX_RANKS] = {0}, receives[MAX_RANKS] = {0};
    coll_meeting meeting = {.key = coll_new_key(), .size = c->size};
    TRY(coll_settings_from_environment(&meeting.settings, error));
    for (int rank = 0; rank < c->size; rank++) {
        TRY(rt_device_open(options, rank, &c->devices[rank], error));
        c->opened++;
        TRY(rt_alloc(c->devices[rank], bytes, &sends[rank], error));
        TRY(rt_alloc(c->devices[rank], bytes, &receives[rank], error));
    }
    TRY(coll_join_all(c->devices, &meeting, c->comms, error));
    c->joined = c->size;

    /* Each rank stands for a host of its own, so each starts from the same time. */
    int64_t start_ns = rt_now_ns();
    for (int rank = 0; rank < c->size; rank++) {
        rt_self()->now_ns = start_ns;
        call.send = sends[rank];
        call.receive = receives[rank];
        TRY(coll_launch(c->comms[rank], rt_default_stream(c->devices[rank]), &call, error));
    }
    int64_t queued_ns = rt_now_ns(), end_ns = queued_ns;
    for (int rank = 0; rank < c->size; rank++) {
        rt_self()->now_ns = queued_ns;
        TRY(rt_synchronize(rt_default_stream(c->devices[rank]), error));
        end_ns = max_i64(end_ns, rt_now_ns() - rt_device_chip(c->devices[rank])->synchronize_ns);
    }
    *duration_ns = end_ns - queued_ns;
    return ACLSIM_OK;
}

aclsim_status measure_collective(const run_options *options, const kernel_table *table,
                                 int64_t *duration_ns, aclsim_error *error)
{
    int64_t ranks = 0, bytes = 0;
    coll_call call;
    TRY(table_whole_number(table, COLUMN_RANKS, 1, MAX_RANKS, &ranks, error));
    TRY(read_call(table, ranks, &call, &bytes, error));
    cluster c = {.size = (int)ranks};
    aclsim_status status = run(&c, options, call, (uint64_t)bytes, duration_ns, error);
    /* The last go first: if a launch failed, those that queued learn that it has left. */
    while (c.joined)
        coll_leave(c.comms[--c.joined]);
    while (c.opened)
        rt_device_close(c.devices[--c.opened]);
    return status;
}

/* Collectives, sends and receives. */
#include <stdlib.h>

#include "driver/acl/platform.h"
#include "driver/hccl/call.h"
#include "driver/runtime/stream.h"

/* A call in HCCL's own terms. */
typedef struct request {
    coll_op op;
    const void *send, *receive;
    uint64_t count;
    HcclDataType type;
    HcclReduceOp reduction;
    uint32_t root;
    const uint64_t *send_counts, *send_offsets, *receive_counts, *receive_offsets;
} request;

static aclsim_status read_type(acl_call *call, HcclDataType type, aclsim_dtype *result)
{
    static const aclsim_dtype types[] = {ACLSIM_I8,  ACLSIM_I16, ACLSIM_I32, ACLSIM_F16,
                                         ACLSIM_F32, ACLSIM_I64, ACLSIM_U64, ACLSIM_U8,
                                         ACLSIM_U16, ACLSIM_U32, ACLSIM_F64, ACLSIM_BF16};
    if (type == HCCL_DATA_TYPE_INT128)
        return acl_fail(call, HCCL_E_NOT_SUPPORT, "no operation takes int128");
    if ((unsigned)type >= COUNT_OF(types))
        return acl_fail(call, HCCL_E_PARA, "%u is not an HcclDataType", (unsigned)type);
    *result = types[type];
    return ACLSIM_OK;
}

/* A stream names its own device, so one thread can queue for several without changing context. */
static aclsim_status launch(acl_call *call, coll_comm *comm, aclrtStream handle, const coll_call *c)
{
    void *stream = NULL;
    rt_stream *current = NULL;
    if (handle)
        TRY(acl_runtime_object(call, &rt_stream_kind, handle, HCCL_E_PARA, &stream));
    else
        TRY(acl_stream(call, NULL, &current));
    return coll_launch(comm, handle ? stream : current, c, &call->error);
}

static void make_spans(int size, const uint64_t *counts, const uint64_t *offsets, coll_span *spans)
{
    for (int rank = 0; rank < size; rank++)
        spans[rank] = (coll_span){offsets[rank], counts[rank]};
}

static void pack_spans(int size, const uint64_t *counts, size_t stride, coll_span *spans)
{
    uint64_t offset = 0;
    for (int rank = 0; rank < size; offset += spans[rank++].count)
        spans[rank] = (coll_span){offset, counts[(size_t)rank * stride]};
}

static aclsim_status run(acl_call *call, HcclComm handle, aclrtStream stream, const request *r)
{
    coll_comm *comm = NULL;
    coll_call c = {.op = r->op,
                   .reduction = (coll_reduction)r->reduction,
                   .root = r->root,
                   .count = r->count,
                   .send = (uintptr_t)r->send,
                   .receive = (uintptr_t)r->receive};
    TRY(hccl_comm(call, handle, &comm));
    TRY(read_type(call, r->type, &c.type));
    if ((unsigned)r->reduction > HCCL_REDUCE_MIN)
        return acl_fail(call, HCCL_E_PARA, "%u is not an HcclReduceOp", (unsigned)r->reduction);
    int size = coll_size(comm), rank = coll_rank(comm);
    bool matrix = r->op == COLL_ALL_TO_ALL_VC;
    bool sends_vary = matrix || r->op == COLL_ALL_TO_ALL_V || r->op == COLL_REDUCE_SCATTER_V;
    bool receives_vary = matrix || r->op == COLL_ALL_TO_ALL_V || r->op == COLL_ALL_GATHER_V;
    if (!sends_vary && !receives_vary)
        return launch(call, comm, stream, &c);

    const uint64_t *lists[] = {r->send_counts, r->send_offsets, r->receive_counts,
                               r->receive_offsets};
    for (size_t i = sends_vary ? 0 : 2; i < (matrix ? 1U : receives_vary ? 4 : 2); i++) {
        if (!lists[i])
            return acl_fail(call, HCCL_E_PTR, "a list of counts or displacements is NULL");
        if (platform_device_at(lists[i]))
            return acl_fail(call, HCCL_E_PARA, "counts and displacements must be in host memory");
    }
    coll_span *spans = calloc(2 * (size_t)size, sizeof *spans);
    if (!spans)
        return out_of_memory(&call->error);
    if (matrix) {
        pack_spans(size, r->send_counts + (size_t)rank * (size_t)size, 1, spans);
        pack_spans(size, r->send_counts + rank, (size_t)size, spans + size);
    }
    if (!matrix && sends_vary)
        make_spans(size, r->send_counts, r->send_offsets, spans);
    if (!matrix && receives_vary)
        make_spans(size, r->receive_counts, r->receive_offsets, spans + size);
    c.send_spans = sends_vary ? spans : NULL;
    c.receive_spans = receives_vary ? spans + size : NULL;
    aclsim_status status = launch(call, comm, stream, &c);
    free(spans);
    return status;
}

/* For the forms that describe what they receive apart from what they send. */
static aclsim_status run_matched(acl_call *call, HcclComm comm, aclrtStream stream,
                                 const request *r, HcclDataType receive_type,
                                 uint64_t receive_count)
{
    if (receive_type != r->type)
        return acl_fail(call, HCCL_E_PARA, "sendType and recvType differ");
    if (receive_count != r->count)
        return acl_fail(call, HCCL_E_PARA, "sendCount and recvCount differ");
    return run(call, comm, stream, r);
}

HcclResult HcclAllReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                         HcclReduceOp op, HcclComm comm, aclrtStream stream)
{
    acl_call call;
    request r = {COLL_ALL_REDUCE, sendBuf, recvBuf, count, dataType, .reduction = op};
    return HCCL_RUN(&call, run(&call, comm, stream, &r));
}

HcclResult HcclReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                      HcclReduceOp op, uint32_t root, HcclComm comm, aclrtStream stream)
{
    acl_call call;
    request r = {COLL_REDUCE, sendBuf, recvBuf, count, dataType, .reduction = op, .root = root};
    return HCCL_RUN(&call, run(&call, comm, stream, &r));
}

HcclResult HcclBroadcast(void *buf, uint64_t count, HcclDataType dataType, uint32_t root,
                         HcclComm comm, aclrtStream stream)
{
    acl_call call;
    request r = {COLL_BROADCAST, buf, buf, count, dataType, .root = root};
    return HCCL_RUN(&call, run(&call, comm, stream, &r));
}

HcclResult HcclAllGather(void *sendBuf, void *recvBuf, uint64_t sendCount, HcclDataType dataType,
                         HcclComm comm, aclrtStream stream)
{
    acl_call call;
    request r = {COLL_ALL_GATHER, sendBuf, recvBuf, sendCount, .type = dataType};
    return HCCL_RUN(&call, run(&call, comm, stream, &r));
}

HcclResult HcclReduceScatter(void *sendBuf, void *recvBuf, uint64_t recvCount,
                             HcclDataType dataType, HcclReduceOp op, HcclComm comm,
                             aclrtStream stream)
{
    acl_call call;
    request r = {COLL_REDUCE_SCATTER, sendBuf, recvBuf, recvCount, dataType, .reduction = op};
    return HCCL_RUN(&call, run(&call, comm, stream, &r));
}

HcclResult HcclScatter(void *sendBuf, void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                       uint32_t root, HcclComm comm, aclrtStream stream)
{
    acl_call call;
    request r = {COLL_SCATTER, sendBuf, recvBuf, recvCount, dataType, .root = root};
    return HCCL_RUN(&call, run(&call, comm, stream, &r));
}

HcclResult HcclAlltoAll(const void *sendBuf, uint64_t sendCount, HcclDataType sendType,
                        const void *recvBuf, uint64_t recvCount, HcclDataType recvType,
                        HcclComm comm, aclrtStream stream)
{
    acl_call call;
    request r = {COLL_ALL_TO_ALL, sendBuf, recvBuf, sendCount, .type = sendType};
    return HCCL_RUN(&call, run_matched(&call, comm, stream, &r, recvType, recvCount));
}

HcclResult HcclAlltoAllV(const void *sendBuf, const void *sendCounts, const void *sdispls,
                         HcclDataType sendType, const void *recvBuf, const void *recvCounts,
                         const void *rdispls, HcclDataType recvType, HcclComm comm,
                         aclrtStream stream)
{
    acl_call call;
    request r = {COLL_ALL_TO_ALL_V,
                 sendBuf,
                 recvBuf,
                 .type = sendType,
                 .send_counts = sendCounts,
                 .send_offsets = sdispls,
                 .receive_counts = recvCounts,
                 .receive_offsets = rdispls};
    return HCCL_RUN(&call, run_matched(&call, comm, stream, &r, recvType, 0));
}

HcclResult HcclAlltoAllVC(const void *sendBuf, const void *sendCountMatrix, HcclDataType sendType,
                          const void *recvBuf, HcclDataType recvType, HcclComm comm,
                          aclrtStream stream)
{
    acl_call call;
    request r = {COLL_ALL_TO_ALL_VC, sendBuf, recvBuf, .type = sendType,
                 .send_counts = sendCountMatrix};
    return HCCL_RUN(&call, run_matched(&call, comm, stream, &r, recvType, 0));
}

HcclResult HcclAllGatherV(void *sendBuf, uint64_t sendCount, void *recvBuf, const void *recvCounts,
                          const void *recvDispls, HcclDataType dataType, HcclComm comm,
                          aclrtStream stream)
{
    acl_call call;
    request r = {COLL_ALL_GATHER_V,
                 sendBuf,
                 recvBuf,
                 sendCount,
                 dataType,
                 .receive_counts = recvCounts,
                 .receive_offsets = recvDispls};
    return HCCL_RUN(&call, run(&call, comm, stream, &r));
}

HcclResult HcclReduceScatterV(void *sendBuf, const void *sendCounts, const void *sendDispls,
                              void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                              HcclReduceOp op, HcclComm comm, aclrtStream stream)
{
    acl_call call;
    request r = {COLL_REDUCE_SCATTER_V,
                 sendBuf,
                 recvBuf,
                 recvCount,
                 dataType,
                 op,
                 .send_counts = sendCounts,
                 .send_offsets = sendDispls};
    return HCCL_RUN(&call, run(&call, comm, stream, &r));
}

HcclResult HcclBarrier(HcclComm comm, aclrtStream stream)
{
    acl_call call;
    return HCCL_RUN(&call, run(&call, comm, stream, &(request){.op = COLL_BARRIER}));
}

static aclsim_status read_item(acl_call *call, const HcclSendRecvItem *item,
                               coll_transfer *transfer)
{
    if ((unsigned)item->sendRecvType > HCCL_RECV)
        return acl_fail(call, HCCL_E_PARA, "%u is not an HcclSendRecvType",
                        (unsigned)item->sendRecvType);
    *transfer = (coll_transfer){.sends = item->sendRecvType == HCCL_SEND,
                                .address = (uintptr_t)item->buf,
                                .count = item->count,
                                .peer = item->remoteRank};
    return read_type(call, item->dataType, &transfer->type);
}

static aclsim_status run_items(acl_call *call, HcclComm handle, aclrtStream stream, coll_op op,
                               const HcclSendRecvItem *sendRecvInfo, uint32_t count)
{
    coll_comm *comm = NULL;
    TRY(hccl_comm(call, handle, &comm));
    HCCL_REQUIRE(call, sendRecvInfo);
    coll_transfer *transfers = calloc((size_t)count + 1, sizeof *transfers);
    aclsim_status status = transfers ? ACLSIM_OK : out_of_memory(&call->error);
    for (uint32_t i = 0; i < count && status == ACLSIM_OK; i++)
        status = read_item(call, &sendRecvInfo[i], &transfers[i]);
    if (status == ACLSIM_OK)
        status = launch(call, comm, stream,
                        &(coll_call){.op = op, .transfers = transfers, .transfer_count = count});
    free(transfers);
    return status;
}

HcclResult HcclSend(void *sendBuf, uint64_t count, HcclDataType dataType, uint32_t destRank,
                    HcclComm comm, aclrtStream stream)
{
    acl_call call;
    HcclSendRecvItem item = {HCCL_SEND, sendBuf, count, dataType, destRank};
    return HCCL_RUN(&call, run_items(&call, comm, stream, COLL_SEND, &item, 1));
}

HcclResult HcclRecv(void *recvBuf, uint64_t count, HcclDataType dataType, uint32_t srcRank,
                    HcclComm comm, aclrtStream stream)
{
    acl_call call;
    HcclSendRecvItem item = {HCCL_RECV, recvBuf, count, dataType, srcRank};
    return HCCL_RUN(&call, run_items(&call, comm, stream, COLL_RECV, &item, 1));
}

HcclResult HcclBatchSendRecv(HcclSendRecvItem *sendRecvInfo, uint32_t itemNum, HcclComm comm,
                             aclrtStream stream)
{
    acl_call call;
    return HCCL_RUN(&call,
                    run_items(&call, comm, stream, COLL_BATCH_SEND_RECV, sendRecvInfo, itemNum));
}

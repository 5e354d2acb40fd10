/* Making, asking and destroying communicators. */
#include <stddef.h>
#include <stdlib.h>

#include "driver/acl/messages.h"
#include "driver/acl/platform.h"
#include "driver/hccl/call.h"

static const char root_mark[16] = "aclsim root 1";

static aclsim_status get_root_info(acl_call *call, HcclRootInfo *rootInfo)
{
    uint64_t key = coll_new_key();
    HCCL_REQUIRE(call, rootInfo);
    memset(rootInfo, 0, sizeof *rootInfo);
    memcpy(rootInfo->internal, root_mark, sizeof root_mark);
    memcpy(rootInfo->internal + sizeof root_mark, &key, sizeof key);
    return ACLSIM_OK;
}

HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo)
{
    acl_call call;
    return HCCL_RUN(&call, get_root_info(&call, rootInfo));
}

/* A configuration from an older header is shorter. */
static aclsim_status read_settings(acl_call *call, const HcclCommConfig *config,
                                   coll_settings *settings)
{
    uint64_t size;
    uint32_t magic;
    TRY(coll_settings_from_environment(settings, &call->error));
    if (!config)
        return ACLSIM_OK;
    memcpy(&size, config->reserved, sizeof size);
    memcpy(&magic, config->reserved + sizeof size, sizeof magic);
    if (magic != HCCL_COMM_CONFIG_MAGIC_WORD)
        return acl_fail(call, HCCL_E_PARA, "config was not set up by HcclCommConfigInit");
    if (config->hcclBufferSize == 0)
        return acl_fail(call, HCCL_E_PARA, "hcclBufferSize must be at least 1");
    if (config->hcclBufferSize != HCCL_COMM_BUFFSIZE_CONFIG_NOT_SET)
        settings->buffer_bytes = (int64_t)config->hcclBufferSize << 20;
    if (size < offsetof(HcclCommConfig, hcclRetryEnable))
        return ACLSIM_OK;
    if (config->hcclExecTimeOut >= 0)
        settings->exec_timeout_s = config->hcclExecTimeOut;
    if (!memchr(config->hcclAlgo, '\0', sizeof config->hcclAlgo))
        return acl_fail(call, HCCL_E_PARA, "hcclAlgo has no end");
    if (*config->hcclAlgo &&
        coll_settings_choose(settings, config->hcclAlgo, &call->error) != ACLSIM_OK) {
        error_prefix(&call->error, "hcclAlgo");
        return ACLSIM_INVALID;
    }
    return ACLSIM_OK;
}

static aclsim_status hand_out(acl_call *call, coll_comm *made, HcclComm *comm)
{
    if ((*comm = handle_open(&hccl_comm_kind, made)))
        return ACLSIM_OK;
    coll_leave(made);
    return out_of_memory(&call->error);
}

static int clamp_to_int(uint32_t number)
{
    return number > INT32_MAX ? INT32_MAX : (int)number;
}

static aclsim_status join(acl_call *call, coll_meeting *meeting, uint32_t rank,
                          const HcclCommConfig *config, HcclComm *comm)
{
    rt_device *device = NULL;
    coll_comm *made = NULL;
    HCCL_REQUIRE(call, comm);
    TRY(acl_device(call, &device));
    TRY(read_settings(call, config, &meeting->settings));
    TRY(coll_join(device, meeting, clamp_to_int(rank), &made, &call->error));
    return hand_out(call, made, comm);
}

static aclsim_status join_root(acl_call *call, uint32_t size, const HcclRootInfo *rootInfo,
                               uint32_t rank, const HcclCommConfig *config, HcclComm *comm)
{
    coll_meeting meeting = {.size = clamp_to_int(size)};
    HCCL_REQUIRE(call, rootInfo);
    if (memcmp(rootInfo->internal, root_mark, sizeof root_mark) != 0)
        return acl_fail(call, HCCL_E_PARA, "rootInfo did not come from HcclGetRootInfo");
    memcpy(&meeting.key, rootInfo->internal + sizeof root_mark, sizeof meeting.key);
    return join(call, &meeting, rank, config, comm);
}

static aclsim_status join_table(acl_call *call, const char *clusterInfo, uint32_t rank,
                                const HcclCommConfig *config, HcclComm *comm)
{
    coll_rank_table table;
    HCCL_REQUIRE(call, clusterInfo);
    aclsim_status status = coll_rank_table_read(clusterInfo, &table, &call->error);
    if (status == ACLSIM_IO || status == ACLSIM_NOT_FOUND)
        call->code = HCCL_E_OPEN_FILE_FAILURE;
    TRY(status);
    coll_meeting meeting = {.key = table.key,
                            .key_is_shared = table.key_is_shared,
                            .size = table.size,
                            .places = table.places};
    status = join(call, &meeting, rank, config, comm);
    free(table.places);
    return status;
}

static aclsim_status no_config(acl_call *call)
{
    return acl_fail(call, HCCL_E_PTR, "config is NULL");
}

HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                HcclComm *comm)
{
    acl_call call;
    return HCCL_RUN(&call, join_root(&call, nRanks, rootInfo, rank, NULL, comm));
}

HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                      const HcclCommConfig *config, HcclComm *comm)
{
    acl_call call;
    return HCCL_RUN(&call, config ? join_root(&call, nRanks, rootInfo, rank, config, comm)
                                  : no_config(&call));
}

HcclResult HcclCommInitClusterInfo(const char *clusterInfo, uint32_t rank, HcclComm *comm)
{
    acl_call call;
    return HCCL_RUN(&call, join_table(&call, clusterInfo, rank, NULL, comm));
}

HcclResult HcclCommInitClusterInfoConfig(const char *clusterInfo, uint32_t rank,
                                         HcclCommConfig *config, HcclComm *comm)
{
    acl_call call;
    return HCCL_RUN(&call,
                    config ? join_table(&call, clusterInfo, rank, config, comm) : no_config(&call));
}

static aclsim_status join_all(acl_call *call, uint32_t ndev, const int32_t *devices,
                              const HcclCommConfig *config, HcclComm *comms)
{
    rt_device *opened[OPTIONS_MAX_DEVICES];
    coll_comm *made[OPTIONS_MAX_DEVICES];
    coll_meeting meeting = {.key = coll_new_key(), .size = (int)ndev};
    HCCL_REQUIRE(call, devices);
    HCCL_REQUIRE(call, comms);
    if (ndev == 0 || ndev > OPTIONS_MAX_DEVICES)
        return acl_fail(call, HCCL_E_PARA, "ndev must be from 1 to %d, not %u", OPTIONS_MAX_DEVICES,
                        ndev);
    for (uint32_t rank = 0; rank < ndev; rank++)
        TRY(platform_device(call, devices[rank], &opened[rank]));
    TRY(read_settings(call, config, &meeting.settings));
    TRY(coll_join_all(opened, &meeting, made, &call->error));
    aclsim_status status = ACLSIM_OK;
    for (uint32_t rank = 0; rank < ndev; rank++) {
        if (hand_out(call, made[rank], &comms[rank]) != ACLSIM_OK)
            status = ACLSIM_NO_MEMORY;
    }
    for (uint32_t rank = 0; status != ACLSIM_OK && rank < ndev; rank++)
        handle_close(&hccl_comm_kind, comms[rank]);
    return status;
}

HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms)
{
    acl_call call;
    return HCCL_RUN(&call, join_all(&call, ndev, devices, NULL, comms));
}

HcclResult aclsimHcclCommInitAllConfig(uint32_t ndev, const int32_t *devices,
                                       const HcclCommConfig *config, HcclComm *comms)
{
    acl_call call;
    return HCCL_RUN(&call,
                    config ? join_all(&call, ndev, devices, config, comms) : no_config(&call));
}

static aclsim_status destroy(acl_call *call, HcclComm handle)
{
    coll_comm *comm = NULL;
    TRY(hccl_comm(call, handle, &comm));
    return acl_destroy(call, &hccl_comm_kind, handle);
}

HcclResult HcclCommDestroy(HcclComm comm)
{
    acl_call call;
    return HCCL_RUN(&call, destroy(&call, comm));
}

static aclsim_status get_number(acl_call *call, HcclComm handle, int (*get)(const coll_comm *),
                                uint32_t *result)
{
    coll_comm *comm = NULL;
    TRY(hccl_comm(call, handle, &comm));
    HCCL_REQUIRE(call, result);
    *result = (uint32_t)get(comm);
    return ACLSIM_OK;
}

HcclResult HcclGetRankSize(HcclComm comm, uint32_t *rankSize)
{
    acl_call call;
    return HCCL_RUN(&call, get_number(&call, comm, coll_size, rankSize));
}

HcclResult HcclGetRankId(HcclComm comm, uint32_t *rank)
{
    acl_call call;
    return HCCL_RUN(&call, get_number(&call, comm, coll_rank, rank));
}

static aclsim_status get_async_error(acl_call *call, HcclComm handle, HcclResult *asyncError)
{
    coll_comm *comm = NULL;
    TRY(hccl_comm(call, handle, &comm));
    HCCL_REQUIRE(call, asyncError);
    *asyncError = hccl_result_of(coll_health(comm, &call->error));
    if (*asyncError != HCCL_SUCCESS)
        messages_report(call->name, (aclError)*asyncError, call->error.message);
    return ACLSIM_OK;
}

HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult *asyncError)
{
    acl_call call;
    return HCCL_RUN(&call, get_async_error(&call, comm, asyncError));
}

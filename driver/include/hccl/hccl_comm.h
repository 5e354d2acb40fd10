/* HCCL's communicators, as aclsim offers them. aclGetRecentErrMsg gives the cause of a failure. */
#ifndef ACLSIM_HCCL_COMM_H
#define ACLSIM_HCCL_COMM_H

#include <acl/acl.h>
#include <hccl/hccl_types.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The program carries the bytes to every rank, in any way that it likes. */
HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo);

/* Each joins with the current device, and blocks until all ranks have joined. */
HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                HcclComm *comm);
HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                      const HcclCommConfig *config, HcclComm *comm);
HcclResult HcclCommInitClusterInfo(const char *clusterInfo, uint32_t rank, HcclComm *comm);
HcclResult HcclCommInitClusterInfoConfig(const char *clusterInfo, uint32_t rank,
                                         HcclCommConfig *config, HcclComm *comm);

/* All ranks at once, for the devices of one process. The second is aclsim's own. */
HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms);
HcclResult aclsimHcclCommInitAllConfig(uint32_t ndev, const int32_t *devices,
                                       const HcclCommConfig *config, HcclComm *comms);

HcclResult HcclCommDestroy(HcclComm comm); /* waits for its operations */
HcclResult HcclGetRankSize(HcclComm comm, uint32_t *rankSize);
HcclResult HcclGetRankId(HcclComm comm, uint32_t *rank);
HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult *asyncError);
const char *HcclGetErrorString(HcclResult code);
HcclResult HcclBarrier(HcclComm comm, aclrtStream stream);

static inline void HcclCommConfigInit(HcclCommConfig *config)
{
    const uint64_t size = sizeof *config;
    const uint32_t marks[] = {HCCL_COMM_CONFIG_MAGIC_WORD, HCCL_COMM_CONFIG_VERSION};
    if (!config)
        return;
    memset(config, 0, sizeof *config);
    memcpy(config->reserved, &size, sizeof size);
    memcpy(config->reserved + sizeof size, marks, sizeof marks);
    config->hcclBufferSize = HCCL_COMM_BUFFSIZE_CONFIG_NOT_SET;
    config->hcclDeterministic = HCCL_COMM_DETERMINISTIC_CONFIG_NOT_SET;
    config->hcclRdmaTrafficClass = HCCL_COMM_TRAFFIC_CLASS_CONFIG_NOT_SET;
    config->hcclRdmaServiceLevel = HCCL_COMM_SERVICE_LEVEL_CONFIG_NOT_SET;
    config->hcclExecTimeOut = HCCL_COMM_EXECTIMEOUT_CONFIG_NOT_SET;
    config->hcclQos = HCCL_COMM_QOS_CONFIG_NOT_SET;
}

#ifdef __cplusplus
}
#endif

#endif

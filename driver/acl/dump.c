/* Turning tensor dumps on and off. */
#include "driver/acl/dump.h"

#include <acl/acl_mdl.h>
#include <stdatomic.h>

#include "driver/dump/dump.h"

static atomic_bool is_ready; /* between aclmdlInitDump and aclmdlFinalizeDump */

static void stop(void)
{
    is_ready = false;
    dump_configure(NULL, NULL);
}

static aclsim_status start(acl_call *call, aclsim_status read, dump_config *config)
{
    if (read != ACLSIM_OK) {
        call->code = ACL_ERROR_INVALID_DUMP_CONFIG;
        return read;
    }
    acl_on_finalize(stop);
    return dump_configure(config->path ? config : NULL, &call->error);
}

aclsim_status acl_configure_dump(acl_call *call, const json_t *section)
{
    dump_config config;
    return section ? start(call, dump_config_parse(section, &config, &call->error), &config)
                   : ACLSIM_OK;
}

static aclsim_status get_ready(acl_call *call)
{
    acl_on_finalize(stop);
    if (atomic_exchange(&is_ready, true))
        return acl_fail(call, ACL_ERROR_REPEAT_INITIALIZE, "dumps are already initialised");
    return ACLSIM_OK;
}

aclError aclmdlInitDump(void)
{
    acl_call call;
    return ACL_RUN(&call, get_ready(&call));
}

static aclsim_status check_ready(acl_call *call)
{
    return is_ready ? ACLSIM_OK
                    : acl_fail(call, ACL_ERROR_DUMP_NOT_RUN, "call aclmdlInitDump first");
}

static aclsim_status set_dump(acl_call *call, const char *dumpCfgPath)
{
    dump_config config;
    TRY(check_ready(call));
    ACL_REQUIRE(call, dumpCfgPath);
    return start(call, dump_config_load(dumpCfgPath, false, &config, &call->error), &config);
}

aclError aclmdlSetDump(const char *dumpCfgPath)
{
    acl_call call;
    return ACL_RUN(&call, set_dump(&call, dumpCfgPath));
}

static aclsim_status finalize(acl_call *call)
{
    TRY(check_ready(call));
    stop();
    return ACLSIM_OK;
}

aclError aclmdlFinalizeDump(void)
{
    acl_call call;
    return ACL_RUN(&call, finalize(&call));
}

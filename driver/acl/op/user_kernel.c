/* Users' own kernels: loading a binary or an assembly file, and launching its functions. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "driver/acl/op/objects.h"
#include "driver/graph/om/operator.h"
#include "isa/asm/assemble.h"

#define MAX_ARG_BYTES 65536
#define ARG_ALIGNMENT 8

/* A binary owns its functions' handles, and a function those of its argument lists. */
typedef struct handle_set {
    void **items;
    size_t count, capacity;
} handle_set;

typedef struct function {
    aclsim_kernel *kernel;
    rt_label *label;
    handle_set arg_lists;
} function;

typedef struct binary {
    isa_module module;
    handle_set functions; /* in the module's order */
} binary;

static pthread_mutex_t handle_set_lock = PTHREAD_MUTEX_INITIALIZER;

static aclsim_status open_child(acl_call *call, handle_set *set, const handle_kind *kind,
                                void *object, void **handle)
{
    TRY(open_object(call, kind, object, handle));
    pthread_mutex_lock(&handle_set_lock);
    bool added = RESERVE(set->items, set->capacity, set->count + 1);
    if (added)
        set->items[set->count++] = *handle;
    pthread_mutex_unlock(&handle_set_lock);
    if (!added)
        handle_close(kind, *handle);
    return added ? ACLSIM_OK : out_of_memory(&call->error);
}

static void close_children(handle_set *set, const handle_kind *kind)
{
    for (size_t i = 0; i < set->count; i++)
        handle_close(kind, set->items[i]);
    free(set->items);
}

static void destroy_args(void *args)
{
    buffer_free(args);
    free(args);
}

static const handle_kind args_kind = {"kernel argument list", destroy_args};

static void destroy_function(void *object)
{
    function *f = object;
    close_children(&f->arg_lists, &args_kind);
    rt_label_release(f->label);
    aclsim_kernel_release(f->kernel);
    free(f);
}

static const handle_kind function_kind = {"kernel function", destroy_function};

static void destroy_binary(void *object)
{
    binary *b = object;
    close_children(&b->functions, &function_kind);
    isa_module_free(&b->module);
    free(b);
}

static const handle_kind binary_kind = {"kernel binary", destroy_binary};

/* ---- Loading ---- */

static function *new_function(aclsim_kernel *kernel)
{
    function *f = calloc(1, sizeof *f);
    if (f)
        f->label = rt_label_new(&(rt_label_text){.name = kernel->name, .op_type = kernel->name});
    if (!f || !f->label) {
        free(f);
        return NULL;
    }
    f->kernel = isa_kernel_retain(kernel);
    return f;
}

/* Reads the file at `path` if there is one, else the bytes. */
static aclsim_status load(acl_call *call, const char *path, const void *data, size_t size,
                          aclrtBinHandle *binHandle)
{
    ACL_REQUIRE(call, binHandle);
    if (!path && (!data || rt_is_device_address(data)))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the binary is NULL or not on the host");
    binary *b = calloc(1, sizeof *b);
    if (!b)
        return out_of_memory(&call->error);
    aclsim_status status = path ? isa_module_load(path, &b->module, &call->error)
                                : isa_module_decode(data, size, &b->module, &call->error);
    void *handle;
    for (size_t i = 0; status == ACLSIM_OK && i < b->module.count; i++)
        status = open_child(call, &b->functions, &function_kind, new_function(b->module.kernels[i]),
                            &handle);
    if (status == ACLSIM_OK)
        return open_object(call, &binary_kind, b, binHandle);
    destroy_binary(b);
    call->code = status == ACLSIM_NOT_FOUND ? ACL_ERROR_INVALID_FILE : 0;
    return status;
}

/* The options say when and where a vendor binary is placed, which has no meaning here. */
aclError aclrtBinaryLoadFromFile(const char *binPath, aclrtBinaryLoadOptions *options,
                                 aclrtBinHandle *binHandle)
{
    (void)options;
    acl_call call;
    return ACL_RUN(&call, load(&call, binPath, NULL, 0, binHandle));
}

aclError aclrtBinaryLoadFromData(const void *data, size_t length,
                                 const aclrtBinaryLoadOptions *options, aclrtBinHandle *binHandle)
{
    (void)options;
    acl_call call;
    return ACL_RUN(&call, load(&call, NULL, data, length, binHandle));
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binHandle)
{
    acl_call call;
    return ACL_RUN(&call, acl_destroy(&call, &binary_kind, binHandle));
}

static aclsim_status get_function(acl_call *call, aclrtBinHandle handle, const char *kernelName,
                                  aclrtFuncHandle *funcHandle)
{
    const binary *b = acl_object(call, &binary_kind, handle);
    if (!b)
        return ACLSIM_INVALID;
    ACL_REQUIRE(call, kernelName);
    ACL_REQUIRE(call, funcHandle);
    for (size_t i = 0; i < b->module.count; i++)
        if (!strcmp(b->module.kernels[i]->name, kernelName)) {
            *funcHandle = b->functions.items[i];
            return ACLSIM_OK;
        }
    return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID,
                    "the binary has no kernel named %s; the first of its %zu is %s", kernelName,
                    b->module.count, b->module.count ? b->module.kernels[0]->name : "missing");
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binHandle, const char *kernelName,
                                aclrtFuncHandle *funcHandle)
{
    acl_call call;
    return ACL_RUN(&call, get_function(&call, binHandle, kernelName, funcHandle));
}

static aclsim_status get_name(acl_call *call, aclrtFuncHandle handle, size_t room, char *name)
{
    const function *f = acl_object(call, &function_kind, handle);
    if (!f)
        return ACLSIM_INVALID;
    ACL_REQUIRE(call, name);
    size_t bytes = strlen(f->kernel->name) + 1;
    if (bytes > room)
        return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID, "the name needs %zu bytes", bytes);
    memcpy(name, f->kernel->name, bytes);
    return ACLSIM_OK;
}

aclError aclrtGetFunctionName(aclrtFuncHandle funcHandle, uint32_t maxLen, char *name)
{
    acl_call call;
    return ACL_RUN(&call, get_name(&call, funcHandle, maxLen, name));
}

/* ---- Argument lists ---- */

static aclsim_status new_args(acl_call *call, aclrtFuncHandle handle, aclrtArgsHandle *argsHandle)
{
    function *f = acl_object(call, &function_kind, handle);
    if (!f)
        return ACLSIM_INVALID;
    ACL_REQUIRE(call, argsHandle);
    return open_child(call, &f->arg_lists, &args_kind, calloc(1, sizeof(byte_buffer)), argsHandle);
}

aclError aclrtKernelArgsInit(aclrtFuncHandle funcHandle, aclrtArgsHandle *argsHandle)
{
    acl_call call;
    return ACL_RUN(&call, new_args(&call, funcHandle, argsHandle));
}

static aclsim_status check_arg_bytes(acl_call *call, size_t used, size_t more)
{
    if (more > MAX_ARG_BYTES - used)
        return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID, "arguments are limited to %d bytes",
                        MAX_ARG_BYTES);
    return ACLSIM_OK;
}

static aclsim_status append_arg(acl_call *call, aclrtArgsHandle handle, const void *param,
                                size_t size, aclrtParamHandle *paramHandle)
{
    static const char padding[ARG_ALIGNMENT];
    byte_buffer *args = acl_object(call, &args_kind, handle);
    if (!args)
        return ACLSIM_INVALID;
    ACL_REQUIRE(call, paramHandle);
    if (!param || rt_is_device_address(param))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "param must point to a value on the host");
    TRY(check_arg_bytes(call, args->size, size));
    buffer_append(args, param, size);
    buffer_append(args, padding, -size % ARG_ALIGNMENT);
    *paramHandle = (void *)args->size;
    return args->failed ? out_of_memory(&call->error) : ACLSIM_OK;
}

aclError aclrtKernelArgsAppend(aclrtArgsHandle argsHandle, void *param, size_t paramSize,
                               aclrtParamHandle *paramHandle)
{
    acl_call call;
    return ACL_RUN(&call, append_arg(&call, argsHandle, param, paramSize, paramHandle));
}

aclError aclrtKernelArgsFinalize(aclrtArgsHandle argsHandle)
{
    acl_call call;
    return ACL_RUN(&call, acl_object(&call, &args_kind, argsHandle) ? ACLSIM_OK : ACLSIM_INVALID);
}

/* ---- Launching ---- */

static aclsim_status launch(acl_call *call, aclrtFuncHandle handle, uint32_t blocks,
                            const void *args, size_t arg_bytes, bool has_config,
                            aclrtStream stream_handle)
{
    const function *f = acl_object(call, &function_kind, handle);
    if (!f)
        return ACLSIM_INVALID;
    if (has_config)
        return acl_fail(call, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                        "launch attributes and placeholders are not supported");
    if (arg_bytes > 0)
        ACL_REQUIRE(call, args);
    if (blocks == 0 || blocks > OM_MAX_BLOCKS)
        return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID, "%u blocks; a launch has 1 to %d", blocks,
                        OM_MAX_BLOCKS);
    TRY(check_arg_bytes(call, 0, arg_bytes));
    rt_stream *stream;
    TRY(acl_stream(call, stream_handle, &stream));
    rt_kernel_launch task = {f->kernel, f->label, blocks, .arg_bytes = arg_bytes};
    if (arg_bytes > 0 && rt_is_device_address(args)) {
        task.args_address = (uintptr_t)args;
        TRY(rt_check_range(rt_stream_device(stream), task.args_address, arg_bytes, &call->error));
    } else {
        task.args = args;
    }
    return rt_launch_kernel(stream, &task, &call->error);
}

aclError aclrtLaunchKernel(aclrtFuncHandle funcHandle, uint32_t blockDim, const void *argsData,
                           size_t argsSize, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, launch(&call, funcHandle, blockDim, argsData, argsSize, false, stream));
}

aclError aclrtLaunchKernelV2(aclrtFuncHandle funcHandle, uint32_t blockDim, const void *argsData,
                             size_t argsSize, aclrtLaunchKernelCfg *cfg, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, launch(&call, funcHandle, blockDim, argsData, argsSize, cfg, stream));
}

aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle funcHandle, uint32_t blockDim,
                                       aclrtStream stream, aclrtLaunchKernelCfg *cfg,
                                       void *hostArgs, size_t argsSize,
                                       aclrtPlaceHolderInfo *placeHolderArray,
                                       size_t placeHolderNum)
{
    acl_call call;
    bool has_config = cfg || (placeHolderArray && placeHolderNum > 0);
    return ACL_RUN(&call,
                   launch(&call, funcHandle, blockDim, hostArgs, argsSize, has_config, stream));
}

aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle funcHandle, uint32_t blockDim,
                                     aclrtStream stream, aclrtLaunchKernelCfg *cfg,
                                     aclrtArgsHandle argsHandle, void *reserve)
{
    (void)reserve;
    acl_call call;
    acl_enter(&call, __func__);
    if (acl_inject(&call))
        return acl_leave(&call, ACLSIM_OK);
    const byte_buffer *args = acl_object(&call, &args_kind, argsHandle);
    return acl_leave(&call,
                     args ? launch(&call, funcHandle, blockDim, args->data, args->size, cfg, stream)
                          : ACLSIM_INVALID);
}

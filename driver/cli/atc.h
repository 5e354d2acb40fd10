/* What `atc` hands to the compiler that its flags select. */
#ifndef DRIVER_CLI_ATC_H
#define DRIVER_CLI_ATC_H

#include "driver/graph/model.h"

/* X(flag, value, help). A flag without help is the vendor's, refused or without effect here. */
#define ATC_FLAGS(X)                                                                               \
    X(model, "FILE", "an ONNX model")                                                              \
    X(framework, "5", "5 is ONNX, the only one")                                                   \
    X(singleop, "FILE", "a JSON list of operators; each becomes one model")                        \
    X(output, "PATH", "the model without its .om, or a folder for --singleop")                     \
    X(soc_version, "CHIP", "a name from `aclsim socs`, or a profile file")                         \
    X(input_shape, "SHAPES", "image:1,3,224,224;ids:1,16; a size may be -1 or 1~8")                \
    X(dynamic_batch_size, "SIZES", "1,2,4: the gears of the first dimension")                      \
    X(dynamic_image_size, "SIZES", "224,224;448,448: the gears of height and width")               \
    X(dynamic_dims, "SIZES", "1,16;2,32: each gear has a size for each -1")                        \
    X(input_format, "FORMAT", "NCHW (default), NHWC, ND, ...; only reported back")                 \
    X(input_fp16_nodes, "NAMES", "fp32 inputs to take as fp16")                                    \
    X(out_nodes, "NAMES", "node:0;node2:1, or tensors, in place of the outputs")                   \
    X(output_type, "TYPE", "FP32, FP16, ... for all outputs, or node:0:FP16;...")                  \
    X(precision_mode, "MODE", "force_fp16 (default), must_keep_origin_dtype, ...")                 \
    X(precision_mode_v2, "MODE", "fp16 (default), origin, mixed_float16, ...")                     \
    X(mode, "N", "0 converts; 1 writes --om as --json; 3 only checks")                             \
    X(om, "FILE", "the model that --mode=1 reads")                                                 \
    X(json, "FILE", "the file that --mode=1 writes")                                               \
    X(weight, NULL, NULL)                                                                          \
    X(insert_op_conf, NULL, NULL)                                                                  \
    X(fusion_switch_file, NULL, NULL)                                                              \
    X(disable_reuse_memory, NULL, NULL)                                                            \
    X(enable_single_stream, NULL, NULL)                                                            \
    X(auto_tune_mode, NULL, NULL)                                                                  \
    X(check_report, NULL, NULL)                                                                    \
    X(log, NULL, NULL)                                                                             \
    X(op_select_implmode, NULL, NULL)                                                              \
    X(optypelist_for_implmode, NULL, NULL)                                                         \
    X(op_precision_mode, NULL, NULL)                                                               \
    X(op_debug_level, NULL, NULL)                                                                  \
    X(debug_dir, NULL, NULL)                                                                       \
    X(op_compiler_cache_mode, NULL, NULL)                                                          \
    X(op_compiler_cache_dir, NULL, NULL)                                                           \
    X(buffer_optimize, NULL, NULL)                                                                 \
    X(enable_small_channel, NULL, NULL)                                                            \
    X(core_type, NULL, NULL)                                                                       \
    X(deterministic, NULL, NULL)                                                                   \
    X(host_env_os, NULL, NULL)                                                                     \
    X(host_env_cpu, NULL, NULL)

/* Each flag's value, or NULL. */
typedef struct atc_flags {
#define ATC_FIELD(flag, value, help) const char *flag;
    ATC_FLAGS(ATC_FIELD)
#undef ATC_FIELD
} atc_flags;

aclsim_status atc_singleop(const atc_flags *flags, const dev_chip *chip, aclsim_error *error);

/* Compiles --model into OUTPUT.om; with no `output`, it only checks that it compiles. */
aclsim_status atc_model(const atc_flags *flags, const run_options *run, const char *output,
                        aclsim_error *error);

/* Writes the graphs of --om to --json. */
aclsim_status atc_json(const atc_flags *flags, aclsim_error *error);

#endif

/* Turns a profile's keys into what the driver and the core are told about the chip. */
#include "devices/profiles/profile.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)

static void derive_params(const profile_values *v, sim_params *params)
{
#define VECTOR(class)                                                                              \
    {{v->vector_##class##_16bit_cycles, v->vector_##class##_32bit_cycles},                         \
     v->vector_##class##_drain_cycles}
#define PATH(path) .path = {v->path##_start_cycles, v->path##_bytes_per_cycle}
    *params = (sim_params){
        .split = v->vector_cores_per_cube > 0,
        .cube_cores = v->cube_cores,
        .vector_cores = v->cube_cores * v->vector_cores_per_cube,
        .bytes = {[SIM_UB] = v->ub_kib * KIB,
                  [SIM_L1] = v->l1_kib * KIB,
                  [SIM_L0A] = v->l0a_kib * KIB,
                  [SIM_L0B] = v->l0b_kib * KIB,
                  [SIM_L0C] = v->l0c_kib * KIB,
                  [SIM_BIAS] = v->bias_table_kib * KIB},
        .flag_ids = v->flag_ids,
        .queue_depth = v->queue_instructions,
        .saturate_fp32 = v->saturates_fp32,
        .budget_instructions = v->instruction_budget,
        .scalar_cycles = v->scalar_cycles,
        .scalar_ub_cycles = v->scalar_ub_cycles,
        .scalar_gm_cycles = v->scalar_gm_cycles,
        .flag_cycles = v->flag_cycles,
        .cross_flag_cycles = v->cross_flag_cycles,
        .vector_start_cycles = v->vector_start_cycles,
        .vector = {[SIM_VECTOR_SIMPLE] = VECTOR(simple),
                   [SIM_VECTOR_SLOW] = VECTOR(slow),
                   [SIM_VECTOR_CAST] = VECTOR(cast),
                   [SIM_VECTOR_REDUCE] = VECTOR(reduce),
                   [SIM_VECTOR_BLOCK_REDUCE] = VECTOR(block_reduce),
                   [SIM_VECTOR_INDEXED] = VECTOR(indexed),
                   [SIM_VECTOR_TRANSPOSE] = VECTOR(transpose)},
        .bank_groups = v->ub_bank_groups,
        .bank_slice_bytes = v->ub_bank_slice_kib * KIB,
        .cube_types = ACLSIM_TYPE_BIT(F16) | ACLSIM_TYPE_BIT(I8) |
                      (v->has_bf16 ? ACLSIM_TYPE_BIT(BF16) : 0) |
                      (v->has_fp32_cube ? ACLSIM_TYPE_BIT(F32) : 0),
        .cube_start_cycles = v->cube_start_cycles,
        .cube_drain_cycles = v->cube_drain_cycles,
        .cube_extra_cycles = 1000 * PROFILE_DECIMAL_ONE / v->cube_efficiency - 1000,
        .cube_fp32_depth = v->cube_fp32_depth,
        PATH(l1_to_l0a),
        PATH(l1_to_l0b),
        PATH(l1_to_bias),
        PATH(l0c_to_ub),
        PATH(ub_to_l1),
        PATH(l1_fill),
    };
#undef PATH
#undef VECTOR
}

static void derive_chip(const profile_values *v, const sim_params *params, dev_chip *chip)
{
    chip->split = params->split;
    chip->cube_cores = params->cube_cores;
    chip->vector_cores = params->split ? params->vector_cores : params->cube_cores;
    chip->ai_cpus = v->ai_cpus;
    chip->clock_mhz = v->clock_mhz;
    chip->ub_bytes = params->bytes[SIM_UB];
    chip->l1_bytes = params->bytes[SIM_L1];
    chip->l0a_bytes = params->bytes[SIM_L0A];
    chip->l0b_bytes = params->bytes[SIM_L0B];
    chip->l0c_bytes = params->bytes[SIM_L0C];
    chip->bias_bytes = params->bytes[SIM_BIAS];
    chip->l2_bytes = v->l2_mib * MIB;
    chip->memory_bytes = v->hbm_mib * MIB;
    chip->memory_gb_per_s = (double)v->hbm_gb_per_s / PROFILE_DECIMAL_ONE;
    chip->memory_is_hbm = v->memory_is_hbm;
    chip->flag_ids = v->flag_ids;
    chip->cube_types = params->cube_types;
    chip->cube_fp32_depth = v->cube_fp32_depth;
    chip->has_bf16 = v->has_bf16;
    chip->has_infnan = v->has_infnan;
    chip->has_saturation = v->has_saturation;
    chip->saturates_by_default = v->has_saturation && (v->saturates_by_default || !v->has_infnan);
    chip->saturates_fp32 = v->saturates_fp32;
    chip->has_overflow_switch = v->has_overflow_switch;
    chip->max_streams = v->max_streams;
    chip->max_events = v->max_events;
    chip->op_timeout_s = v->op_timeout_s;
    chip->server_devices = v->server_devices;
    chip->link_gb_per_s = (double)v->link_gb_per_s / PROFILE_DECIMAL_ONE;
    chip->network_gb_per_s = (double)v->network_gb_per_s / PROFILE_DECIMAL_ONE;
    chip->collective_start_ns = v->collective_start_ns;
    chip->link_delay_ns = v->message_start_ns + v->link_latency_ns;
    chip->network_delay_ns = v->message_start_ns + v->network_latency_ns;
    chip->l2_bytes_per_cycle = (double)v->gm_to_l1_nz_bytes_per_cycle / PROFILE_DECIMAL_ONE;
    chip->transfer_start_cycles = v->gm_to_l1_nz_start_cycles + v->l2_latency_cycles;
    chip->l0a_bytes_per_cycle = v->l1_to_l0a_bytes_per_cycle;
    chip->l0b_bytes_per_cycle = v->l1_to_l0b_bytes_per_cycle;
    chip->kernel_start_ns =
        v->task_gap_ns + v->kernel_start_ns + v->vector_block_start_cycles * 1000 / v->clock_mhz;
    chip->task_gap_ns = v->task_gap_ns;
    chip->call_ns = v->host_call_ns;
    chip->launch_ns = v->host_launch_ns;
    chip->synchronize_ns = v->host_synchronize_ns;
    chip->malloc_ns = v->host_malloc_ns;
}

aclsim_status profile_derive(dev_profile *profile, aclsim_error *error)
{
    const char *missing = profile_missing_key(profile);
    if (missing)
        return set_error(error, ACLSIM_INTERNAL, "%s has no value", missing);
    if (!profile->values.has_infnan && !profile->values.has_saturation)
        return set_error(error, ACLSIM_MALFORMED,
                         "has_infnan and has_saturation are both false; a chip needs one of them");
    derive_params(&profile->values, &profile->params);
    derive_chip(&profile->values, &profile->params, &profile->chip);
    return ACLSIM_OK;
}

#include "tests/sim/fixture.h"

#include <stdlib.h>
#include <string.h>

#include "isa/asm/assemble.h"
#include "isa/base/shape.h"

#define KIB INT64_C(1024)

sim_config fixture_split(void)
{
    const sim_params params = {
        .split = true,
        .cube_cores = 24,
        .vector_cores = 48,
        .bytes = {192 * KIB, 512 * KIB, 64 * KIB, 64 * KIB, 128 * KIB, KIB},
        .flag_ids = 8,
        .queue_depth = 32,
        .scalar_cycles = 1,
        .scalar_ub_cycles = 10,
        .scalar_gm_cycles = 100,
        .flag_cycles = 4,
        .cross_flag_cycles = 200,
        .vector_start_cycles = 10,
        .vector = {[SIM_VECTOR_SIMPLE] = {{1, 1}, 14},
                   [SIM_VECTOR_SLOW] = {{4, 2}, 18},
                   [SIM_VECTOR_CAST] = {{1, 1}, 14},
                   [SIM_VECTOR_REDUCE] = {{7, 7}, 32},
                   [SIM_VECTOR_BLOCK_REDUCE] = {{7, 1}, 24},
                   [SIM_VECTOR_INDEXED] = {{16, 8}, 14},
                   [SIM_VECTOR_TRANSPOSE] = {{2, 2}, 14}},
        .bank_groups = 16,
        .bank_slice_bytes = 64 * KIB,
        .cube_types = ACLSIM_TYPES_FACTOR,
        .cube_start_cycles = 6,
        .cube_drain_cycles = 10,
        .cube_fp32_depth = 4,
        .l1_to_l0a = {2, 256},
        .l1_to_l0b = {2, 128},
        .l1_to_bias = {0, 32},
        .l0c_to_ub = {2, 256},
        .ub_to_l1 = {2, 128},
        .l1_fill = {2, 256},
    };
    return (sim_config){.params = params, .memory_bytes = INT64_C(64) << 30, .threads = 1};
}

sim_config fixture_coupled(void)
{
    sim_config config = fixture_split();
    sim_params *params = &config.params;
    params->split = false;
    params->cube_cores = 32;
    params->vector_cores = 0;
    params->bytes[SIM_UB] = params->bytes[SIM_L0C] = 256 * KIB;
    params->bytes[SIM_L1] = 1024 * KIB;
    params->flag_ids = 4;
    params->saturate_fp32 = true;
    params->cube_types = ACLSIM_TYPE_BIT(F16) | ACLSIM_TYPE_BIT(I8);
    return config;
}

static void require(bool succeeded, const aclsim_error *error)
{
    if (!succeeded) {
        fail_msg("%s", error ? error->message : "out of memory");
        abort(); /* fail_msg does not return, but does not say so */
    }
}

fixture *fixture_open(sim_config config)
{
    aclsim_error error;
    sim_machine *machine;
    aclsim_status status = sim_machine_new(&config, &machine, &error);
    if (status == ACLSIM_UNSUPPORTED)
        return NULL;
    require(status == ACLSIM_OK, &error);
    fixture *f = malloc(sizeof *f);
    require(f, NULL);
    *f = (fixture){config, machine, .next_address = sim_memory_base(machine) + 512};
    return f;
}

void fixture_close(fixture *f)
{
    sim_machine_free(f->machine);
    free(f->events);
    free(f);
}

uint64_t fixture_alloc(fixture *f, const void *data, size_t bytes)
{
    aclsim_error error;
    uint64_t address = f->next_address;
    require(sim_memory_map(f->machine, address, bytes ? bytes : 1, &error) == ACLSIM_OK, &error);
    f->next_address += round_up((int64_t)bytes, 512) + 512;
    if (data)
        assert_true(sim_memory_write(f->machine, address, data, bytes));
    return address;
}

void *fixture_data(fixture *f, uint64_t address)
{
    void *data = sim_memory_data(f->machine, address, 1);
    require(data, &(aclsim_error){.message = "no data at this address"});
    return data;
}

aclsim_kernel *fixture_build(aclsim_builder *b)
{
    aclsim_error error;
    aclsim_kernel *kernel = aclsim_builder_finish(b, &error);
    require(kernel, &error);
    return kernel;
}

aclsim_kernel *fixture_assemble(const char *text)
{
    aclsim_error error;
    isa_module module = {0};
    require(isa_assemble(text, "test.s", &module, &error) == ACLSIM_OK, &error);
    aclsim_kernel *kernel = isa_kernel_retain(module.kernels[0]);
    isa_module_free(&module);
    return kernel;
}

bool fixture_launch(fixture *f, const aclsim_kernel *kernel, uint32_t blocks, const uint64_t *args,
                    size_t arg_count)
{
    const sim_params *params = &f->config.params;
    const sim_launch_spec spec = {.kernel = kernel,
                                  .blocks = blocks,
                                  .args = args,
                                  .arg_bytes = arg_count * sizeof *args,
                                  .saturate = f->saturate,
                                  .record_scalars = f->record_scalars,
                                  .observer = f->observer};
    aclsim_error error;
    sim_launch *launch;
    require(sim_launch_start(f->machine, &spec, &launch, &error) == ACLSIM_OK, &error);
    uint32_t parts = blocks;
    if (kernel->engine == ACLSIM_ENGINE_MIXED)
        parts *= 1 + params->vector_cores / params->cube_cores;
    f->event_count = 0;
    for (uint32_t part = 0; f->config.mode != SIM_MODE_VALUES && part < parts; part++)
        for (sim_record piece; (piece = sim_launch_take(launch, part)).count > 0;) {
            require(RESERVE(f->events, f->event_capacity, f->event_count + piece.count), NULL);
            memcpy(f->events + f->event_count, piece.events, piece.count * sizeof *f->events);
            f->event_count += piece.count;
        }
    f->stats = (trace_kernel_stats){0};
    return sim_launch_finish(launch, &f->stats, &f->fault);
}

bool fixture_run(fixture *f, aclsim_kernel *kernel, uint32_t blocks, const uint64_t *args,
                 size_t arg_count)
{
    bool succeeded = fixture_launch(f, kernel, blocks, args, arg_count);
    aclsim_kernel_release(kernel);
    return succeeded;
}

const sim_event *fixture_event(const fixture *f, uint32_t pc)
{
    size_t i = 0;
    while (i < f->event_count && f->events[i].pc != pc)
        i++;
    require(i < f->event_count, &(aclsim_error){.message = "this instruction left no event"});
    return &f->events[i];
}

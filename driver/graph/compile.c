/* Runs the passes over a copy of a graph, which becomes a gear of a model. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/graph/passes/pass.h"
#include "driver/graph/program.h"

static const struct {
    pass_id id;
    pass_function *run;
} passes[] = {
#define PASS(id, number, name, function) {PASS_##id, function},
#include "driver/graph/passes/passes.def"
#undef PASS
};

aclsim_model *model_new(void)
{
    aclsim_model *model = calloc(1, sizeof *model);
    if (model)
        model->references = 1;
    return model;
}

aclsim_model *model_retain(const aclsim_model *model)
{
    aclsim_model *shared = (aclsim_model *)model;
    __atomic_add_fetch(&shared->references, 1, __ATOMIC_RELAXED);
    return shared;
}

void aclsim_model_free(aclsim_model *model)
{
    if (!model || __atomic_sub_fetch(&model->references, 1, __ATOMIC_ACQ_REL))
        return;
    for (size_t gear = 0; gear < model->gear_count; gear++)
        aclsim_graph_free(model->gears[gear].graph);
    om_close(&model->file);
    free(model->file_copy);
    free(model);
}

bool aclsim_model_input(const aclsim_model *model, size_t index, aclsim_tensor_info *info)
{
    return model && aclsim_graph_describe_input(model->gears[0].graph, index, info);
}

bool aclsim_model_output(const aclsim_model *model, size_t index, aclsim_tensor_info *info)
{
    return model && aclsim_graph_describe_output(model->gears[0].graph, index, info);
}

/* A node must write each output's buffer, so an input, a constant or a repeat gets a copy. */
static void give_outputs_writers(pass_context *c)
{
    bool *taken = pass_alloc(c, c->graph->value_count, sizeof *taken);
    for (size_t i = 0; taken && i < c->graph->outputs.count && !c->status; i++) {
        graph_port *port = &c->graph->outputs.items[i];
        graph_value *value = port->value;
        if (!value->producer || value->constant || taken[value->id])
            port->value =
                pass_emit(c, NULL, (graph_node){"Identity", port->name, WITH_INPUTS(value)});
        taken[value->id] = true;
    }
}

static aclsim_status run_passes(aclsim_graph *graph, const aclsim_options *options,
                                const dev_chip *chip, aclsim_error *error)
{
    pass_context c = {graph, options, chip, ACLSIM_OK, error};
    for (size_t i = 0; i < COUNT_OF(passes) && !c.status; i++) {
        graph_count_uses(graph);
        if (passes[i].run && pass_is_on(options->disabled_passes, passes[i].id))
            passes[i].run(&c);
    }
    give_outputs_writers(&c);
    return c.status;
}

static aclsim_status compile_gear(model_gear *gear, const int64_t *key,
                                  const aclsim_options *options, const dev_chip *chip,
                                  aclsim_error *error)
{
    int64_t *copy = graph_alloc(gear->graph, gear->key_count, sizeof *key);
    if (!copy)
        return out_of_memory(error);
    gear->key = key ? memcpy(copy, key, gear->key_count * sizeof *key) : copy;
    TRY(run_passes(gear->graph, options, chip, error));

    aclsim_model alone = {.gears = {*gear},
                          .gear_count = 1,
                          .disabled_passes = options->disabled_passes,
                          .references = 1};
    graph_program *program;
    TRY(program_new(&alone, chip, &program, error));
    program_free(program);
    return ACLSIM_OK;
}

aclsim_status model_add_gear(aclsim_model *model, const aclsim_graph *graph, const int64_t *key,
                             size_t key_count, const aclsim_options *options, aclsim_error *error)
{
    if (model->gear_count == MODEL_MAX_GEARS)
        return set_error(error, ACLSIM_INVALID, "a model has at most %d gears", MODEL_MAX_GEARS);
    if (!graph->outputs.count)
        return set_error(error, ACLSIM_INVALID, "the graph has no output");
    TRY(precision_check_kept(graph, options, error));
    dev_profile *profile;
    TRY(options_load_profile(&options->run, &profile, error));
    model_gear gear = {.key_count = key_count};
    aclsim_status status = graph_clone(graph, &gear.graph, error);
    if (status == ACLSIM_OK)
        status = compile_gear(&gear, key, options, dev_profile_chip(profile), error);
    if (status == ACLSIM_OK) {
        snprintf(model->file.chip, sizeof model->file.chip, "%s",
                 dev_profile_chip(profile)->soc_name);
        model->disabled_passes = options->disabled_passes;
        model->gears[model->gear_count++] = gear;
    } else {
        aclsim_graph_free(gear.graph);
    }
    dev_profile_free(profile);
    return status;
}

aclsim_status aclsim_graph_compile(const aclsim_graph *graph, const aclsim_options *options,
                                   aclsim_model **model, aclsim_error *error)
{
    aclsim_options defaults = {0};
    if (!graph || !model)
        return set_error(error, ACLSIM_INVALID, "an argument is NULL");
    if (!options)
        TRY(options_from_environment(&defaults.run, error));
    aclsim_model *made = model_new();
    aclsim_status status =
        made ? model_add_gear(made, graph, NULL, 0, options ? options : &defaults, error)
             : out_of_memory(error);
    if (status == ACLSIM_OK)
        *model = made;
    else
        aclsim_model_free(made);
    return status;
}

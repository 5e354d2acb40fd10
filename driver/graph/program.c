#include "driver/graph/program.h"

#include <search.h>
#include <stdlib.h>

#include "driver/dump/dump.h"
#include "driver/graph/evaluate.h"
#include "driver/graph/passes/pass.h"
#include "driver/graph/places.h"
#include "driver/runtime/thread.h"

#define TIMING_WEIGHT_BYTES 4096 /* larger weights hold no sizes or indices worth reading */
#define LOCAL_OPERANDS 32

typedef struct weight {
    const void *identity; /* gears that were loaded from a file share their literals' data */
    graph_value *value;
    uint64_t offset;
} weight;

typedef struct step {
    op_plan *plan;
    rt_label **labels;
    graph_place *places;        /* of the inputs, then the outputs */
    const char *layer, **names; /* for dumps; the names go with the places */
    size_t input_count, output_count;
} step;

typedef struct step_list {
    step *items;
    size_t count, capacity;
    uint64_t workspace_offset;
} step_list;

struct graph_program {
    aclsim_model *model;
    step_list gears[MODEL_MAX_GEARS];
    weight **weights;
    size_t weight_count, weight_capacity;
    void *weight_tree;
    uint64_t weight_bytes, work_bytes;
};

/* ---- Lowering one gear ---- */

typedef struct located {
    graph_place place;
    op_tensor view;
} located;

typedef struct lowering {
    graph_program *program;
    const dev_chip *chip;
    step_list *steps;
    located *values; /* by id */
    work_buffer *buffers;
    size_t buffer_count, buffer_capacity;
    uint64_t workspace_bytes;
} lowering;

static int compare_weights(const void *left, const void *right)
{
    const weight *a = left, *b = right;
    if (a->identity != b->identity)
        return (uintptr_t)a->identity < (uintptr_t)b->identity ? -1 : 1;
    return (graph_bytes(a->value) > graph_bytes(b->value)) -
           (graph_bytes(a->value) < graph_bytes(b->value));
}

static aclsim_status place_weight(graph_program *program, graph_value *value, located *at,
                                  aclsim_error *error)
{
    weight *made = malloc(sizeof *made), **found = NULL;
    if (made && RESERVE(program->weights, program->weight_capacity, program->weight_count + 1)) {
        *made = (weight){value->data ? value->data : value, value, program->weight_bytes};
        found = tsearch(made, &program->weight_tree, compare_weights);
    }
    if (found && *found == made) {
        program->weights[program->weight_count++] = made;
        program->weight_bytes += round_up(graph_bytes(value), PLACE_ALIGNMENT);
    } else {
        free(made);
    }
    if (!found)
        return out_of_memory(error);
    *at = (located){{PLACE_WEIGHTS, 0, (int64_t)(*found)->offset}, graph_view(value)};
    return ACLSIM_OK;
}

static aclsim_status place_result(lowering *l, const graph_value *value, aclsim_error *error)
{
    if (l->values[value->id].place.base == PLACE_OUTPUT)
        return ACLSIM_OK;
    if (!RESERVE(l->buffers, l->buffer_capacity, l->buffer_count + 1))
        return out_of_memory(error);
    l->values[value->id] = (located){{PLACE_WORK, l->buffer_count, 0}, graph_view(value)};
    l->buffers[l->buffer_count++] =
        (work_buffer){graph_bytes(value), 0, l->steps->count, l->steps->count};
    return ACLSIM_OK;
}

/* The `views` pass: a node that only renames its input's elements needs no kernel. */
static bool place_as_views(lowering *l, const graph_node *node, const op_call *call)
{
    op_tensor view;
    int64_t offset;
    if (!pass_is_on(l->program->model->disabled_passes, PASS_VIEWS) || !node->input_count ||
        !node->inputs[0])
        return false;
    for (size_t i = 0; i < node->output_count; i++)
        if (l->values[node->outputs[i]->id].place.base == PLACE_OUTPUT ||
            !op_view(call, i, &view, &offset))
            return false;
    for (size_t i = 0; i < node->output_count; i++) {
        located *result = &l->values[node->outputs[i]->id];
        op_view(call, i, &result->view, &offset);
        result->view.constant = NULL;
        result->place = l->values[node->inputs[0]->id].place;
        result->place.offset += offset;
    }
    return true;
}

static aclsim_status add_step(lowering *l, const graph_node *node, const op_call *call,
                              aclsim_error *error)
{
    step_list *steps = l->steps;
    if (!RESERVE(steps->items, steps->capacity, steps->count + 1))
        return out_of_memory(error);
    for (size_t i = 0; i < node->output_count; i++)
        TRY(place_result(l, node->outputs[i], error));
    step *made = &steps->items[steps->count];
    *made = (step){
        .layer = node->layer, .input_count = node->input_count, .output_count = node->output_count};
    TRY(op_plan_get(l->chip, call, &made->plan, error));
    steps->count++;
    l->workspace_bytes = max_i64(l->workspace_bytes, op_plan_workspace_bytes(made->plan));

    made->labels = calloc(op_plan_steps(made->plan) + 1, sizeof(rt_label *));
    made->places = calloc(node->input_count + node->output_count, sizeof *made->places);
    made->names = (const char **)calloc(node->input_count + node->output_count, sizeof(char *));
    if (!made->labels || !made->places || !made->names)
        return out_of_memory(error);
    for (size_t i = 0; i < op_plan_steps(made->plan); i++)
        if (!(made->labels[i] = op_plan_label(made->plan, i, node->layer, node->layer)))
            return out_of_memory(error);
    for (size_t i = 0; i < node->input_count + node->output_count; i++) {
        const graph_value *value =
            i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
        made->names[i] = value && !value->constant ? value->name : "";
        if (value)
            made->places[i] = l->values[value->id].place;
        if (made->places[i].base == PLACE_WORK && l->buffers)
            l->buffers[made->places[i].index].last_step = steps->count - 1;
    }
    return ACLSIM_OK;
}

static aclsim_status lower_node(lowering *l, const graph_node *node, aclsim_error *error)
{
    for (size_t i = 0; i < node->input_count; i++) {
        graph_value *input = node->inputs[i];
        if (input && l->values[input->id].place.base == PLACE_NONE)
            TRY(place_weight(l->program, input, &l->values[input->id], error));
    }
    op_call call;
    op_tensor *views;
    TRY(graph_call(node, &call, &views, error));
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            views[i] = l->values[node->inputs[i]->id].view;
    aclsim_status status =
        place_as_views(l, node, &call) ? ACLSIM_OK : add_step(l, node, &call, error);
    free(views);
    if (status != ACLSIM_OK)
        error_prefix(error, "node %s", node->layer);
    return status;
}

static void place_ports(lowering *l, const graph_ports *ports, place_base base)
{
    for (size_t i = 0; i < ports->count; i++)
        l->values[ports->items[i].value->id] =
            (located){{base, i, 0}, graph_view(ports->items[i].value)};
}

static aclsim_status lower_graph(lowering *l, const aclsim_graph *graph, aclsim_error *error)
{
    place_ports(l, &graph->inputs, PLACE_INPUT);
    place_ports(l, &graph->outputs, PLACE_OUTPUT);
    for (const graph_node *node = graph->first; node; node = node->next)
        TRY(lower_node(l, node, error));

    bool reuse = pass_is_on(l->program->model->disabled_passes, PASS_REUSE_MEMORY);
    TRY(pass_reuse_memory(l->buffers, l->buffer_count, reuse, &l->steps->workspace_offset, error));
    for (size_t s = 0; s < l->steps->count; s++) {
        const step *each = &l->steps->items[s];
        for (size_t i = 0; l->buffers && i < each->input_count + each->output_count; i++)
            if (each->places[i].base == PLACE_WORK)
                each->places[i].offset += l->buffers[each->places[i].index].offset;
    }
    if (l->steps->workspace_offset + l->workspace_bytes > l->program->work_bytes)
        l->program->work_bytes = l->steps->workspace_offset + l->workspace_bytes;
    return ACLSIM_OK;
}

aclsim_status program_new(const aclsim_model *model, const dev_chip *chip, graph_program **program,
                          aclsim_error *error)
{
    graph_program *made = calloc(1, sizeof *made);
    if (!made)
        return out_of_memory(error);
    made->model = model_retain(model);
    aclsim_status status = ACLSIM_OK;
    for (size_t gear = 0; status == ACLSIM_OK && gear < model->gear_count; gear++) {
        const aclsim_graph *graph = model->gears[gear].graph;
        lowering l = {.program = made,
                      .chip = chip,
                      .steps = &made->gears[gear],
                      .values = calloc(graph->value_count + 1, sizeof(located))};
        status = l.values ? lower_graph(&l, graph, error) : out_of_memory(error);
        free(l.values);
        free(l.buffers);
    }
    if (status == ACLSIM_OK)
        *program = made;
    else
        program_free(made);
    return status;
}

static void free_step(step *each)
{
    for (rt_label **label = each->labels; label && *label; label++)
        rt_label_release(*label);
    op_plan_release(each->plan);
    free(each->labels);
    free(each->places);
    free((void *)each->names);
}

void program_free(graph_program *program)
{
    if (!program)
        return;
    for (step_list *steps = program->gears; steps < program->gears + MODEL_MAX_GEARS; steps++) {
        for (size_t i = 0; i < steps->count; i++)
            free_step(&steps->items[i]);
        free(steps->items);
    }
    tdestroy(program->weight_tree, free);
    free(program->weights);
    aclsim_model_free(program->model);
    free(program);
}

/* ---- Running ---- */

uint64_t program_weight_bytes(const graph_program *program)
{
    return program->weight_bytes;
}

uint64_t program_work_bytes(const graph_program *program)
{
    return program->work_bytes;
}

size_t program_steps(const graph_program *program, size_t gear)
{
    size_t count = 0;
    for (size_t i = 0; i < program->gears[gear].count; i++)
        count += op_plan_steps(program->gears[gear].items[i].plan);
    return count;
}

static aclsim_status upload_weight(graph_value *value, rt_device *device, uint64_t address,
                                   aclsim_error *error)
{
    uint64_t bytes = graph_bytes(value);
    if (rt_device_options(device)->mode == DEV_MODE_TIMING && bytes > TIMING_WEIGHT_BYTES)
        return rt_write(device, address, NULL, bytes, error);
    if (value->data)
        return rt_write(device, address, value->data, bytes, error);
    void *data = malloc(bytes);
    aclsim_status status = data ? graph_evaluate_into(value, data, error) : out_of_memory(error);
    if (status == ACLSIM_OK)
        status = rt_write(device, address, data, bytes, error);
    free(data);
    return status;
}

aclsim_status program_upload(const graph_program *program, rt_device *device, uint64_t weights,
                             aclsim_error *error)
{
    if (rt_device_options(device)->mode != DEV_MODE_TIMING)
        TRY(model_verify_weights(program->model, error));
    for (size_t i = 0; i < program->weight_count; i++)
        if (graph_bytes(program->weights[i]->value))
            TRY(upload_weight(program->weights[i]->value, device,
                              weights + program->weights[i]->offset, error));
    return ACLSIM_OK;
}

static uint64_t address_of(const graph_place *place, const program_memory *memory)
{
    switch (place->base) {
    case PLACE_INPUT:
        return memory->inputs[place->index] + place->offset;
    case PLACE_OUTPUT:
        return memory->outputs[place->index] + place->offset;
    case PLACE_WEIGHTS:
        return memory->weights + place->offset;
    case PLACE_WORK:
        return memory->work + place->offset;
    default:
        return 0;
    }
}

static aclsim_status launch_step(const step *each, rt_stream *stream, const program_memory *memory,
                                 uint64_t workspace, dump_run *dump, aclsim_error *error)
{
    size_t count = each->input_count + each->output_count;
    uint64_t local[LOCAL_OPERANDS];
    uint64_t *addresses = count <= LOCAL_OPERANDS ? local : calloc(count, sizeof *addresses);
    if (!addresses)
        return out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        addresses[i] = address_of(&each->places[i], memory);
    op_buffers buffers = {addresses, addresses + each->input_count, workspace, each->labels};
    aclsim_status status = dump->session ? dump_launch_layer(dump, each->layer, each->names, stream,
                                                             each->plan, &buffers, error)
                                         : op_launch(stream, each->plan, &buffers, error);
    if (addresses != local)
        free(addresses);
    return status;
}

aclsim_status program_launch(const graph_program *program, size_t gear, rt_stream *stream,
                             const program_memory *memory, aclsim_error *error)
{
    const step_list *steps = &program->gears[gear];
    dump_run dump;
    aclsim_status status =
        dump_run_start(&dump, stream, program->model->gears[gear].graph->name, error);
    for (size_t i = 0; status == ACLSIM_OK && i < steps->count; i++) {
        /* On hardware a loaded model's tasks are already on the device, and one launch runs all. */
        rt_self()->queues_inner_tasks = i > 0;
        status = launch_step(&steps->items[i], stream, memory,
                             memory->work + steps->workspace_offset, &dump, error);
    }
    rt_self()->queues_inner_tasks = false;
    dump_run_end(&dump);
    return status;
}

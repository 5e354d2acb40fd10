/* `aclsim infer`: runs an .onnx or .om model once. */
#include "driver/cli/infer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "driver/cli/cli.h"
#include "driver/cli/recording.h"
#include "driver/graph/onnx/onnx.h"
#include "isa/base/dtype.h"
#include "isa/base/file.h"
#include "traces/report/units.h"

#define OM_START "ACLSIMOM"
#define OWN_FLAGS 5
#define MAX_COMPILE_FLAGS 16

typedef struct inference {
    const char *path, *folder;
    cli_list files, shapes, compile_values[MAX_COMPILE_FLAGS];
    int64_t seed, layer_limit;

    aclsim_options *options;
    given_inputs given;
    aclsim_model *model;
    size_t gear;
    void **buffers; /* the inputs, then the outputs */
    size_t buffer_count;
    aclsim_device *device;
    aclsim_runner *runner;
    run_watch *watch;
    int64_t latency_ns;
    char chip[OM_CHIP_BYTES];
} inference;

static const aclsim_graph *graph_of(const inference *in)
{
    return in->model->gears[in->gear].graph;
}

static aclsim_status read_inputs(inference *in, const char *only_name, aclsim_error *error)
{
    for (size_t i = 0; i < in->files.count; i++)
        TRY(given_add_file(&in->given, in->files.items[i], only_name, error));
    input_shapes shapes = {0};
    aclsim_status status = ACLSIM_OK;
    for (size_t i = 0; status == ACLSIM_OK && i < in->shapes.count; i++)
        status = input_shapes_parse(in->shapes.items[i], false, &shapes, error);
    if (status != ACLSIM_OK)
        error_prefix(error, "--input-shape");
    for (size_t i = 0; status == ACLSIM_OK && i < shapes.count; i++)
        status = given_add_shape(&in->given, &shapes.items[i], error);
    input_shapes_free(&shapes);
    return status;
}

/* ---- An ONNX model ---- */

static void note_choices(const inference *in, const onnx_file *file, const aclsim_graph *graph)
{
    size_t count;
    const onnx_input *declared = onnx_inputs(file, &count);
    show_progress("%s", "");
    for (size_t i = 0; i < count; i++) {
        const graph_value *value = graph->inputs.items[i].value;
        if (value->bound)
            fprintf(stderr,
                    "aclsim: compiled for the values of %s, which decide a shape or the like\n",
                    declared[i].name);
        if (!given_find(&in->given, declared[i].name) &&
            !shape_equal(&declared[i].shape, &value->shape))
            fprintf(stderr,
                    "aclsim: took %s as the shape of %s, which is open; see --input-shape\n",
                    shape_format(&value->shape).text, declared[i].name);
    }
}

static aclsim_status build_graph(inference *in, const onnx_file *file, aclsim_graph **graph,
                                 aclsim_error *error)
{
    size_t count;
    const onnx_input *declared = onnx_inputs(file, &count);
    TRY(read_inputs(in, count == 1 ? declared->name : NULL, error));
    for (size_t i = 0; i < count; i++) {
        given_input *input = given_find(&in->given, declared[i].name);
        if (input && declared[i].type != ACLSIM_NO_TYPE)
            TRY(given_match_type(input, declared[i].type, error));
    }
    onnx_binding *bindings = calloc(in->given.count + 1, sizeof *bindings);
    if (!bindings)
        return out_of_memory(error);
    for (size_t i = 0; i < in->given.count; i++) {
        const given_input *input = &in->given.items[i];
        bindings[i] = (onnx_binding){input->name, input->array.shape, input->array.data};
    }
    onnx_request request = {bindings, in->given.count, .open_size = 1};
    aclsim_status status = onnx_build(file, &request, graph, error);
    free(bindings);
    size_t length = status == ACLSIM_OK ? 0 : strlen(error->message);
    if (length && strstr(error->message, "must be known when the model compiles"))
        snprintf(error->message + length, sizeof error->message - length,
                 "; give the inputs that it depends on with --input");
    return status;
}

static aclsim_status compile_onnx(inference *in, aclsim_error *error)
{
    onnx_file *file;
    aclsim_graph *graph = NULL;
    TRY(onnx_open(in->path, &file, error));
    aclsim_status status = build_graph(in, file, &graph, error);
    if (status == ACLSIM_OK) {
        note_choices(in, file, graph);
        show_progress("Compiling");
        status = aclsim_graph_compile(graph, in->options, &in->model, error);
    }
    aclsim_graph_free(graph);
    onnx_close(file);
    return status;
}

/* ---- A compiled model ---- */

static bool is_compiled(const char *path)
{
    char start[sizeof OM_START] = "";
    const char *suffix = strrchr(path, '.');
    if (suffix && (!strcasecmp(suffix, ".om") || !strcasecmp(suffix, ".onnx")))
        return !strcasecmp(suffix, ".om");
    FILE *file = fopen(path, "rb");
    bool found = file && fgets(start, sizeof start, file) && !strcmp(start, OM_START);
    if (file)
        fclose(file);
    return found;
}

static aclsim_status match_input(given_input *input, const aclsim_graph *graph, aclsim_error *error)
{
    char names[1024] = "none";
    for (size_t i = 0, at = 0; i < graph->inputs.count; i++) {
        const graph_port *port = &graph->inputs.items[i];
        if (at < sizeof names)
            at += snprintf(names + at, sizeof names - at, "%s%s", i ? ", " : "", port->name);
        if (strcmp(port->name, input->name) != 0)
            continue;
        if (!shape_equal(&port->value->shape, &input->array.shape))
            return set_error(error, ACLSIM_INVALID, "input %s has shape %s in the model, not %s",
                             input->name, shape_format(&port->value->shape).text,
                             shape_format(&input->array.shape).text);
        return given_match_type(input, port->value->type, error);
    }
    return set_error(error, ACLSIM_INVALID, "there is no input named '%s'; the model takes %s",
                     input->name, names);
}

/* The first gear that fits the inputs runs. */
static aclsim_status open_compiled(inference *in, aclsim_error *error)
{
    for (size_t i = 0; i < MAX_COMPILE_FLAGS; i++)
        if (in->compile_values[i].count)
            return set_error(error, ACLSIM_INVALID, "%s is already compiled, so --%s cannot apply",
                             in->path, compile_options[i].name);
    TRY(aclsim_model_open(in->path, &in->model, error));
    const graph_ports *inputs = &graph_of(in)->inputs;
    TRY(read_inputs(in, inputs->count == 1 ? inputs->items->name : NULL, error));
    for (;; in->gear++) {
        aclsim_status status = ACLSIM_OK;
        for (size_t i = 0; status == ACLSIM_OK && i < in->given.count; i++)
            status = match_input(&in->given.items[i], graph_of(in), error);
        if (status != ACLSIM_OK && in->gear + 1 < in->model->gear_count)
            continue;
        if (status != ACLSIM_OK && in->gear)
            error_prefix(error, "none of the %zu gears fits; for the last", in->gear + 1);
        return status;
    }
}

/* ---- Running ---- */

static aclsim_status prepare_buffers(inference *in, aclsim_error *error)
{
    const aclsim_graph *graph = graph_of(in);
    size_t inputs = graph->inputs.count;
    bool computes = in->options->run.mode != DEV_MODE_TIMING;
    in->buffers = calloc(inputs + graph->outputs.count, sizeof *in->buffers);
    if (!in->buffers)
        return out_of_memory(error);
    for (size_t i = 0; i < inputs + (computes ? graph->outputs.count : 0); i++) {
        const graph_port *port =
            i < inputs ? &graph->inputs.items[i] : &graph->outputs.items[i - inputs];
        given_input *input = i < inputs ? given_find(&in->given, port->name) : NULL;
        void *data =
            input && input->path ? input->array.data : malloc(graph_bytes(port->value) + 1);
        if (!data)
            return out_of_memory(error);
        in->buffers[in->buffer_count++] = data;
        if (input && input->path) {
            input->array.data = NULL;
        } else if (i < inputs) {
            fill_at_random(&(npy_array){port->value->type, port->value->shape, data},
                           hash_bytes(port->name, strlen(port->name), in->seed));
            fprintf(stderr, "aclsim: filled %s (%s %s) with random data, seed %" PRId64 "\n",
                    port->name, dtype_name(port->value->type),
                    shape_format(&port->value->shape).text, in->seed);
        }
    }
    return ACLSIM_OK;
}

static aclsim_status run_model(inference *in, aclsim_error *error)
{
    TRY(aclsim_options_set(in->options, "trace", getenv("ACLSIM_TRACE"), error));
    show_progress("Loading the weights");
    TRY(aclsim_device_open(in->options, &in->device, error));
    TRY(aclsim_runner_new(in->device, in->model, &in->runner, error));
    runner_select_gear(in->runner, in->gear);
    snprintf(in->chip, sizeof in->chip, "%s", rt_device_chip(runner_device(in->runner))->soc_name);
    show_progress("%s", "");
    TRY(prepare_buffers(in, error));
    in->watch =
        watch_start(runner_device(in->runner), program_steps(runner_program(in->runner), in->gear));
    if (!in->watch)
        return out_of_memory(error);
    aclsim_status status =
        aclsim_runner_run(in->runner, (const void *const *)in->buffers,
                          in->buffers + graph_of(in)->inputs.count, &in->latency_ns, error);
    watch_stop(in->watch);
    return status;
}

static aclsim_status draft_output(const inference *in, size_t index, file_draft *draft,
                                  aclsim_error *error)
{
    const graph_value *value = graph_of(in)->outputs.items[index].value;
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/output_%zu.npy", in->folder, index);
    TRY(file_draft_open(draft, path, error));
    npy_put(draft->stream, &(npy_array){value->type, value->shape,
                                        in->buffers[graph_of(in)->inputs.count + index]});
    if (fflush(draft->stream) == 0 && !ferror(draft->stream))
        return ACLSIM_OK;
    error_format(error, ACLSIM_IO, "%s: %s", path, strerror(errno));
    file_draft_discard(draft);
    return ACLSIM_IO;
}

/* No file appears until all are written. */
static aclsim_status write_outputs(const inference *in, aclsim_error *error)
{
    size_t count = graph_of(in)->outputs.count, drafted = 0;
    TRY(file_make_folders(in->folder, error));
    file_draft *drafts = calloc(count, sizeof *drafts);
    aclsim_status status = drafts ? ACLSIM_OK : out_of_memory(error);
    while (status == ACLSIM_OK && drafted < count) {
        status = draft_output(in, drafted, &drafts[drafted], error);
        drafted += status == ACLSIM_OK;
    }
    for (size_t i = 0; i < drafted; i++) {
        if (status == ACLSIM_OK)
            status = file_draft_commit(&drafts[i], error);
        else
            file_draft_discard(&drafts[i]);
    }
    free(drafts);
    return status;
}

static void report(const inference *in)
{
    const graph_ports *outputs = &graph_of(in)->outputs;
    dev_mode mode = in->options->run.mode;
    if (mode == DEV_MODE_TIMING)
        fprintf(stderr, "aclsim: timing mode computes no values, so it writes no outputs\n");
    for (size_t i = 0; mode != DEV_MODE_TIMING && i < outputs->count; i++)
        printf("%s/output_%zu.npy: %s, %s %s\n", in->folder, i, outputs->items[i].name,
               dtype_name(outputs->items[i].value->type),
               shape_format(&outputs->items[i].value->shape).text);
    if (mode == DEV_MODE_VALUES)
        return;
    printf("Simulated latency: %s on %s, without copying weights, inputs and outputs\n",
           format_time((double)in->latency_ns).text, in->chip);
    watch_print_layers(in->watch, in->layer_limit);
}

static int infer(inference *in)
{
    aclsim_error error;
    cli_recording recording;
    show_progress("Reading the model");
    aclsim_status status = (is_compiled(in->path) ? open_compiled : compile_onnx)(in, &error);
    if (status == ACLSIM_OK)
        status = cli_recording_start(&recording, in->path, &error);
    bool records = status == ACLSIM_OK;
    if (status == ACLSIM_OK)
        status = run_model(in, &error);
    show_progress("%s", "");
    if (status == ACLSIM_OK && in->options->run.mode != DEV_MODE_TIMING)
        status = write_outputs(in, &error);
    aclsim_runner_free(in->runner);
    aclsim_device_close(in->device);
    rt_trace_close();
    if (records)
        cli_recording_end(&recording, false, NULL);
    if (status != ACLSIM_OK)
        return cli_fail("%s", error.message);
    report(in);
    return 0;
}

/* ---- The command line ---- */

static void parse_count(const char *flag, const char *text, int64_t *count)
{
    if (text && (!parse_dimension(text, count) || *count < 0))
        exit(cli_usage_error("--%s takes a whole number, not '%s'", flag, text));
}

static void parse_flags(inference *in, int argc, char **argv)
{
    const char *seed = NULL, *layers = NULL;
    cli_flag flags[OWN_FLAGS + MAX_COMPILE_FLAGS + 1] = {
        {"input", 'i', "NAME=FILE.npy", "an input's values; repeatable", .values = &in->files},
        {"input-shape", 0, "NAME:D1,D2;...", "shapes for inputs that the model leaves open",
         .values = &in->shapes},
        {"output-dir", 'o', "DIR", "where the outputs go; the current folder by default",
         .value = &in->folder},
        {"seed", 0, "N", "for the inputs that are filled at random; 0", .value = &seed},
        {"layers", 0, "N", "how many of the costliest layers to list; 10", .value = &layers}};
    for (size_t i = 0; i < MAX_COMPILE_FLAGS && compile_options[i].name; i++)
        flags[OWN_FLAGS + i] =
            (cli_flag){compile_options[i].name, 0, compile_options[i].value_name,
                       compile_options[i].help, .values = &in->compile_values[i]};
    in->path = argv[cli_parse(
        &(cli_syntax){.usage = "aclsim infer [options] MODEL",
                      .about = "Runs an .onnx or .om model once, writes output_0.npy and so on in\n"
                               "the model's order, and prints the simulated latency. Inputs that\n"
                               "are not given get random data. The model keeps its own types\n"
                               "unless --precision-mode says otherwise.",
                      .flags = flags,
                      .min_operands = 1,
                      .max_operands = 1,
                      .simulates = true},
        argc, argv)];
    parse_count("seed", seed, &in->seed);
    parse_count("layers", layers, &in->layer_limit);
}

static int make_options(inference *in)
{
    aclsim_error error;
    if (aclsim_options_new(&in->options, &error))
        return cli_fail("%s", error.message);
    for (size_t flag = 0; flag < MAX_COMPILE_FLAGS; flag++)
        for (size_t i = 0; i < in->compile_values[flag].count; i++)
            if (aclsim_options_set(in->options, compile_options[flag].name,
                                   in->compile_values[flag].items[i], &error))
                return cli_usage_error("--%s", error.message);
    return 0;
}

int cli_infer(int argc, char **argv)
{
    inference in = {.folder = ".", .layer_limit = 10};
    parse_flags(&in, argc, argv);
    int status = make_options(&in);
    if (status == 0)
        status = infer(&in);
    watch_free(in.watch);
    aclsim_model_free(in.model);
    aclsim_options_free(in.options);
    given_free(&in.given);
    for (size_t i = 0; i < in.buffer_count; i++)
        free(in.buffers[i]);
    free(in.buffers);
    for (size_t i = 0; i < MAX_COMPILE_FLAGS; i++)
        free(in.compile_values[i].items);
    free(in.files.items);
    free(in.shapes.items);
    return status;
}

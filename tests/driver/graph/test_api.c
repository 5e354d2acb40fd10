/* The public graph API, with results worked out by hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <aclsim/graph.h>
#include <cmocka.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/graph/places.h"
#include "driver/graph/program.h"
#include "isa/base/file.h"

static aclsim_error error;

static void ok(aclsim_status status)
{
    if (status != ACLSIM_OK) {
        fail_msg("%s", error.message);
        abort();
    }
}

static void assert_refused(aclsim_status status, const char *cause)
{
    assert_int_not_equal(status, ACLSIM_OK);
    if (!strstr(error.message, cause))
        fail_msg("\"%s\" lacks \"%s\"", error.message, cause);
}

static aclsim_tensor apply(aclsim_graph *graph, const char *type, aclsim_tensor a, aclsim_tensor b)
{
    aclsim_tensor result;
    aclsim_node node = {type, type, (aclsim_tensor[]){a, b},
                        .input_count = b == ACLSIM_NO_TENSOR ? 1 : 2};
    ok(aclsim_graph_node(graph, &node, &result, 1, &error));
    return result;
}

/* y = relu(x * w + b), where w = -[1 2; 3 4] is computed from a constant; and x itself. */
static aclsim_graph *dense_layer(void)
{
    aclsim_graph *graph;
    aclsim_tensor x, w, b;
    ok(aclsim_graph_new("dense", &graph, &error));
    ok(aclsim_graph_input(graph, &(aclsim_tensor_info){"x", ACLSIM_F32, 2, {2, 2}}, &x, &error));
    ok(aclsim_graph_constant(graph, &(aclsim_tensor_info){"w", ACLSIM_F32, 2, {2, 2}},
                             (float[]){1, 2, 3, 4}, &w, &error));
    ok(aclsim_graph_constant(graph, &(aclsim_tensor_info){"b", ACLSIM_F32, 1, {2}},
                             (float[]){10, 0}, &b, &error));
    aclsim_tensor product = apply(graph, "MatMul", x, apply(graph, "Neg", w, ACLSIM_NO_TENSOR));
    ok(aclsim_graph_output(graph, "y",
                           apply(graph, "Relu", apply(graph, "Add", b, product), ACLSIM_NO_TENSOR),
                           &error));
    ok(aclsim_graph_output(graph, "same", x, &error));
    return graph;
}

static aclsim_model *compile_dense(const char *option, const char *value)
{
    aclsim_options *options;
    aclsim_model *model;
    aclsim_graph *graph = dense_layer();
    ok(aclsim_options_new(&options, &error));
    ok(aclsim_options_set(options, option, value, &error));
    ok(aclsim_graph_compile(graph, options, &model, &error));
    aclsim_options_free(options);
    aclsim_graph_free(graph);
    return model;
}

/* Frees the model and the device before the runner. Gives the number of kernels. */
static size_t check_dense(aclsim_model *model)
{
    aclsim_device *device;
    aclsim_runner *runner;
    ok(aclsim_device_open(NULL, &device, &error));
    ok(aclsim_runner_new(device, model, &runner, &error));
    aclsim_model_free(model);
    aclsim_device_close(device);
    const float x[] = {1, 1, -2, 0.5F}, expected[] = {6, 0, 10.5F, 2};
    float y[4], same[4];
    int64_t latency_ns;
    ok(aclsim_runner_run(runner, (const void *[]){x}, (void *[]){y, same}, &latency_ns, &error));
    assert_memory_equal(y, expected, sizeof y);
    assert_memory_equal(same, x, sizeof x);
    assert_true(latency_ns > 0);
    assert_refused(aclsim_runner_run(runner, NULL, NULL, NULL, &error), "input x is NULL");
    size_t steps = program_steps(runner_program(runner), 0);
    aclsim_runner_free(runner);
    return steps;
}

static void passes_save_kernels_and_keep_results(void **state)
{
    (void)state;
    assert_int_equal(check_dense(compile_dense("disable-pass", "")), 2);
    assert_int_equal(check_dense(compile_dense("disable-pass", "fold-constants")), 3);
    assert_int_equal(check_dense(compile_dense("disable-pass", "fuse-activation")), 3);
    assert_int_equal(check_dense(compile_dense("disable-pass", "all")), 5);
    assert_int_equal(check_dense(compile_dense("precision-mode", "force_fp16")), 4);
}

static void saved_models_run_and_damaged_ones_do_not(void **state)
{
    (void)state;
    char path[] = "graph-XXXXXX";
    close(mkstemp(path));
    aclsim_model *model = compile_dense("precision-mode", "fp16");
    ok(aclsim_model_save(model, path, &error));
    aclsim_model_free(model);
    ok(aclsim_model_open(path, &model, &error));
    aclsim_tensor_info info;
    assert_true(aclsim_model_output(model, 0, &info));
    assert_string_equal(info.name, "y");
    assert_false(aclsim_model_output(model, 2, &info));
    check_dense(model);

    byte_buffer file = {0};
    ok(file_read(path, 1 << 20, &file, &error));
    unlink(path);
    for (size_t size = 0; size < file.size; size++)
        assert_refused(model_from_memory(file.data, size, "cut.om", &model, &error), "cut.om: ");
    ok(model_from_memory(file.data, file.size, "whole.om", &model, &error));
    file.data[om_find(&model->file, OM_SECTION_WEIGHTS)->offset] ^= 1;
    aclsim_model_free(model);
    ok(model_from_memory(file.data, file.size, "damaged.om", &model, &error));
    assert_refused(model_verify_weights(model, &error), "checksum");
    aclsim_model_free(model);
    buffer_free(&file);
}

static void mistakes_are_refused_and_change_nothing(void **state)
{
    (void)state;
    aclsim_graph *graph = dense_layer();
    aclsim_tensor result, shape;
    ok(aclsim_graph_constant(graph, &(aclsim_tensor_info){NULL, ACLSIM_I32, 1, {1}}, (int32_t[]){5},
                             &shape, &error));
    const struct {
        aclsim_node node;
        const char *cause;
    } cases[] = {
        {{"Frobnicate", "odd", (aclsim_tensor[]){0}, .input_count = 1}, "Frobnicate"},
        {{"Relu", "odd", (aclsim_tensor[]){99}, .input_count = 1}, "no tensor 99"},
        {{"Reshape", "odd", (aclsim_tensor[]){0, shape}, .input_count = 2}, "node odd: "},
        {{"Reshape", "odd", (aclsim_tensor[]){0, 0}, .input_count = 2}, "must be known"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(aclsim_graph_node(graph, &cases[i].node, &result, 1, &error),
                       cases[i].cause);
    aclsim_model *model;
    ok(aclsim_graph_compile(graph, NULL, &model, &error));
    aclsim_graph_free(graph);
    check_dense(model);

    aclsim_options *options;
    ok(aclsim_options_new(&options, &error));
    assert_refused(aclsim_options_set(options, "disable-pass", "fusion", &error), "fuse-bias");
    assert_refused(aclsim_options_set(options, "precision-deny", "Relux", &error),
                   "no operator Relux");
    assert_refused(aclsim_options_set(options, "colour", "red", &error), "colour: ");
    aclsim_options_free(options);
}

static void buffers_share_memory_only_while_apart(void **state)
{
    (void)state;
    enum { COUNT = 300 };
    work_buffer buffers[COUNT];
    unsigned seed = 3;
    for (size_t i = 0; i < COUNT; i++)
        buffers[i] = (work_buffer){rand_r(&seed) % 5000, 0, i / 2, i / 2 + rand_r(&seed) % 6};
    uint64_t apart, shared;
    ok(pass_reuse_memory(buffers, COUNT, false, &apart, &error));
    ok(pass_reuse_memory(buffers, COUNT, true, &shared, &error));
    assert_true(shared < apart / 8);
    for (const work_buffer *a = buffers; a < buffers + COUNT; a++) {
        assert_true(a->offset + a->bytes <= shared);
        for (const work_buffer *b = a + 1; b < buffers + COUNT && b->first_step <= a->last_step;
             b++)
            assert_true(a->offset + a->bytes <= b->offset || b->offset + b->bytes <= a->offset);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_save_kernels_and_keep_results),
        cmocka_unit_test(saved_models_run_and_damaged_ones_do_not),
        cmocka_unit_test(mistakes_are_refused_and_change_nothing),
        cmocka_unit_test(buffers_share_memory_only_while_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

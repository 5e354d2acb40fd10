/*
 * Seeded mutations of ONNX's test models and of a .npy file. Each must be read, or refused with a
 * message; the sanitizers find the rest. FUZZ_ROUNDS and FUZZ_SEED ask for a longer or other run.
 */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "driver/graph/onnx/onnx.h"
#include "isa/base/file.h"
#include "isa/base/npy.h"

static unsigned short random_state[3];

static long setting(const char *name, long fallback)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : fallback;
}

/* Sizes stay, so that most of the framing holds and the converters are reached. */
static size_t mutate(char *data, size_t size)
{
    static const unsigned char edges[] = {0, 1, 2, 3, 8, 9, 0x7F, 0x80, 0xFF, '9', ','};
    for (long n = 1 + nrand48(random_state) % 3; n > 0; n--) {
        size_t at = nrand48(random_state) % size;
        long choice = nrand48(random_state);
        if (choice % 4 == 0)
            data[at] = data[nrand48(random_state) % size];
        else if (choice % 4 == 1)
            data[at] = (char)(data[at] ^ 1 << choice / 4 % 8);
        else
            data[at] = (char)edges[choice / 4 % sizeof edges];
    }
    return nrand48(random_state) % 16 ? size : nrand48(random_state) % size;
}

static bool imports(const char *data, size_t size)
{
    onnx_file *file = NULL;
    aclsim_graph *graph = NULL;
    aclsim_error error = {0};
    if (onnx_from_memory(data, size, &file, &error) == ACLSIM_OK)
        onnx_build(file, &(onnx_request){.open_size = 2}, &graph, &error);
    bool built = graph != NULL;
    assert_true(built || *error.message);
    onnx_close(file);
    aclsim_graph_free(graph);
    return built;
}

static void mutated_models(void **state)
{
    (void)state;
    char pattern[4096];
    const char *folder = getenv("ONNX_TESTDATA");
    snprintf(pattern, sizeof pattern, "%s/node/*/model.onnx",
             folder ? folder : "/usr/share/libonnx-testdata/data");
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    size_t built = 0, refused = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        byte_buffer model = {0}, copy = {0};
        assert_int_equal(file_read(found.gl_pathv[i], SIZE_MAX / 2, &model, NULL), ACLSIM_OK);
        for (long round = setting("FUZZ_ROUNDS", 20); round > 0; round--) {
            copy.size = 0;
            buffer_append(&copy, model.data, model.size);
            ++*(imports(copy.data, mutate(copy.data, copy.size)) ? &built : &refused);
        }
        buffer_free(&model);
        buffer_free(&copy);
    }
    globfree(&found);
    assert_true(built > refused / 50 && refused > built / 50);
}

static void mutated_arrays(void **state)
{
    (void)state;
    char path[] = "/tmp/aclsim-fuzz-XXXXXX", data[128 + 48];
    int file = mkstemp(path);
    size_t read = 0, refused = 0;
    for (long round = 100 * setting("FUZZ_ROUNDS", 20); round > 0; round--) {
        memset(data, 1, sizeof data);
        snprintf(data, 129, "\x93NUMPY\x01%c\x76%c%-117s\n", 0, 0,
                 round % 2 ? "{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3, 2), }"
                           : "{'shape':(48,),'fortran_order':False,'descr':'|b1'}");
        size_t size = mutate(data, sizeof data);
        assert_int_equal(pwrite(file, data, size, 0), size);
        assert_int_equal(ftruncate(file, size), 0);
        npy_array array;
        aclsim_error error;
        if (npy_read(path, &array, &error) == ACLSIM_OK) {
            assert_in_range(shape_elements(&array.shape), 0, sizeof data);
            read++;
        } else {
            assert_memory_equal(error.message, path, strlen(path));
            refused++;
        }
        free(array.data);
    }
    close(file);
    unlink(path);
    assert_true(read && refused);
}

int main(void)
{
    random_state[0] = setting("FUZZ_SEED", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutated_models),
                                       cmocka_unit_test(mutated_arrays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

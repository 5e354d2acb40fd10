/* The .om container, and the calls that only C can make. A sanitizer build finds leaks here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <acl/acl_op_compiler.h>
#include <acl/ops/acl_cblas.h>
#include <cmocka.h>

#include "driver/graph/om/operator.h"
#include "isa/base/file.h"

static byte_buffer read_fixture(const char *name)
{
    byte_buffer path = {0}, content = {0};
    buffer_printf(&path, "%s/tests/driver/op/v1/%s", getenv("ACLSIM_SOURCE_DIR"), name);
    assert_int_equal(file_read(path.data, 1 << 20, &content, NULL), ACLSIM_OK);
    buffer_free(&path);
    return content;
}

static void sections_stream_in_any_pieces(void **state)
{
    (void)state;
    static uint8_t weights[200001];
    for (size_t i = 0; i < sizeof weights; i++)
        weights[i] = (uint8_t)(i * 7 + i / 251);
    char *data;
    size_t size;
    FILE *stream = open_memstream(&data, &size);
    om_writer *writer = om_writer_new(stream, OM_KIND_GRAPH, "Chip");
    om_writer_section(writer, OM_SECTION_GRAPH);
    om_writer_append(writer, "abc", 3);
    om_writer_section(writer, OM_SECTION_WEIGHTS);
    om_writer_append(writer, weights, 70001);
    om_writer_append(writer, weights + 70001, sizeof weights - 70001);
    om_writer_finish(writer);
    assert_int_equal(fclose(stream), 0);

    om_file file;
    byte_reader reader;
    assert_int_equal(om_open_memory(data, size, &file, NULL), ACLSIM_OK);
    assert_string_equal(file.chip, "Chip");
    assert_null(om_find(&file, OM_SECTION_KERNEL));
    assert_int_equal(om_read(&file, OM_SECTION_WEIGHTS, &reader, NULL), ACLSIM_OK);
    assert_int_equal(reader.size, sizeof weights);
    assert_memory_equal(reader.data, weights, sizeof weights);

    /* Opening the file, or reading another section, leaves the weights unread. */
    data[om_find(&file, OM_SECTION_WEIGHTS)->offset + 150000] ^= 1;
    assert_int_equal(om_open_memory(data, size, &file, NULL), ACLSIM_OK);
    assert_int_equal(om_read(&file, OM_SECTION_GRAPH, &reader, NULL), ACLSIM_OK);
    assert_int_equal(om_read(&file, OM_SECTION_WEIGHTS, &reader, NULL), ACLSIM_MALFORMED);
    free(data);
}

static bool is_padding(const om_file *file, size_t at)
{
    for (size_t i = 0; i < file->section_count; i++) {
        size_t end = i ? file->sections[i - 1].offset + file->sections[i - 1].size : 80;
        if (at >= end && at < file->sections[i].offset)
            return true;
    }
    return false;
}

static void every_cut_and_damaged_byte_is_refused(void **state)
{
    (void)state;
    byte_buffer model = read_fixture("twice_add.om");
    om_file file;
    assert_int_equal(om_open_memory(model.data, model.size, &file, NULL), ACLSIM_OK);
    for (size_t at = 1; at < model.size; at++) {
        assert_int_equal(aclopLoad(model.data, at), ACL_ERROR_PARSE_MODEL);
        model.data[at] ^= 0x10;
        if (!is_padding(&file, at))
            assert_int_equal(aclopLoad(model.data, model.size), ACL_ERROR_PARSE_MODEL);
        model.data[at] ^= 0x10;
    }
    assert_int_equal(aclopLoad(model.data, model.size), ACL_SUCCESS);
    model.data[8] = OM_VERSION + 1;
    assert_int_equal(aclopLoad(model.data, model.size), ACL_ERROR_PARSE_MODEL);
    assert_non_null(strstr(aclGetRecentErrMsg(), "this aclsim reads up to version"));
    buffer_free(&model);
}

/* Behind a valid checksum, the decoder still trusts nothing. */
static void damaged_signatures_decode_safely(void **state)
{
    (void)state;
    byte_buffer model = read_fixture("reduce_sum.om");
    om_file file;
    assert_int_equal(om_open_memory(model.data, model.size, &file, NULL), ACLSIM_OK);
    const om_section *section = om_find(&file, OM_SECTION_SIGNATURE);
    uint8_t *bytes = (uint8_t *)model.data + section->offset;
    size_t refusals = 0;
    for (size_t at = 0; at < section->size; at++)
        for (int bit = 0; bit < 8; bit++) {
            om_signature signature;
            byte_reader reader = {.data = bytes, .size = section->size};
            bytes[at] ^= 1 << bit;
            refusals += om_signature_decode(&reader, &signature, NULL) != ACLSIM_OK;
            bytes[at] ^= 1 << bit;
            om_signature_free(&signature);
        }
    assert_in_range(refusals, section->size, section->size * 8 - 1);
    buffer_free(&model);
}

static void null_and_negative_arguments_are_refused(void **state)
{
    (void)state;
    const int64_t dims[] = {4};
    aclTensorDesc *desc = aclCreateTensorDesc(ACL_FLOAT, 1, dims, ACL_FORMAT_ND);
    aclopAttr *attr = aclopCreateAttr();
    const char *no_string = NULL;
    const aclError codes[] = {
        aclopSetModelDir(NULL),
        aclopLoad(NULL, 8),
        aclopExecuteV2(NULL, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL),
        aclopExecuteV2("Add", -1, NULL, NULL, 0, NULL, NULL, NULL, NULL),
        aclopExecuteV2("Add", 1, NULL, NULL, 0, NULL, NULL, NULL, NULL),
        aclopExecuteV2("Add", 1, &desc, NULL, 0, NULL, NULL, NULL, NULL),
        aclopExecuteV2("Add", 1 << 30, &desc, NULL, 1 << 30, &desc, NULL, NULL, NULL),
        aclopCreateHandle("Add", 0, NULL, 0, NULL, NULL, NULL),
        aclopExecWithHandle(NULL, 0, NULL, 0, NULL, NULL),
        aclopSetAttrInt(NULL, "a", 1),
        aclopSetAttrInt(attr, NULL, 1),
        aclopSetAttrString(attr, "a", NULL),
        aclopSetAttrListInt(attr, "a", 2, NULL),
        aclopSetAttrListInt(attr, "a", -1, dims),
        aclopSetAttrListString(attr, "a", 1, &no_string),
        aclSetTensorConst(desc, NULL, 16),
        aclSetTensorConst(desc, (void *)dims, 8),
        aclSetTensorShapeRange(desc, 1, NULL),
        aclGetTensorDescDimV2(desc, 0, NULL),
        aclrtBinaryLoadFromFile(NULL, NULL, NULL),
        aclblasCreateHandleForGemmEx(0, 0, 0, 1, 1, 1, 1, 1, 1, 0, NULL),
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (codes[i] != ACL_ERROR_INVALID_PARAM)
            fail_msg("call %zu gave %d", i, codes[i]);
    assert_null(aclCreateTensorDesc(ACL_FLOAT, 1, NULL, ACL_FORMAT_ND));
    assert_null(aclCreateTensorDesc(ACL_FLOAT, -1, dims, ACL_FORMAT_ND));
    aclopDestroyAttr(attr);
    aclDestroyTensorDesc(desc);
}

/* More signatures than the cache holds, so that evicted plans are still queued. */
static void queued_work_outlives_the_cache(void **state)
{
    (void)state;
    enum { CALLS = 3000 };
    int32_t values[2] = {0, 1};
    void *data;
    assert_int_equal(aclrtMalloc(&data, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST), 0);
    assert_int_equal(aclrtMemcpy(data, 8, values, 8, ACL_MEMCPY_HOST_TO_DEVICE), 0);
    aclTensorDesc *desc = aclCreateTensorDesc(ACL_INT32, 0, NULL, ACL_FORMAT_ND);
    aclTensorDesc *descs[] = {desc, desc};
    aclDataBuffer *buffers[] = {aclCreateDataBuffer(data, 4),
                                aclCreateDataBuffer((char *)data + 4, 4)};
    aclopAttr *attr = aclopCreateAttr();
    for (int i = 0; i < CALLS; i++) {
        assert_int_equal(aclopSetAttrInt(attr, "tag", i), 0);
        assert_int_equal(aclopCompileAndExecuteV2("Add", 2, descs, buffers, 1, descs, buffers, attr,
                                                  ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, NULL),
                         0);
    }
    aclopDestroyAttr(attr);
    aclDestroyTensorDesc(desc);
    aclDestroyDataBuffer(buffers[0]);
    aclDestroyDataBuffer(buffers[1]);
    assert_int_equal(aclrtSynchronizeStream(NULL), 0);
    assert_int_equal(aclrtMemcpy(values, 8, data, 8, ACL_MEMCPY_DEVICE_TO_HOST), 0);
    assert_int_equal(values[0], CALLS);
}

static int start(void **state)
{
    (void)state;
    setenv("ASCEND_GLOBAL_LOG_LEVEL", "4", 1);
    return aclInit(NULL) || aclrtSetDevice(0);
}

static int finish(void **state)
{
    (void)state;
    return aclFinalize();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sections_stream_in_any_pieces),
        cmocka_unit_test(every_cut_and_damaged_byte_is_refused),
        cmocka_unit_test(damaged_signatures_decode_safely),
        cmocka_unit_test(null_and_negative_arguments_are_refused),
        cmocka_unit_test(queued_work_outlives_the_cache),
    };
    return cmocka_run_group_tests(tests, start, finish);
}

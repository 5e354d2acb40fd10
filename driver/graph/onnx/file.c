#include "driver/graph/onnx/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "isa/base/buffer.h"

#define MAX_FILE_BYTES INT32_MAX /* protobuf's own limit */
#define LFS_START "version https://git-lfs"
#define LFS_MAX_BYTES 1024
#define ZIP_START "PK\3\4"

/* A subgraph is three messages deep: a node, an attribute and a graph. */
#define MAX_MESSAGE_DEPTH (3 * ONNX_MAX_NESTING + 6)

static bool starts_with(const void *data, size_t size, const char *start)
{
    return size >= strlen(start) && !memcmp(data, start, strlen(start));
}

static aclsim_status map_open_file(int descriptor, file_mapping *mapping, aclsim_error *error)
{
    struct stat info;
    char start[sizeof LFS_START];
    if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode))
        return set_error(error, ACLSIM_IO, "not a regular file");
    if (info.st_size <= LFS_MAX_BYTES &&
        starts_with(start, max_i64(read(descriptor, start, sizeof start), 0), LFS_START))
        return set_error(error, ACLSIM_MALFORMED,
                         "this is a Git LFS pointer; fetch the file itself with `git lfs pull`");
    const void *data = "";
    if (info.st_size)
        data = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return set_error(error, ACLSIM_IO, "cannot map it: %s", strerror(errno));
    *mapping = (file_mapping){data, info.st_size};
    return ACLSIM_OK;
}

aclsim_status onnx_map(const char *path, file_mapping *mapping, aclsim_error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        int cause = errno;
        return set_error(error, cause == ENOENT ? ACLSIM_NOT_FOUND : ACLSIM_IO, "%s",
                         strerror(cause));
    }
    aclsim_status status = map_open_file(descriptor, mapping, error);
    close(descriptor);
    return status;
}

void onnx_unmap(const file_mapping *mapping)
{
    if (mapping->size)
        munmap((void *)mapping->data, mapping->size);
}

/* ---- Framing: protobuf-c recurses without a limit, and does not say where it failed ---- */

static uint64_t read_varint(byte_reader *in)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t *byte = reader_take(in, 1);
        value |= byte ? (uint64_t)(*byte & 0x7F) << shift : 0;
        if (!byte || *byte < 0x80)
            return value;
    }
    in->failed = true;
    return 0;
}

static aclsim_status check_framing(byte_reader in, const ProtobufCMessageDescriptor *message,
                                   int depth, aclsim_error *error)
{
    if (depth > MAX_MESSAGE_DEPTH)
        return set_error(error, ACLSIM_UNSUPPORTED, "subgraphs nest more than %d deep",
                         ONNX_MAX_NESTING);
    while (in.position < in.size) {
        size_t start = in.position;
        uint64_t key = read_varint(&in), wire_type = key & 7;
        uint64_t size = wire_type == PROTOBUF_C_WIRE_TYPE_64BIT   ? 8
                        : wire_type == PROTOBUF_C_WIRE_TYPE_32BIT ? 4
                                                                  : read_varint(&in);
        bool sized = wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
        bool known = key >> 3 && key <= UINT32_MAX &&
                     (wire_type <= PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ||
                      wire_type == PROTOBUF_C_WIRE_TYPE_32BIT);
        byte_reader inner = in;
        if (wire_type != PROTOBUF_C_WIRE_TYPE_VARINT)
            reader_take(&in, size);
        if (in.failed && known && !depth)
            return set_error(error, ACLSIM_MALFORMED,
                             "the file is cut off, or not an ONNX model: the field at byte %zu "
                             "runs past its end",
                             start);
        if (in.failed || !known)
            return set_error(error, ACLSIM_MALFORMED,
                             "not an ONNX model, or damaged: byte %zu starts no valid field",
                             start);
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(message, key >> 3);
        inner.size = in.position;
        if (sized && field && field->type == PROTOBUF_C_TYPE_MESSAGE)
            TRY(check_framing(inner, field->descriptor, depth + 1, error));
    }
    return ACLSIM_OK;
}

/* ---- Parsing ---- */

static void *take_memory(void *memory, size_t size)
{
    return graph_alloc(memory, size, 1);
}

static void keep_memory(void *memory, void *pointer)
{
    (void)memory;
    (void)pointer;
}

static aclsim_status describe_input(const OnnxPb__Port *port, onnx_input *input,
                                    aclsim_error *error)
{
    const OnnxPb__TensorType *tensor = port->type ? port->type->tensor : NULL;
    *input = (onnx_input){port->name, ACLSIM_NO_TYPE, {.rank = -1}, {0}};
    if (tensor)
        onnx_type(tensor->element, &input->type, NULL);
    if (!tensor || !tensor->shape)
        return ACLSIM_OK;
    if (tensor->shape->n_dims > SHAPE_MAX_RANK)
        return set_error(error, ACLSIM_UNSUPPORTED, "input %s has rank %zu; the limit is %d",
                         port->name, tensor->shape->n_dims, SHAPE_MAX_RANK);
    input->shape.rank = (int)tensor->shape->n_dims;
    for (int i = 0; i < input->shape.rank; i++) {
        const OnnxPb__Dimension *dim = tensor->shape->dims[i];
        input->shape.dims[i] = dim->has_size ? max_i64(dim->size, -1) : -1;
        input->symbols[i] = !dim->has_size && *dim->symbol ? dim->symbol : NULL;
    }
    return ACLSIM_OK;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static aclsim_status list_inputs(onnx_file *file, aclsim_error *error)
{
    const pb_graph *graph = file->model->graph;
    const char **weights = graph_alloc(file->memory, graph->n_initializers, sizeof *weights);
    file->inputs = graph_alloc(file->memory, graph->n_inputs, sizeof *file->inputs);
    if (!weights || !file->inputs)
        return out_of_memory(error);
    for (size_t i = 0; i < graph->n_initializers; i++)
        weights[i] = graph->initializers[i]->name;
    qsort(weights, graph->n_initializers, sizeof *weights, compare_names);
    for (size_t i = 0; i < graph->n_inputs; i++)
        if (!bsearch(&graph->inputs[i]->name, weights, graph->n_initializers, sizeof *weights,
                     compare_names))
            TRY(describe_input(graph->inputs[i], &file->inputs[file->input_count++], error));
    return ACLSIM_OK;
}

static aclsim_status name_nodes(const onnx_file *file, aclsim_error *error)
{
    const pb_graph *graph = file->model->graph;
    for (size_t i = 0; i < graph->n_nodes; i++) {
        pb_node *node = graph->nodes[i];
        if (!*node->name)
            node->name = (char *)graph_text(file->memory, "%s_%zu", node->type, i);
        if (!node->name)
            return out_of_memory(error);
    }
    return ACLSIM_OK;
}

static aclsim_status parse(onnx_file *file, const uint8_t *data, size_t size, aclsim_error *error)
{
    if (!size)
        return set_error(error, ACLSIM_MALFORMED, "the file is empty");
    if (starts_with(data, size, ZIP_START))
        return set_error(error, ACLSIM_MALFORMED,
                         "this is a zip archive, such as a PyTorch checkpoint; export it to ONNX");
    if (size > MAX_FILE_BYTES)
        return set_error(error, ACLSIM_MALFORMED,
                         "an ONNX file is below 2 GiB; save the weights as external data");
    TRY(check_framing((byte_reader){data, size, 0, false}, &onnx_pb__model__descriptor, 0, error));
    ProtobufCAllocator allocator = {take_memory, keep_memory, file->memory};
    file->model = onnx_pb__model__unpack(&allocator, size, data);
    if (!file->model)
        return set_error(error, ACLSIM_MALFORMED,
                         "not an ONNX model, or damaged: a field has the wrong type");
    if (!file->model->graph)
        return set_error(error, ACLSIM_MALFORMED,
                         "the file is cut off, or not an ONNX model: it has no graph");
    TRY(name_nodes(file, error));
    return list_inputs(file, error);
}

static aclsim_status load(const char *path, const void *data, size_t size, onnx_file **file,
                          aclsim_error *error)
{
    aclsim_graph *memory;
    TRY(aclsim_graph_new(NULL, &memory, error));
    onnx_file *made = graph_alloc(memory, 1, sizeof *made);
    if (made)
        *made = (onnx_file){.memory = memory, .path = path ? graph_text(memory, "%s", path) : NULL};
    aclsim_status status =
        made && (made->path || !path) ? parse(made, data, size, error) : out_of_memory(error);
    if (status == ACLSIM_OK)
        *file = made;
    else
        aclsim_graph_free(memory);
    return status;
}

aclsim_status onnx_open(const char *path, onnx_file **file, aclsim_error *error)
{
    file_mapping mapping = {0};
    aclsim_status status = onnx_map(path, &mapping, error);
    if (status == ACLSIM_OK)
        status = load(path, mapping.data, mapping.size, file, error);
    if (status != ACLSIM_OK)
        error_prefix(error, "%s", path);
    onnx_unmap(&mapping);
    return status;
}

aclsim_status onnx_from_memory(const void *data, size_t size, onnx_file **file, aclsim_error *error)
{
    return load(NULL, data, size, file, error);
}

void onnx_close(onnx_file *file)
{
    if (file)
        aclsim_graph_free(file->memory);
}

const onnx_input *onnx_inputs(const onnx_file *file, size_t *count)
{
    *count = file->input_count;
    return file->inputs;
}

const char *onnx_output_name(const onnx_file *file, size_t index)
{
    const pb_graph *graph = file->model->graph;
    return index < graph->n_outputs ? graph->outputs[index]->name : NULL;
}

const char *onnx_node_output(const onnx_file *file, const char *node, size_t index)
{
    const pb_graph *graph = file->model->graph;
    for (size_t i = 0; i < graph->n_nodes; i++)
        if (!strcmp(graph->nodes[i]->name, node) && index < graph->nodes[i]->n_outputs)
            return graph->nodes[i]->outputs[index];
    return NULL;
}

#include "isa/module.h"

#include <stdlib.h>
#include <string.h>

#include "isa/base/file.h"

static const char magic[8] = {'A', 'C', 'L', 'S', 'I', 'M', 'K', 'B'};
#define FORMAT_VERSION 1

aclsim_status isa_module_add(isa_module *module, aclsim_kernel *kernel, aclsim_error *error)
{
    aclsim_status status = ACLSIM_OK;
    if (isa_module_find(module, kernel->name))
        status = set_error(error, ACLSIM_INVALID, "two kernels are named %s", kernel->name);
    else if (module->count == ISA_MAX_KERNELS)
        status =
            set_error(error, ACLSIM_INVALID, "a file holds at most %d kernels", ISA_MAX_KERNELS);
    else if (!RESERVE(module->kernels, module->capacity, module->count + 1))
        status = out_of_memory(error);
    if (status == ACLSIM_OK)
        module->kernels[module->count++] = kernel;
    else
        aclsim_kernel_release(kernel);
    return status;
}

aclsim_kernel *isa_module_find(const isa_module *module, const char *name)
{
    for (size_t i = 0; i < module->count; i++)
        if (!strcmp(module->kernels[i]->name, name))
            return module->kernels[i];
    return NULL;
}

void isa_module_free(isa_module *module)
{
    for (size_t i = 0; i < module->count; i++)
        aclsim_kernel_release(module->kernels[i]);
    free(module->kernels);
    *module = (isa_module){0};
}

void isa_module_encode(const isa_module *module, byte_buffer *out)
{
    size_t start = out->size;
    buffer_append(out, magic, sizeof magic);
    buffer_put_u32(out, FORMAT_VERSION);
    buffer_put_u32(out, module->count);
    for (size_t i = 0; i < module->count; i++) {
        const aclsim_kernel *kernel = module->kernels[i];
        buffer_put_u32(out, strlen(kernel->name));
        buffer_append(out, kernel->name, strlen(kernel->name));
        buffer_put_u32(out, kernel->engine);
        buffer_put_u32(out, kernel->vector_entry);
        buffer_put_u32(out, kernel->starts[kernel->count]);
        for (uint32_t w = 0; w < kernel->starts[kernel->count]; w++)
            buffer_put_u64(out, kernel->words[w]);
    }
    if (!out->failed)
        buffer_put_u64(out, hash_bytes(out->data + start, out->size - start, 0));
}

bool isa_is_binary(const void *data, size_t size)
{
    return size >= sizeof magic && !memcmp(data, magic, sizeof magic);
}

static aclsim_status cut_off(const byte_reader *reader, aclsim_error *error)
{
    return set_error(error, ACLSIM_MALFORMED, "the kernel binary is cut off at byte %zu",
                     reader->size);
}

static aclsim_status decode_kernel(byte_reader *reader, isa_module *module, aclsim_error *error)
{
    uint32_t name_bytes = reader_u32(reader);
    const char *stored_name = reader_take(reader, name_bytes);
    uint32_t engine = reader_u32(reader);
    uint32_t vector_entry = reader_u32(reader);
    size_t word_count = reader_u32(reader);
    if (reader->failed || word_count > (reader->size - reader->position) / sizeof(uint64_t))
        return cut_off(reader, error);

    char *name = strndup(stored_name, name_bytes);
    uint64_t *words = calloc(word_count + 1, sizeof *words);
    aclsim_status status = name && words ? ACLSIM_OK : out_of_memory(error);
    for (size_t i = 0; words && i < word_count; i++)
        words[i] = reader_u64(reader);
    aclsim_kernel *kernel;
    if (status == ACLSIM_OK)
        status = isa_kernel_decode(name, engine, vector_entry, words, word_count, &kernel, error);
    free(name);
    free(words);
    return status == ACLSIM_OK ? isa_module_add(module, kernel, error) : status;
}

static aclsim_status decode(byte_reader *reader, isa_module *module, aclsim_error *error)
{
    if (!isa_is_binary(reader->data, reader->size))
        return set_error(error, ACLSIM_MALFORMED,
                         "not an aclsim kernel binary; vendor binaries do not load");
    reader_take(reader, sizeof magic);
    uint32_t version = reader_u32(reader);
    uint32_t count = reader_u32(reader);
    if (!reader->failed && version != FORMAT_VERSION)
        return set_error(error, ACLSIM_MALFORMED,
                         "the kernel binary has version %u, and this aclsim reads version %d",
                         version, FORMAT_VERSION);
    for (uint32_t i = 0; i < count; i++) {
        size_t start = reader->position;
        aclsim_status status = decode_kernel(reader, module, error);
        if (status != ACLSIM_OK) {
            error_prefix(error, "the kernel at byte %zu", start);
            return status;
        }
    }
    size_t covered = reader->position;
    uint64_t checksum = reader_u64(reader);
    if (reader->failed)
        return cut_off(reader, error);
    if (checksum != hash_bytes(reader->data, covered, 0) || reader->position != reader->size)
        return set_error(error, ACLSIM_MALFORMED,
                         "the kernel binary is damaged: it fails the checksum at byte %zu",
                         covered);
    return ACLSIM_OK;
}

aclsim_status isa_module_decode(const void *data, size_t size, isa_module *module,
                                aclsim_error *error)
{
    aclsim_status status = decode(&(byte_reader){.data = data, .size = size}, module, error);
    if (status == ACLSIM_INVALID)
        status = ACLSIM_MALFORMED;
    if (status != ACLSIM_OK) {
        isa_module_free(module);
        if (error)
            error->status = status;
    }
    return status;
}

aclsim_status aclsim_kernels_save(const char *path, aclsim_kernel *const *kernels, size_t count,
                                  aclsim_error *error)
{
    if (!path || !kernels || !count)
        return set_error(error, ACLSIM_INVALID, "aclsim_kernels_save needs a path and a kernel");
    isa_module module = {0};
    aclsim_status status = ACLSIM_OK;
    for (size_t i = 0; i < count && status == ACLSIM_OK; i++)
        status = kernels[i] ? isa_module_add(&module, isa_kernel_retain(kernels[i]), error)
                            : set_error(error, ACLSIM_INVALID, "kernel %zu is NULL", i);
    byte_buffer out = {0};
    if (status == ACLSIM_OK) {
        isa_module_encode(&module, &out);
        status = out.failed ? out_of_memory(error) : file_write(path, out.data, out.size, error);
    }
    buffer_free(&out);
    isa_module_free(&module);
    return status;
}

/* Rank tables, as JSON. Their addresses are labels, which nothing reads. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "driver/collectives/mail.h"
#include "isa/base/file.h"

#define MAX_FILE_BYTES (16 << 20)
#define MAX_ID_LENGTH 64

#define malformed(error, ...) set_error(error, ACLSIM_MALFORMED, __VA_ARGS__)

static aclsim_status read_number(const json_t *object, const char *field, int64_t limit,
                                 int *number, aclsim_error *error)
{
    const json_t *value = json_object_get(object, field);
    const char *text = json_string_value(value);
    char *end = NULL;
    if (!value)
        return malformed(error, "%s is missing", field);
    double parsed = text ? (double)strtoll(text, &end, 10) : json_number_value(value);
    bool is_number = text ? end != text && !end[strspn(end, " \t")] : json_is_number(value);
    if (!is_number || parsed < 0 || parsed >= (double)limit || parsed != (int)parsed)
        return malformed(error, "%s must be a whole number from 0 to %lld", field,
                         (long long)limit - 1);
    *number = (int)parsed;
    return ACLSIM_OK;
}

static aclsim_status check_server(const json_t *servers, size_t index, aclsim_error *error)
{
    const json_t *server = json_array_get(servers, index),
                 *id = json_object_get(server, "server_id");
    if (!json_is_number(id) && (!json_string_length(id) || json_string_length(id) > MAX_ID_LENGTH))
        return malformed(error, "server_id must be a text of 1 to %d characters", MAX_ID_LENGTH);
    for (size_t other = 0; other < index; other++) {
        if (json_equal(id, json_object_get(json_array_get(servers, other), "server_id")))
            return malformed(error, "server_id is also that of server_list[%zu]", other);
    }
    size_t devices = json_array_size(json_object_get(server, "device"));
    if (devices == 0 || devices > DEV_MAX_LINKS)
        return malformed(error, "device must be a list of 1 to %d devices", DEV_MAX_LINKS);
    return ACLSIM_OK;
}

static aclsim_status read_device(const json_t *device, int server, coll_rank_table *table,
                                 aclsim_error *error)
{
    int rank = 0, port = 0;
    TRY(read_number(device, "device_id", DEV_MAX_LINKS, &port, error));
    TRY(read_number(device, "rank_id", table->size, &rank, error));
    if (table->places[rank].server >= 0)
        return malformed(error, "rank_id %d is given twice", rank);
    for (int other = 0; other < table->size; other++) {
        if (table->places[other].server == server && table->places[other].port == port)
            return malformed(error, "device_id %d is given twice", port);
    }
    table->places[rank] = (coll_place){server, port};
    return ACLSIM_OK;
}

static aclsim_status read_places(const json_t *servers, coll_rank_table *table, aclsim_error *error)
{
    for (size_t s = 0; s < json_array_size(servers); s++) {
        const json_t *devices = json_object_get(json_array_get(servers, s), "device");
        for (size_t d = 0; d < json_array_size(devices); d++) {
            if (read_device(json_array_get(devices, d), (int)s, table, error) != ACLSIM_OK) {
                error_prefix(error, "server_list[%zu].device[%zu]", s, d);
                return ACLSIM_MALFORMED;
            }
        }
    }
    size_t runs = 1;
    for (int rank = 1; rank < table->size; rank++)
        runs += table->places[rank].server != table->places[rank - 1].server;
    if (runs != json_array_size(servers))
        return malformed(error, "rank_id: a server's ranks must follow each other");
    return ACLSIM_OK;
}

static aclsim_status read_table(const json_t *root, coll_rank_table *table, aclsim_error *error)
{
    const json_t *servers = json_object_get(root, "server_list"),
                 *version = json_object_get(root, "version");
    const char *status = json_string_value(json_object_get(root, "status"));
    const char *version_text = json_string_value(version);
    int count = (int)json_array_size(servers);
    if (!status || strcasecmp(status, "completed") != 0)
        return malformed(error, "status must be \"completed\"");
    if (version &&
        (version_text ? strncmp(version_text, "1.", 2) != 0
                      : json_number_value(version) < 1 || json_number_value(version) >= 2))
        return malformed(error, "version must be \"1.0\" or another 1.x");
    if (count == 0 || count > COLL_MAX_RANKS)
        return malformed(error, "server_list must be a list of 1 to %d servers", COLL_MAX_RANKS);
    if (json_object_get(root, "server_count"))
        TRY(read_number(root, "server_count", COLL_MAX_RANKS + 1, &count, error));
    if ((size_t)count != json_array_size(servers))
        return malformed(error, "server_count is %d, and server_list has %zu", count,
                         json_array_size(servers));
    for (size_t s = 0; s < (size_t)count; s++) {
        if (check_server(servers, s, error) != ACLSIM_OK) {
            error_prefix(error, "server_list[%zu]", s);
            return ACLSIM_MALFORMED;
        }
        table->size += (int)json_array_size(json_object_get(json_array_get(servers, s), "device"));
    }
    if (table->size > COLL_MAX_RANKS)
        return malformed(error, "server_list has more than %d devices", COLL_MAX_RANKS);
    if (!(table->places = calloc(COLL_MAX_RANKS, sizeof *table->places)))
        return out_of_memory(error);
    for (int rank = 0; rank < table->size; rank++)
        table->places[rank] = (coll_place){-1, 0};
    return read_places(servers, table, error);
}

/* Launch scripts often give each rank a copy of the table, so the key is of its content. */
static void make_key(const byte_buffer *text, coll_rank_table *table)
{
    const char *job = getenv(COLL_JOB_VARIABLE);
    table->key = hash_bytes(text->data, text->size, 0);
    table->key_is_shared = !job || !*job;
    if (job && *job)
        table->key = hash_bytes(job, strlen(job), table->key);
}

aclsim_status coll_rank_table_read(const char *path, coll_rank_table *table, aclsim_error *error)
{
    byte_buffer text = {0};
    json_error_t cause;
    *table = (coll_rank_table){0};
    TRY(file_read_text(path, MAX_FILE_BYTES, &text, error));
    json_t *root =
        json_loadb(text.data ? text.data : "", text.size, JSON_REJECT_DUPLICATES, &cause);
    aclsim_status status = root ? read_table(root, table, error)
                                : malformed(error, "line %d: %s", cause.line, cause.text);
    if (status == ACLSIM_OK) {
        make_key(&text, table);
    } else {
        error_prefix(error, "%s", path);
        free(table->places);
        table->places = NULL;
    }
    json_decref(root);
    buffer_free(&text);
    return status;
}

#include "isa/base/file.h"

#include <errno.h>
#include <iconv.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static aclsim_status system_error(aclsim_error *error, const char *path, const char *action)
{
    aclsim_status status = errno == ENOENT ? ACLSIM_NOT_FOUND : ACLSIM_IO;
    return set_error(error, status, "%s: cannot %s: %s", path, action, strerror(errno));
}

static aclsim_status read_stream(FILE *stream, const char *path, size_t limit_bytes,
                                 byte_buffer *content, aclsim_error *error)
{
    struct stat info;
    size_t known = fstat(fileno(stream), &info) == 0 ? (size_t)info.st_size : 0;
    while (known <= limit_bytes && !feof(stream)) {
        if (!RESERVE(content->data, content->capacity, known + 4096))
            return out_of_memory(error);
        content->size +=
            fread(content->data + content->size, 1, content->capacity - content->size - 1, stream);
        if (ferror(stream))
            return system_error(error, path, "read");
        content->data[content->size] = '\0';
        known = content->size;
    }
    if (known > limit_bytes)
        return set_error(error, ACLSIM_MALFORMED, "%s: larger than the limit of %zu bytes", path,
                         limit_bytes);
    return ACLSIM_OK;
}

aclsim_status file_read(const char *path, size_t limit_bytes, byte_buffer *content,
                        aclsim_error *error)
{
    *content = (byte_buffer){0};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return system_error(error, path, "open");
    aclsim_status status = read_stream(stream, path, limit_bytes, content, error);
    fclose(stream);
    if (status != ACLSIM_OK)
        buffer_free(content);
    return status;
}

static bool starts_with(const byte_buffer *content, const char *mark)
{
    return content->size >= strlen(mark) && memcmp(content->data, mark, strlen(mark)) == 0;
}

static bool convert_utf16(byte_buffer *content)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    byte_buffer text = {0};
    bool done = RESERVE(text.data, text.capacity, content->size * 2 + 1);
    if (done) {
        char *in = content->data, *out = text.data;
        size_t in_left = content->size, out_left = text.capacity - 1;
        done = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
        text.size = (size_t)(out - text.data);
        *out = '\0';
    }
    iconv_close(converter);
    buffer_free(content);
    *content = text;
    return done;
}

aclsim_status file_read_text(const char *path, size_t limit_bytes, byte_buffer *content,
                             aclsim_error *error)
{
    TRY(file_read(path, limit_bytes, content, error));
    return file_clean_text(path, content, error);
}

aclsim_status file_clean_text(const char *path, byte_buffer *content, aclsim_error *error)
{
    bool wide = starts_with(content, "\xff\xfe") || starts_with(content, "\xfe\xff");
    if ((wide && !convert_utf16(content)) || !content->data ||
        memchr(content->data, '\0', content->size)) {
        buffer_free(content);
        return set_error(error, ACLSIM_MALFORMED, "%s: not a text file (save it as UTF-8)", path);
    }
    char *text = content->data;
    size_t kept = 0;
    for (size_t i = starts_with(content, "\xef\xbb\xbf") ? 3 : 0; i < content->size; i++) {
        if (text[i] != '\r')
            text[kept++] = text[i];
        else if (text[i + 1] != '\n')
            text[kept++] = '\n';
    }
    text[kept] = '\0';
    content->size = kept;
    return ACLSIM_OK;
}

aclsim_status file_draft_open(file_draft *draft, const char *path, aclsim_error *error)
{
    static atomic_uint serial;
    struct stat info;
    bool exists = stat(path, &info) == 0;
    bool direct = exists && !S_ISREG(info.st_mode);
    /* Resolving the path replaces a symbolic link's target, not the link. */
    *draft = (file_draft){.path = exists && !direct ? realpath(path, NULL) : strdup(path)};
    if (!draft->path)
        return system_error(error, path, "write");
    if (!direct && asprintf(&draft->temporary, "%s.%ld-%u.part", draft->path, (long)getpid(),
                            atomic_fetch_add(&serial, 1)) < 0) {
        draft->temporary = NULL;
        file_draft_discard(draft);
        return out_of_memory(error);
    }
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the draft owns its paths */
    draft->stream = direct ? fopen(path, "wbe") : fopen(draft->temporary, "wbxe");
    if (draft->stream)
        return ACLSIM_OK;
    aclsim_status status = system_error(error, path, "write");
    file_draft_discard(draft);
    return status;
}

void file_draft_discard(file_draft *draft)
{
    if (draft->stream) {
        fclose(draft->stream);
        if (draft->temporary)
            unlink(draft->temporary);
    }
    free(draft->temporary);
    free(draft->path);
    *draft = (file_draft){0};
}

aclsim_status file_draft_commit(file_draft *draft, aclsim_error *error)
{
    aclsim_status status = ACLSIM_OK;
    if (fflush(draft->stream) != 0 || ferror(draft->stream) ||
        (draft->temporary && rename(draft->temporary, draft->path) != 0)) {
        status = system_error(error, draft->path, "write");
    } else {
        free(draft->temporary);
        draft->temporary = NULL;
    }
    file_draft_discard(draft);
    return status;
}

aclsim_status file_write(const char *path, const void *data, size_t size, aclsim_error *error)
{
    file_draft draft;
    TRY(file_draft_open(&draft, path, error));
    if (size)
        fwrite(data, 1, size, draft.stream);
    return file_draft_commit(&draft, error);
}

aclsim_status file_make_folders(const char *path, aclsim_error *error)
{
    char *prefix = strdup(path);
    if (!prefix)
        return out_of_memory(error);
    int cause = ENOTDIR;
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        prefix[end] = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST && cause == ENOTDIR)
            cause = errno;
        prefix[end] = path[end];
    }
    free(prefix);
    struct stat info;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        return ACLSIM_OK;
    errno = cause;
    return system_error(error, path, "make the folder");
}

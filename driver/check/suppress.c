#include "driver/check/suppress.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "driver/check/finding.h"
#include "isa/base/file.h"

#define MAX_FILE_BYTES (1 << 20)

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

/* The pattern may stand anywhere in a message, and only `*` and `?` are special in it. */
static char *to_glob(const char *pattern)
{
    byte_buffer glob = {0};
    buffer_printf(&glob, "*");
    for (const char *c = pattern; *c; c++)
        buffer_printf(&glob, "%s%c", *c == '[' || *c == '\\' ? "\\" : "", *c);
    /* "app.c:1" must not match line 12. */
    bool ends_in_digit = *pattern && isdigit((unsigned char)pattern[strlen(pattern) - 1]);
    buffer_printf(&glob, ends_in_digit ? "[!0-9]*" : "*");
    if (glob.failed)
        buffer_free(&glob);
    return glob.data;
}

static aclsim_status add_line(char *line, check_suppressions *list, aclsim_error *error)
{
    const char *name = trim(strsep(&line, ":")), *kind = NULL;
    for (check_kind k = 0; k < CHECK_KINDS; k++)
        if (strcasecmp(name, check_kind_name(k)) == 0)
            kind = check_kind_name(k);
    if (!kind && strcmp(name, "*") != 0)
        return set_error(error, ACLSIM_MALFORMED,
                         "'%.100s' is not a kind of finding; a line is KIND or KIND:PATTERN", name);
    char *glob = to_glob(line ? trim(line) : "");
    if (!glob || !RESERVE(list->items, list->capacity, list->count + 1)) {
        free(glob);
        return out_of_memory(error);
    }
    list->items[list->count++] = (check_suppression){kind, glob};
    return ACLSIM_OK;
}

static aclsim_status add_lines(const char *path, char *text, check_suppressions *list,
                               aclsim_error *error)
{
    for (int number = 1; text; number++) {
        char *line = trim(strsep(&text, "\n"));
        aclsim_status status = *line && *line != '#' ? add_line(line, list, error) : ACLSIM_OK;
        if (status != ACLSIM_OK) {
            error_prefix(error, "%s:%d", path, number);
            return status;
        }
    }
    return ACLSIM_OK;
}

aclsim_status check_suppressions_read(const char *path, check_suppressions *list,
                                      aclsim_error *error)
{
    byte_buffer text = {0};
    *list = (check_suppressions){0};
    aclsim_status status = file_read_text(path, MAX_FILE_BYTES, &text, error);
    if (status == ACLSIM_OK && text.size)
        status = add_lines(path, text.data, list, error);
    buffer_free(&text);
    if (status != ACLSIM_OK)
        check_suppressions_free(list);
    return status;
}

void check_suppressions_free(check_suppressions *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].glob);
    free(list->items);
    *list = (check_suppressions){0};
}

bool check_suppresses(const check_suppressions *list, const char *kind, const char *message)
{
    for (size_t i = 0; i < list->count; i++) {
        const check_suppression *item = &list->items[i];
        if ((!item->kind || strcmp(item->kind, kind) == 0) && fnmatch(item->glob, message, 0) == 0)
            return true;
    }
    return false;
}

/* Reads profiles: lines of `key = value  # note`, laid over a built-in base. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "devices/profiles/profile.h"
#include "isa/base/file.h"

#define MAX_FILE_BYTES (1U << 20)
#define MAX_ASSIGNMENTS (2 * PROFILE_KEYS)

typedef struct assignment {
    const char *key, *value, *note;
    size_t line;
} assignment;

typedef struct document {
    const char *origin; /* for messages */
    assignment lines[MAX_ASSIGNMENTS];
    size_t count;
} document;

/* Takes off blanks, the no-break spaces of pasted text among them. */
static char *trim(char *text)
{
    static const char no_break[] = "\xc2\xa0";
    for (;;) {
        text += strspn(text, " \t");
        if (strncmp(text, no_break, 2) != 0)
            break;
        text += 2;
    }
    for (size_t end = strlen(text); end > 0; text[end] = '\0') {
        if (text[end - 1] == ' ' || text[end - 1] == '\t')
            end--;
        else if (end >= 2 && strcmp(text + end - 2, no_break) == 0)
            end -= 2;
        else
            break;
    }
    return text;
}

/* Cuts `text` up in place. */
static aclsim_status split_assignment(char *text, assignment *out, aclsim_error *error)
{
    char *equals = text + strcspn(text, "=:");
    if (!*equals || equals == text)
        return set_error(error, ACLSIM_MALFORMED, "expected KEY = VALUE, not '%.60s'", text);
    *equals = '\0';
    out->key = trim(text);
    char *value = trim(equals + 1);
    size_t length = strlen(value);
    if (length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0]) {
        value[length - 1] = '\0';
        value++;
    }
    out->value = value;
    return ACLSIM_OK;
}

static const assignment *find(const document *file, const char *key)
{
    for (size_t i = 0; i < file->count; i++)
        if (strcasecmp(file->lines[i].key, key) == 0)
            return &file->lines[i];
    return NULL;
}

static aclsim_status add_line(document *file, char *text, size_t number, aclsim_error *error)
{
    assignment line = {.note = "", .line = number};
    char *comment = strchr(text, '#');
    if (comment) {
        *comment = '\0';
        line.note = trim(comment + 1);
    }
    text = trim(text);
    if (!*text)
        return ACLSIM_OK;
    TRY(split_assignment(text, &line, error));
    const assignment *earlier = find(file, line.key);
    if (earlier)
        return set_error(error, ACLSIM_MALFORMED, "%.60s is already set on line %zu", line.key,
                         earlier->line);
    if (file->count == MAX_ASSIGNMENTS)
        return set_error(error, ACLSIM_MALFORMED, "more settings than a profile has keys");
    file->lines[file->count++] = line;
    return ACLSIM_OK;
}

/* Puts the place before the message of a failure. */
static aclsim_status at_line(aclsim_status status, const document *file, size_t line,
                             aclsim_error *error)
{
    if (status != ACLSIM_OK)
        error_prefix(error, "%s:%zu", file->origin, line);
    return status;
}

static const profile_source *find_builtin(const char *name)
{
    for (const profile_source *source = profile_builtins; source->name; source++)
        if (strcasecmp(name, source->name) == 0 ||
            strcasecmp(name, source->name + strlen("Ascend")) == 0)
            return source;
    return NULL;
}

static aclsim_status no_such_chip(const char *name, const char *problem, aclsim_error *error)
{
    byte_buffer names = {0};
    for (const profile_source *source = profile_builtins; source->name; source++)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", source->name);
    error_format(error, ACLSIM_NOT_FOUND, "'%.1000s' is %s; the built-in chips are %s", name,
                 problem, names.data ? names.data : "");
    buffer_free(&names);
    return ACLSIM_NOT_FOUND;
}

static aclsim_status read_builtin(dev_profile *profile, const profile_source *source,
                                  bool inherited, aclsim_error *error);

static aclsim_status read_base(dev_profile *profile, const char *name, aclsim_error *error)
{
    const profile_source *base = find_builtin(name);
    return base ? read_builtin(profile, base, true, error)
                : no_such_chip(name, "not a built-in chip", error);
}

static aclsim_status check_version(const char *text, aclsim_error *error)
{
    char *end;
    long version = strtol(text, &end, 10);
    if (*end || version < 1 || version > PROFILE_FORMAT_VERSION)
        return set_error(error, ACLSIM_MALFORMED,
                         "format_version is '%.20s', and this release reads up to %d", text,
                         PROFILE_FORMAT_VERSION);
    return ACLSIM_OK;
}

/* An inherited value's note names the chip that it was meant for: `lender`, which may be NULL. */
static aclsim_status read_text(dev_profile *profile, const char *origin, char *text,
                               const char *lender, aclsim_error *error)
{
    document file = {.origin = origin};
    for (size_t number = 1; text; number++)
        TRY(at_line(add_line(&file, strsep(&text, "\n"), number, error), &file, number, error));

    const assignment *version = find(&file, "format_version"), *base = find(&file, "base");
    if (version)
        TRY(at_line(check_version(version->value, error), &file, version->line, error));
    if (base)
        TRY(at_line(read_base(profile, base->value, error), &file, base->line, error));
    profile->chip.name[0] = '\0';
    for (const assignment *line = file.lines; line < file.lines + file.count; line++) {
        if (line == version || line == base)
            continue;
        char note[sizeof profile->settings[0].note];
        snprintf(note, sizeof note, lender ? "%s (from %s)" : "%s%s", line->note,
                 lender ? lender : "");
        TRY(at_line(profile_set(profile, line->key, line->value, note, error), &file, line->line,
                    error));
    }
    return ACLSIM_OK;
}

static aclsim_status read_builtin(dev_profile *profile, const profile_source *source,
                                  bool inherited, aclsim_error *error)
{
    byte_buffer text = {0};
    for (const char *const *line = source->lines; *line; line++)
        buffer_printf(&text, "%s\n", *line);
    aclsim_status status = text.failed ? out_of_memory(error)
                                       : read_text(profile, source->name, text.data,
                                                   inherited ? source->name : NULL, error);
    buffer_free(&text);
    profile->base = source->name;
    snprintf(profile->chip.name, sizeof profile->chip.name, "%s", source->name);
    snprintf(profile->chip.soc_name, sizeof profile->chip.soc_name, "%s", source->name);
    return status;
}

static aclsim_status read_file(dev_profile *profile, const char *path, aclsim_error *error)
{
    if (access(path, F_OK) != 0)
        return no_such_chip(path, "neither a built-in chip nor a profile file", error);
    byte_buffer text = {0};
    TRY(file_read_text(path, MAX_FILE_BYTES, &text, error));
    aclsim_status status = read_text(profile, path, text.data, NULL, error);
    buffer_free(&text);
    TRY(status);
    if (!profile->base)
        return set_error(error, ACLSIM_MALFORMED,
                         "%s:1: no base; add a line such as `base = Ascend910B2`", path);
    if (!profile->chip.name[0]) {
        const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path,
                   *dot = strrchr(stem, '.');
        char name[sizeof profile->chip.name];
        snprintf(name, sizeof name, "%.*s", (int)(dot ? (size_t)(dot - stem) : strlen(stem)), stem);
        if (profile_set(profile, "name", name, "", NULL) != ACLSIM_OK)
            return profile_set(profile, "name", "custom", "", error);
    }
    return ACLSIM_OK;
}

static aclsim_status apply_override(dev_profile *profile, const char *text, aclsim_error *error)
{
    char *copy = strdup(text);
    if (!copy)
        return out_of_memory(error);
    assignment line;
    aclsim_status status = split_assignment(copy, &line, error);
    if (status == ACLSIM_OK &&
        (strcasecmp(line.key, "base") == 0 || strcasecmp(line.key, "format_version") == 0))
        status = set_error(error, ACLSIM_MALFORMED, "only a profile file can set %s", line.key);
    if (status == ACLSIM_OK)
        status = profile_set(profile, line.key, line.value, "overridden", error);
    if (status != ACLSIM_OK)
        error_prefix(error, "--set %.100s", text);
    free(copy);
    return status;
}

static aclsim_status load(dev_profile *profile, const char *soc, const char *const *overrides,
                          size_t override_count, aclsim_error *error)
{
    const profile_source *builtin = find_builtin(soc);
    TRY(builtin ? read_builtin(profile, builtin, false, error) : read_file(profile, soc, error));
    for (size_t i = 0; i < override_count; i++)
        TRY(apply_override(profile, overrides[i], error));
    aclsim_status status = profile_derive(profile, error);
    if (status != ACLSIM_OK)
        error_prefix(error, "%s", soc);
    return status;
}

aclsim_status dev_profile_load(const char *soc, const char *const *overrides, size_t override_count,
                               dev_profile **profile, aclsim_error *error)
{
    *profile = calloc(1, sizeof **profile);
    if (!*profile)
        return out_of_memory(error);
    aclsim_status status = load(*profile, soc, overrides, override_count, error);
    if (status != ACLSIM_OK) {
        free(*profile);
        *profile = NULL;
    }
    return status;
}

void dev_profile_free(dev_profile *profile)
{
    free(profile);
}

const dev_chip *dev_profile_chip(const dev_profile *profile)
{
    return &profile->chip;
}

const char *dev_builtin_profile(size_t index)
{
    const profile_source *source = profile_builtins;
    for (; source->name && index > 0; index--)
        source++;
    return source->name;
}

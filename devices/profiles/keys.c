/* Profile keys as text: reading, checking and printing their values. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "devices/profiles/profile.h"
#include "isa/base/shape.h"

typedef enum key_kind { KEY_WHOLE, KEY_POWER_OF_TWO, KEY_DECIMAL, KEY_BOOL } key_kind;

typedef struct key_info {
    const char *name;
    key_kind kind;
    int64_t least, most;
    const char *description;
} key_info;

static const key_info keys[] = {
#define SECTION(title)
#define KEY(name, kind, least, most, description) {#name, KEY_##kind, least, most, description},
#include "devices/profiles/keys.def"
#undef KEY
#undef SECTION
};

/* The same rows with the titles between them: NULL stands for the next key. */
static const char *const outline[] = {
#define SECTION(title) title,
#define KEY(...) NULL,
#include "devices/profiles/keys.def"
#undef KEY
#undef SECTION
};

typedef struct value_text {
    char text[sizeof(((profile_setting *)NULL)->text)];
} value_text;

static value_text format_value(key_kind kind, int64_t value)
{
    value_text out;
    if (kind == KEY_BOOL) {
        snprintf(out.text, sizeof out.text, "%s", value ? "true" : "false");
    } else if (kind != KEY_DECIMAL) {
        snprintf(out.text, sizeof out.text, "%" PRId64, value);
    } else {
        int end = snprintf(out.text, sizeof out.text, "%" PRId64 ".%03d",
                           value / PROFILE_DECIMAL_ONE, (int)(value % PROFILE_DECIMAL_ONE));
        while (out.text[end - 1] == '0')
            end--;
        out.text[end - (out.text[end - 1] == '.')] = '\0';
    }
    return out;
}

/* Reads "12", "0.75" or "1.6e3" as thousandths. strtod would depend on the host's locale. */
static bool parse_thousandths(const char *text, int64_t *value)
{
    const int64_t huge = INT64_MAX / 100; /* beyond every key's range */
    int64_t digits = 0, exponent = 3;
    bool negative = *text == '-', point = false, any = false;
    for (text += negative || *text == '+';
         isdigit((unsigned char)*text) || (*text == '.' && !point); text++) {
        if (*text == '.') {
            point = true;
            continue;
        }
        any = true;
        exponent += (digits >= huge) - point;
        if (digits < huge)
            digits = digits * 10 + (*text - '0');
    }
    if (*text == 'e' || *text == 'E') {
        int sign = *++text == '-' ? -1 : 1, power = 0;
        text += *text == '-' || *text == '+';
        any &= isdigit((unsigned char)*text) != 0;
        for (; isdigit((unsigned char)*text) && power < 100; text++)
            power = power * 10 + (*text - '0');
        exponent += sign * power;
    }
    for (; exponent > 0 && digits < huge; exponent--)
        digits *= 10;
    for (; exponent < 0; exponent++)
        digits = (digits + (exponent == -1 ? 5 : 0)) / 10;
    *value = negative ? -digits : digits;
    return any && !*text;
}

static aclsim_status parse_value(const key_info *key, const char *text, int64_t *value,
                                 aclsim_error *error)
{
    static const char *const truths[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    if (key->kind == KEY_BOOL) {
        for (size_t i = 0; i < COUNT_OF(truths); i++) {
            *value = (int64_t)(i % 2);
            if (strcasecmp(text, truths[i]) == 0)
                return ACLSIM_OK;
        }
        return set_error(error, ACLSIM_MALFORMED, "%s must be true or false, not '%.60s'",
                         key->name, text);
    }
    if (!parse_thousandths(text, value))
        return set_error(error, ACLSIM_MALFORMED,
                         "%s must be a plain number, with no unit or comma, not '%.60s'", key->name,
                         text);
    if (key->kind != KEY_DECIMAL) {
        if (*value % PROFILE_DECIMAL_ONE && *value / PROFILE_DECIMAL_ONE <= key->most)
            return set_error(error, ACLSIM_MALFORMED, "%s must be a whole number, not %.60s",
                             key->name, text);
        *value /= PROFILE_DECIMAL_ONE;
    }
    if (*value < key->least || *value > key->most)
        return set_error(error, ACLSIM_MALFORMED, "%s must be from %s to %s, not %.60s", key->name,
                         format_value(key->kind, key->least).text,
                         format_value(key->kind, key->most).text, text);
    if (key->kind == KEY_POWER_OF_TWO && (*value & (*value - 1)))
        return set_error(error, ACLSIM_MALFORMED, "%s must be a power of two, not %.60s", key->name,
                         text);
    return ACLSIM_OK;
}

/* The edit distance, less a reward for a common start: a wrong unit is the likeliest slip. */
static int64_t dissimilarity(const char *typed, const char *name)
{
    int64_t row[64];
    size_t length = strnlen(name, COUNT_OF(row) - 1), common = 0;
    for (size_t j = 0; j <= length; j++)
        row[j] = (int64_t)j;
    for (size_t i = 0; typed[i] && i < COUNT_OF(row); i++) {
        int64_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            int64_t replaced = diagonal + (tolower((unsigned char)typed[i]) != name[j - 1]);
            diagonal = row[j];
            row[j] = min_i64(replaced, min_i64(row[j], row[j - 1]) + 1);
        }
    }
    while (common < length && tolower((unsigned char)typed[common]) == name[common])
        common++;
    return row[length] - (int64_t)common;
}

static aclsim_status unknown_key(const char *key, aclsim_error *error)
{
    static const char *const others[] = {"base", "format_version", "name", "soc_name"};
    const char *nearest = others[0];
    for (size_t i = 1; i < COUNT_OF(others) + PROFILE_KEYS; i++) {
        const char *name = i < COUNT_OF(others) ? others[i] : keys[i - COUNT_OF(others)].name;
        if (dissimilarity(key, name) < dissimilarity(key, nearest))
            nearest = name;
    }
    return set_error(
        error, ACLSIM_MALFORMED,
        "unknown key '%.60s'; the nearest is %s, and `aclsim socs NAME` prints them all", key,
        nearest);
}

static aclsim_status set_name(char *name, size_t size, const char *key, const char *value,
                              aclsim_error *error)
{
    bool plain = *value && strlen(value) < size;
    for (const char *c = value; *c; c++)
        plain &= (unsigned char)*c >= ' ' && *c != '#';
    if (!plain)
        return set_error(error, ACLSIM_MALFORMED,
                         "%s must have 1 to %zu bytes, and no '#' or control character", key,
                         size - 1);
    snprintf(name, size, "%s", value);
    return ACLSIM_OK;
}

aclsim_status profile_set(dev_profile *profile, const char *key, const char *value,
                          const char *note, aclsim_error *error)
{
    if (strcasecmp(key, "name") == 0)
        return set_name(profile->chip.name, sizeof profile->chip.name, key, value, error);
    if (strcasecmp(key, "soc_name") == 0)
        return set_name(profile->chip.soc_name, sizeof profile->chip.soc_name, key, value, error);
    for (size_t i = 0; i < PROFILE_KEYS; i++) {
        if (strcasecmp(key, keys[i].name) != 0)
            continue;
        int64_t number;
        TRY(parse_value(&keys[i], value, &number, error));
        memcpy((char *)&profile->values + i * sizeof number, &number, sizeof number);
        profile_setting *setting = &profile->settings[i];
        snprintf(setting->text, sizeof setting->text, "%s",
                 format_value(keys[i].kind, number).text);
        snprintf(setting->note, sizeof setting->note, "%s", note);
        return ACLSIM_OK;
    }
    return unknown_key(key, error);
}

const char *profile_missing_key(const dev_profile *profile)
{
    for (size_t i = 0; i < PROFILE_KEYS; i++)
        if (!profile->settings[i].text[0])
            return keys[i].name;
    return NULL;
}

bool dev_profile_entry(const dev_profile *profile, size_t index, const char **key,
                       const char **value)
{
    if (index >= PROFILE_KEYS)
        return false;
    *key = keys[index].name;
    *value = profile->settings[index].text;
    return true;
}

void dev_profile_print(const dev_profile *profile, byte_buffer *out)
{
    buffer_printf(out, "format_version = %d\nbase = %s\nname = %s\nsoc_name = %s\n",
                  PROFILE_FORMAT_VERSION, profile->base, profile->chip.name,
                  profile->chip.soc_name);
    for (size_t row = 0, i = 0; row < COUNT_OF(outline); row++) {
        if (outline[row]) {
            buffer_printf(out, "\n# ---- %s ----\n", outline[row]);
            continue;
        }
        const profile_setting *setting = &profile->settings[i];
        buffer_printf(out, "# %s\n%s = %s%s%s\n", keys[i].description, keys[i].name, setting->text,
                      setting->note[0] ? "  # " : "", setting->note);
        i++;
    }
}

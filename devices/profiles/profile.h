/* The inside of a profile. Private to devices/ and its tests. */
#ifndef DEVICES_PROFILES_PROFILE_H
#define DEVICES_PROFILES_PROFILE_H

#include "devices/device.h"
#include "sim/params.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PROFILE_FORMAT_VERSION 1
#define PROFILE_DECIMAL_ONE 1000 /* a DECIMAL key's value counts thousandths */

#define SECTION(title)
#define KEY(name, ...) int64_t name;
typedef struct profile_values {
#include "devices/profiles/keys.def"
} profile_values;
#undef KEY
#undef SECTION

#define PROFILE_KEYS (sizeof(profile_values) / sizeof(int64_t))

typedef struct profile_setting {
    char text[24];  /* the value, as it prints; empty until it is set */
    char note[200]; /* where it comes from */
} profile_setting;

struct dev_profile {
    profile_values values;
    profile_setting settings[PROFILE_KEYS];
    const char *base; /* the built-in profile that it is, or rests on */
    dev_chip chip;
    sim_params params;
};

typedef struct profile_source {
    const char *name;
    const char *const *lines; /* ends with NULL */
} profile_source;

extern const profile_source profile_builtins[]; /* generated; ends with a NULL name */

/* The keys of keys.def, and the two names. `note` says where the value comes from. */
aclsim_status profile_set(dev_profile *profile, const char *key, const char *value,
                          const char *note, aclsim_error *error);

/* Checks that every key is set and that they agree, then fills in `chip` and `params`. */
aclsim_status profile_derive(dev_profile *profile, aclsim_error *error);
const char *profile_missing_key(const dev_profile *profile); /* NULL if there is none */

#ifdef __cplusplus
}
#endif

#endif

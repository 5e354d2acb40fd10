/* What users can set from outside a program. One table gives the flags and the variables. */
#ifndef DRIVER_OPTIONS_OPTIONS_H
#define DRIVER_OPTIONS_OPTIONS_H

#include "devices/device.h"

#define OPTIONS_MAX_DEVICES 64
#define OPTIONS_MAX_TEXT 4096

typedef enum options_overflow {
    OVERFLOW_CHIP_DEFAULT,
    OVERFLOW_SATURATE,
    OVERFLOW_INFNAN
} options_overflow;
typedef enum options_trace_level { TRACE_LEVEL_TASK, TRACE_LEVEL_INSTRUCTION } options_trace_level;
typedef enum options_schedule { SCHEDULE_DEFERRED, SCHEDULE_EAGER } options_schedule;

/* Plain data: copy it freely. All zeros but for `devices` gives the defaults. */
typedef struct run_options {
    char soc[OPTIONS_MAX_TEXT];           /* empty if the user chose none */
    char set[OPTIONS_MAX_TEXT];           /* "KEY=VALUE,KEY=VALUE" */
    char trace[OPTIONS_MAX_TEXT];         /* empty for no trace */
    char trace_kernels[OPTIONS_MAX_TEXT]; /* "PATTERN,PATTERN" */
    int devices;
    int threads; /* 0 for all cores */
    dev_mode mode;
    dev_simd simd;
    options_overflow overflow;
    options_trace_level trace_level;
    options_schedule schedule;
    dev_vector_unit vector_unit;
    char waveform[OPTIONS_MAX_TEXT];         /* empty for none */
    char waveform_kernels[OPTIONS_MAX_TEXT]; /* "PATTERN,PATTERN"; empty for all */
    char dump[OPTIONS_MAX_TEXT];             /* a folder or a JSON file; empty for none */
    char inject[OPTIONS_MAX_TEXT];           /* as faults.h reads it */
} run_options;

typedef enum option_kind {
    OPTION_TEXT,
    OPTION_LIST, /* the flag repeats; the variable joins the values with commas */
    OPTION_NUMBER,
    OPTION_CHOICE
} option_kind;

typedef struct option_def {
    const char *name;     /* the flag, without dashes */
    const char *variable; /* "ACLSIM_SOC" */
    const char *values;   /* for help: "FILE", or the choices with the default first: "a|b" */
    const char *help;
    option_kind kind;
    size_t offset; /* in run_options */
    int limit;     /* of a number */
} option_def;

extern const option_def option_table[]; /* ends with a NULL name */

void options_default(run_options *options);

/* Checks and stores one value; a list grows by it. The message names neither flag nor variable. */
aclsim_status option_set(run_options *options, const option_def *option, const char *value,
                         aclsim_error *error);
aclsim_status option_check(const option_def *option, const char *value, aclsim_error *error);

/* The defaults, overridden by each variable that is set and not empty. */
aclsim_status options_from_environment(run_options *options, aclsim_error *error);

/* Loads `soc` with `set` applied, and checks that the chip has the overflow mode and the RTL. */
aclsim_status options_load_profile(const run_options *options, dev_profile **profile,
                                   aclsim_error *error);

static inline bool options_saturate(const run_options *options, const dev_chip *chip)
{
    return options->overflow == OVERFLOW_CHIP_DEFAULT ? chip->saturates_by_default
                                                      : options->overflow == OVERFLOW_SATURATE;
}

static inline dev_rtl_config options_rtl(const run_options *options)
{
    return (dev_rtl_config){options->vector_unit, *options->waveform ? options->waveform : NULL};
}

/* ---- The variables of the ACL runtime ---- */

/* Applies ASCEND_RT_VISIBLE_DEVICES: gives the count, and each visible device's physical id. */
int options_visible_devices(const run_options *options, int physical_ids[OPTIONS_MAX_DEVICES]);

typedef struct log_options {
    int level; /* 0 debug, 1 info, 2 warning, 3 error, 4 none */
    bool to_stdout;
    char folder[OPTIONS_MAX_TEXT]; /* empty for no log file */
} log_options;

void options_log(log_options *log);

#endif

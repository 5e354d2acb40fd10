#include "driver/runtime/record.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "driver/check/finding.h"
#include "isa/asm/disassemble.h"

static trace_writer *_Atomic writer;
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

/* Cached ids carry the number of their trace in the top bits, since labels can outlive a trace. */
#define STAMP_SHIFT 40
static _Atomic int64_t traces_opened;

static int64_t stamp(int64_t id)
{
    return traces_opened << STAMP_SHIFT | id;
}

static int64_t unstamp(int64_t stamped)
{
    return stamped >> STAMP_SHIFT == traces_opened ? stamped % (INT64_C(1) << STAMP_SHIFT) : 0;
}

trace_writer *rt_trace(void)
{
    return writer;
}

static void describe_chip(trace_writer *trace, const run_options *options,
                          const dev_profile *profile)
{
    const dev_chip *chip = dev_profile_chip(profile);
    double ghz = (double)chip->clock_mhz / 1000;
    /* An fp16 cycle is 16 x 16 x 16 multiply-adds on a cube core, and 128 lanes on a vector core.
     */
    trace_set_chip(trace, &(trace_chip){.name = chip->name,
                                        .split = chip->split,
                                        .clock_mhz = chip->clock_mhz,
                                        .cube_cores = chip->cube_cores,
                                        .vector_cores = chip->vector_cores,
                                        .memory_bytes = chip->memory_bytes,
                                        .memory_gb_per_s = chip->memory_gb_per_s,
                                        .cube_gflops = 8192 * ghz * (double)chip->cube_cores,
                                        .vector_gflops = 128 * ghz * (double)chip->vector_cores});
    const char *key, *value;
    for (size_t i = 0; dev_profile_entry(profile, i, &key, &value); i++)
        trace_set_profile(trace, key, value);
    trace_set_fact(trace, "overflow", options_saturate(options, chip) ? "saturate" : "infnan");
    trace_set_fact(trace, "schedule", options->schedule == SCHEDULE_EAGER ? "eager" : "deferred");
}

static void forget_parents_trace(void)
{
    writer = NULL;
    pthread_mutex_init(&start_lock, NULL);
}

aclsim_status rt_trace_start(const run_options *options, const dev_profile *profile,
                             aclsim_error *error)
{
    static const char *const modes[] = {"full", "values", "timing"};
    aclsim_status status = ACLSIM_OK;
    pthread_mutex_lock(&start_lock);
    if (*options->trace && !writer) {
        trace_config config = {.path = options->trace, .mode = modes[options->mode], .rank = -1};
        trace_writer *opened = NULL;
        status = trace_open(&config, &opened, error);
        if (status == ACLSIM_OK) {
            describe_chip(opened, options, profile);
            if (traces_opened++ == 0)
                pthread_atfork(NULL, NULL, forget_parents_trace);
            writer = opened;
            check_use_trace(rt_trace);
        }
    }
    pthread_mutex_unlock(&start_lock);
    return status;
}

void rt_trace_close(void)
{
    trace_close(atomic_exchange(&writer, NULL));
}

void rt_trace_abandon(void)
{
    trace_abandon(atomic_exchange(&writer, NULL));
}

struct rt_label {
    atomic_uint references;
    _Atomic int64_t stamped_id;
    rt_label_text text;
    char storage[];
};

rt_label *rt_label_new(const rt_label_text *text)
{
    rt_label_text copy = *text;
    const char **fields[] = {&copy.name,          &copy.op_type,      &copy.layer,
                             &copy.input_shapes,  &copy.input_types,  &copy.input_formats,
                             &copy.output_shapes, &copy.output_types, &copy.output_formats,
                             &copy.attributes};
    size_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        bytes += *fields[i] ? strlen(*fields[i]) + 1 : 0;
    rt_label *label = calloc(1, sizeof *label + bytes);
    if (!label)
        return NULL;
    char *next = label->storage;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (*fields[i]) {
            char *start = next;
            next = stpcpy(next, *fields[i]) + 1;
            *fields[i] = start;
        }
    }
    label->text = copy;
    label->references = 1;
    return label;
}

rt_label *rt_label_retain(rt_label *label)
{
    label->references++;
    return label;
}

void rt_label_release(rt_label *label)
{
    if (label && --label->references == 0)
        free(label);
}

const rt_label_text *rt_label_fields(const rt_label *label)
{
    return &label->text;
}

static bool label_matches(const rt_label *label, const char *list)
{
    const char *const names[] = {label->text.name, label->text.op_type};
    char patterns[OPTIONS_MAX_TEXT], *rest = strcpy(patterns, list);
    for (const char *pattern; (pattern = strsep(&rest, ","));) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (names[i] && fnmatch(pattern + strspn(pattern, " "), names[i], FNM_CASEFOLD) == 0)
                return true;
        }
    }
    return false;
}

bool rt_traces_instructions(const run_options *options, const rt_label *label)
{
    return *options->trace_kernels ? label_matches(label, options->trace_kernels)
                                   : options->trace_level == TRACE_LEVEL_INSTRUCTION;
}

bool rt_records_waveform(const run_options *options, const rt_label *label)
{
    return *options->waveform &&
           (!*options->waveform_kernels || label_matches(label, options->waveform_kernels));
}

void rt_trace_rtl_totals(trace_writer *trace, dev_vector_unit unit)
{
    dev_rtl_counts totals = dev_rtl_totals();
    trace_set_fact(trace, "vector_unit", unit == DEV_VECTOR_RTL ? "rtl" : "lockstep");
    trace_set_number(trace, "rtl_instructions", (double)totals.instructions);
    trace_set_number(trace, "rtl_fallbacks", (double)totals.fallbacks);
    trace_set_number(trace, "rtl_cycles", (double)totals.cycles);
    trace_set_number(trace, "rtl_model_cycles", (double)totals.model_cycles);
}

int64_t rt_label_trace_id(rt_label *label)
{
    int64_t id = unstamp(label->stamped_id);
    if (!id) {
        const rt_label_text *t = &label->text;
        id = trace_add_label(writer,
                             &(trace_label){t->name, t->op_type, t->layer, t->input_shapes,
                                            t->input_types, t->input_formats, t->output_shapes,
                                            t->output_types, t->output_formats, t->attributes});
        label->stamped_id = stamp(id);
    }
    return id;
}

int64_t rt_program_trace_id(rt_program_cache *cache, const aclsim_kernel *kernel)
{
    size_t at = kernel->hash % COUNT_OF(cache->entries);
    int64_t id =
        cache->entries[at].hash == kernel->hash ? unstamp(cache->entries[at].stamped_id) : 0;
    if (!id) {
        byte_buffer text = {0};
        for (uint32_t pc = 0; pc < kernel->count; pc++) {
            isa_disassemble_instruction(kernel, pc, &text);
            buffer_append(&text, "\n", 1);
        }
        id = text.failed ? 0 : trace_add_program(writer, text.data);
        buffer_free(&text);
        cache->entries[at].hash = kernel->hash;
        cache->entries[at].stamped_id = stamp(id);
    }
    return id;
}

/* The progress of `aclsim infer`, and its table of layers. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "driver/cli/infer.h"
#include "traces/report/units.h"

#define REDRAW_MS 100
#define NAME_COLUMNS 56

typedef struct layer {
    char *name, *type; /* the type of its costliest kernel */
    int64_t total_ns, longest_ns;
} layer;

struct run_watch {
    rt_device *device;
    size_t steps, finished;
    int64_t drawn_ms, total_ns;
    void *by_name; /* a tree */
    layer **layers;
    size_t count, capacity;
    bool incomplete; /* the host ran out of memory */
};

void show_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list args;
    va_start(args, format);
    fputs("\r\033[K", stderr);
    vfprintf(stderr, format, args);
    va_end(args);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const layer *)a)->name, ((const layer *)b)->name);
}

static void free_layer(void *item)
{
    free(((layer *)item)->name);
    free(((layer *)item)->type);
    free(item);
}

static layer *layer_named(run_watch *watch, const char *name)
{
    layer **known = tfind(&(layer){.name = (char *)name}, &watch->by_name, compare_names);
    if (known)
        return *known;
    layer *made = calloc(1, sizeof *made);
    if (made && (made->name = strdup(name)) &&
        RESERVE(watch->layers, watch->capacity, watch->count + 1) &&
        tsearch(made, &watch->by_name, compare_names))
        return watch->layers[watch->count++] = made;
    if (made)
        free_layer(made);
    return NULL;
}

static void see_kernel(void *context, const rt_label_text *label, const dev_result *result)
{
    run_watch *watch = context;
    int64_t duration_ns = result->end_ns - result->start_ns;
    layer *entry = layer_named(watch, label->layer && *label->layer ? label->layer : label->name);
    if (entry && duration_ns >= entry->longest_ns) {
        free(entry->type);
        entry->type = strdup(label->op_type);
        entry->longest_ns = duration_ns;
    }
    if (entry)
        entry->total_ns += duration_ns;
    watch->incomplete |= !entry || !entry->type;
    watch->total_ns += duration_ns;
    watch->finished++;

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (now_ms - watch->drawn_ms >= REDRAW_MS) {
        watch->drawn_ms = now_ms;
        show_progress("Running kernel %zu of %zu", watch->finished, watch->steps);
    }
}

run_watch *watch_start(rt_device *device, size_t steps)
{
    run_watch *watch = calloc(1, sizeof *watch);
    if (watch) {
        *watch = (run_watch){.device = device, .steps = steps};
        rt_device_set_hook(device, see_kernel, watch);
    }
    return watch;
}

void watch_stop(run_watch *watch)
{
    rt_device_set_hook(watch->device, NULL, NULL);
}

static int compare_costs(const void *a, const void *b)
{
    const layer *x = *(layer *const *)a, *y = *(layer *const *)b;
    return x->total_ns == y->total_ns ? strcmp(x->name, y->name)
                                      : (x->total_ns < y->total_ns ? 1 : -1);
}

/* A fused layer shows its first node, and a long name its end, which tells layers apart. */
static void print_name(const char *name)
{
    size_t length = strcspn(name, ","), others = 0;
    for (const char *at = name + length; *at; at++)
        others += *at == ',';
    size_t start = length > NAME_COLUMNS ? length - NAME_COLUMNS : 0;
    while ((name[start] & 0xC0) == 0x80)
        start++;
    fputs(start ? "..." : "", stdout);
    for (size_t i = start; i < length; i++)
        putchar((unsigned char)name[i] < ' ' ? '?' : name[i]);
    if (others)
        printf(" +%zu fused", others);
    putchar('\n');
}

void watch_print_layers(run_watch *watch, size_t limit)
{
    if (!watch->count || !limit || watch->incomplete)
        return;
    qsort(watch->layers, watch->count, sizeof(layer *), compare_costs);
    limit = min_i64(limit, watch->count);
    printf("Costliest layers (%zu of %zu):\n", limit, watch->count);
    for (size_t i = 0; i < limit; i++) {
        const layer *entry = watch->layers[i];
        printf("  %9s  %6s  %-20s  ", format_time((double)entry->total_ns).text,
               format_share(ratio((double)entry->total_ns, (double)watch->total_ns)).text,
               entry->type);
        print_name(entry->name);
    }
}

void watch_free(run_watch *watch)
{
    if (!watch)
        return;
    tdestroy(watch->by_name, free_layer);
    free(watch->layers);
    free(watch);
}

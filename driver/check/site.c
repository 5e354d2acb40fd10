#include "driver/check/site.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "driver/check/python.h"
#include "driver/check/symbols.h"

#define MAX_FRAMES 8
#define MAX_UNWOUND 40

struct check_site {
    const char *function;
    size_t depth;
    uintptr_t frames[MAX_FRAMES]; /* each within its instruction */
    const char *python;           /* lines that stand in for the frames; or NULL */
    bool from_ctypes;
};

static const check_site unknown;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *sites; /* a search tree */
static _Thread_local const check_site *current;
static uintptr_t own_low, own_high; /* of the code that this file is linked into */

static int find_own_code(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        uintptr_t low = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
        if (module->dlpi_phdr[i].p_type == PT_LOAD &&
            (uintptr_t)find_own_code - low < module->dlpi_phdr[i].p_memsz) {
            own_low = low;
            own_high = low + module->dlpi_phdr[i].p_memsz;
            return 1;
        }
    }
    return 0;
}

static void renew_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

static void start(void)
{
    dl_iterate_phdr(find_own_code, NULL);
    pthread_atfork(NULL, NULL, renew_lock);
}

static bool is_own(const void *pc)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return (uintptr_t)pc >= own_low && (uintptr_t)pc < own_high;
}

static int compare(const void *left, const void *right)
{
    const check_site *a = left, *b = right;
    int order = memcmp(a->frames, b->frames, sizeof a->frames);
    if (!order)
        order = strcmp(a->function ? a->function : "", b->function ? b->function : "");
    return order ? order : strcmp(a->python ? a->python : "", b->python ? b->python : "");
}

static bool is_in_ctypes(uintptr_t pc)
{
    Dl_info info;
    return pc && dladdr((void *)pc, &info) && info.dli_fname &&
           (strstr(info.dli_fname, "libffi") || strstr(info.dli_fname, "_ctypes"));
}

static const check_site *intern(const check_site *wanted)
{
    pthread_mutex_lock(&lock);
    check_site **node = tfind(wanted, &sites, compare), *site = node ? *node : NULL;
    pthread_mutex_unlock(&lock);
    if (site)
        return site;
    size_t text_bytes = wanted->python ? strlen(wanted->python) + 1 : 0;
    check_site *made = malloc(sizeof *made + text_bytes);
    if (!made)
        return &unknown;
    *made = *wanted;
    made->python = text_bytes ? memcpy(made + 1, wanted->python, text_bytes) : NULL;
    made->from_ctypes = is_in_ctypes(made->frames[0]); /* takes the loader's lock */
    pthread_mutex_lock(&lock);
    node = tsearch(made, &sites, compare);
    site = node ? *node : NULL;
    pthread_mutex_unlock(&lock);
    if (site != made)
        free(made);
    return site ? site : &unknown;
}

/* From the frame at `first`; or, if that is NULL, from the one that called us. */
static const check_site *native_site(const char *function, const void *first, bool first_returns)
{
    void *stack[MAX_UNWOUND];
    check_site site = {.function = function};
    int count = backtrace(stack, MAX_UNWOUND), at = 0;
    while (at < count && !is_own(stack[at])) /* a sanitizer's wrapper */
        at++;
    while (at < count && (is_own(stack[at]) || (first && stack[at] != first)) && stack[at] != first)
        at++;
    if (first) {
        site.frames[site.depth++] = (uintptr_t)first - first_returns;
        at++;
    }
    for (; at < count && site.depth < MAX_FRAMES && (first || !is_own(stack[at])); at++)
        if (!is_own(stack[at]))
            site.frames[site.depth++] = (uintptr_t)stack[at] - 1;
    return intern(&site);
}

static const check_site *prefer_python(const check_site *native, bool may_wait)
{
    byte_buffer lines = {0};
    python_stack(may_wait, MAX_FRAMES, &lines);
    const check_site *site = native;
    if (lines.size && !lines.failed)
        site = intern(&(check_site){.function = native->function, .python = lines.data});
    buffer_free(&lines);
    return site;
}

const check_site *check_site_of_call(const char *function)
{
    /* ctypes dropped Python's lock just for this call. Other callers may hold locks of their own.
     */
    const check_site *native = native_site(function, NULL, true);
    return prefer_python(native, native->from_ctypes);
}

const check_site *check_site_of_access(const void *pc, bool is_return_address)
{
    return prefer_python(native_site(NULL, pc, is_return_address), !current);
}

const check_site *check_here(void)
{
    return current ? current : native_site(NULL, NULL, true);
}

const check_site *check_site_swap(const check_site *site)
{
    const check_site *before = current;
    current = site;
    return before;
}

const char *check_site_function(const check_site *site)
{
    return site->function;
}

static void list_frames(const check_site *site, byte_buffer *lines)
{
    if (site->python)
        buffer_printf(lines, "%s", site->python);
    for (size_t i = 0; i < site->depth && symbols_describe(site->frames[i], lines); i++)
        continue;
}

bool check_site_is_known(const check_site *site)
{
    byte_buffer lines = {0};
    list_frames(site, &lines);
    bool known = site->function || lines.size;
    buffer_free(&lines);
    return known;
}

void check_site_print(const check_site *site, const char *indent, byte_buffer *out)
{
    byte_buffer lines = {0};
    list_frames(site, &lines);
    if (site->function)
        buffer_printf(out, "%sin %s\n", indent, site->function);
    for (char *rest = lines.data, *line; (line = strsep(&rest, "\n")) && *line;)
        buffer_printf(out, "%s%s %s\n", indent, line == lines.data ? "at" : "by", line);
    buffer_free(&lines);
}

void check_site_print_briefly(const check_site *site, byte_buffer *out)
{
    byte_buffer lines = {0};
    list_frames(site, &lines);
    if (site->function)
        buffer_printf(out, " in %s", site->function);
    if (lines.size)
        buffer_printf(out, " at %.*s", (int)strcspn(lines.data, "\n"), lines.data);
    buffer_free(&lines);
}

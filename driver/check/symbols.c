/* libdw is loaded for the first finding, so that a plain run neither needs it nor waits for it. */
#include "driver/check/symbols.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// clang-format off
#define FUNCTIONS(F) \
    F(dwfl_begin) F(dwfl_report_begin) F(dwfl_report_end) F(dwfl_linux_proc_report) \
    F(dwfl_linux_proc_find_elf) F(dwfl_addrmodule) F(dwfl_module_addrname) F(dwfl_module_nextcu) \
    F(dwarf_haspc) F(dwarf_getsrc_die) F(dwarf_linesrc) F(dwarf_lineno) F(dwarf_getscopes) \
    F(dwarf_getscopes_die) F(dwarf_tag) F(dwarf_diename) F(dwarf_attr) F(dwarf_formudata) \
    F(dwarf_getsrcfiles) F(dwarf_filesrc)
// clang-format on

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for libdw's session */
static struct {
#define FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    FUNCTIONS(FIELD)
    char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
    Dwfl_Callbacks callbacks;
    Dwfl *session;
} dw;

/* libdw's own search would ask servers on the network. */
static int no_separate_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                            const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

static void load(void)
{
    void *library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
    bool found = library;
#define LOOK_UP(name) found = found && (dw.name = dlsym(library, #name));
    FUNCTIONS(LOOK_UP)
    dw.demangle = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    dw.callbacks.find_elf = dw.dwfl_linux_proc_find_elf;
    dw.callbacks.find_debuginfo = no_separate_file;
    dw.session = found ? dw.dwfl_begin(&dw.callbacks) : NULL;
}

static Dwfl_Module *module_at(uintptr_t pc)
{
    Dwfl_Module *module = dw.dwfl_addrmodule(dw.session, pc);
    if (module)
        return module;
    dw.dwfl_report_begin(dw.session); /* it may have been loaded since we last looked */
    dw.dwfl_linux_proc_report(dw.session, getpid());
    dw.dwfl_report_end(dw.session, NULL, NULL);
    return dw.dwfl_addrmodule(dw.session, pc);
}

static Dwarf_Word number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dw.dwarf_formudata(dw.dwarf_attr(die, name, &attribute), &value);
    return value;
}

/* Gives a line to each inlined function, and moves the file and line out to their caller. */
static void leave_inlined(Dwarf_Die *unit, Dwarf_Addr pc, const char **file, int *line,
                          byte_buffer *lines)
{
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    Dwarf_Files *files = NULL;
    int count = 0;
    if (dw.dwarf_getscopes(unit, pc, &innermost) > 0 && !dw.dwarf_getsrcfiles(unit, &files, NULL))
        count = dw.dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count && dw.dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dw.dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        const char *name = dw.dwarf_diename(&scopes[i]);
        const char *caller =
            dw.dwarf_filesrc(files, number(&scopes[i], DW_AT_call_file), NULL, NULL);
        if (!caller)
            break;
        buffer_printf(lines, "%s:%d (%s)\n", *file, *line, name ? name : "?");
        *file = caller;
        *line = (int)number(&scopes[i], DW_AT_call_line);
    }
    free(innermost);
    free(scopes);
}

/* Each unit is asked, since clang writes no index of addresses. */
static bool print_source(Dwfl_Module *module, uintptr_t pc, byte_buffer *lines)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = NULL;
    while ((unit = dw.dwfl_module_nextcu(module, unit, &bias)) &&
           dw.dwarf_haspc(unit, pc - bias) <= 0)
        continue;
    Dwarf_Line *row = unit ? dw.dwarf_getsrc_die(unit, pc - bias) : NULL;
    const char *file = row ? dw.dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (!file || dw.dwarf_lineno(row, &line) != 0)
        return false;
    leave_inlined(unit, pc - bias, &file, &line, lines);
    buffer_printf(lines, "%s:%d", file, line);
    return true;
}

bool symbols_describe(uintptr_t pc, byte_buffer *lines)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    Dl_info info;
    if (!dladdr((void *)pc, &info) || !info.dli_fname) {
        buffer_printf(lines, "%p\n", (void *)pc);
        return true;
    }
    if (strstr(info.dli_fname, "/libc.so") || strstr(info.dli_fname, "/ld-linux"))
        return true;
    pthread_once(&once, load);
    pthread_mutex_lock(&lock);
    Dwfl_Module *module = dw.session ? module_at(pc) : NULL;
    const char *name = module ? dw.dwfl_module_addrname(module, pc) : info.dli_sname;
    if (!module || !print_source(module, pc, lines))
        buffer_printf(lines, "%s+0x%zx", info.dli_fname, (size_t)(pc - (uintptr_t)info.dli_fbase));
    int status;
    char *plain = name && dw.demangle && !strncmp(name, "_Z", 2)
                      ? dw.demangle(name, NULL, NULL, &status)
                      : NULL;
    buffer_printf(lines, " (%.200s)\n", plain ? plain : name ? name : "?");
    bool outermost = name && strcmp(name, "main") == 0;
    pthread_mutex_unlock(&lock);
    free(plain);
    return !outermost;
}

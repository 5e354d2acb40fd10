/*
 * A fault beside the guarded bytes is no mistake. On x86-64 its page opens for one instruction,
 * under the processor's trap flag. Elsewhere, and for a program that keeps working beside a copy,
 * the page stays open. A fault names only the first byte, so a store that runs on into guarded
 * bytes is found by what it changed.
 */
#include "driver/check/traps.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/check/guards.h"
#include "driver/check/preload.h"

#define MAX_STEPS 64      /* in a row on one page, once the spare ones are spent */
#define SPARE_STEPS 32768 /* in the process */
#define TRAP_FLAG 0x100
#define HEADER_BYTES 16 /* before a block, where `free` looks first */

static _Thread_local struct {
    uint64_t open[4]; /* pages to protect again after this instruction */
    size_t open_count;
    struct {
        uint64_t page, version;
        int count;
    } recent[4];
    struct {
        uint64_t address, version;
        size_t count;
        char bytes[64];
    } before; /* what this instruction may store to */
    bool reporting;
} self;

typedef struct host_access {
    strided range;
    bool writes;
    const void *pc;
    bool by_call;
    const check_site *site;
    uint64_t callback_time;
} host_access;

static bool is_mistake(const host_access *access, const check_buffer *buffer)
{
    return !buffer->is_pinned || buffer->is_dropped ||
           guards_forbid(buffer, &access->range, access->writes);
}

/* The buffer that starts just after an address which lies in no buffer's own bytes. */
static const check_buffer *buffer_after(uint64_t address)
{
    const check_buffer *here = buffer_at(address), *next = buffer_at(address + HEADER_BYTES);
    bool is_outside = !here || (!here->is_pinned && address - here->address >= here->bytes);
    return is_outside && next != here ? next : NULL;
}

static void report_before(const check_buffer *buffer, const host_access *access)
{
    uint64_t distance = buffer->address - access->range.low;
    bool is_header = distance % sizeof(size_t) == 0;
    check_finding finding = {.kind = is_header ? CHECK_BAD_FREE : CHECK_OUT_OF_BOUNDS,
                             .site = access->site};
    buffer_explain(buffer, &finding, 0);
    check_report(&finding, "the host touches byte -%" PRIu64 " of %s%s", distance,
                 buffer_name(buffer).text, is_header ? ", as free and delete do" : "");
}

static void *report_here(void *argument)
{
    host_access *access = argument;
    self.reporting = true;
    check_callback_time = access->callback_time;
    check_lock();
    check_buffer *buffer = buffer_at(access->range.low);
    check_use use = {.act = {CHECK_HOST, -1, ++check_host.now, access->site},
                     .name = "the host",
                     .writes = access->writes,
                     .ranges = &access->range};
    const check_buffer *next = buffer_after(access->range.low);
    if (next) {
        report_before(next, access);
    } else if (buffer && !buffer->is_pinned) {
        check_finding finding = {.kind = CHECK_WRONG_MEMORY, .site = access->site};
        buffer_explain(buffer, &finding, 0);
        check_report(&finding, "the host %s through a device pointer: byte %" PRIu64 " of %s",
                     access->writes ? "writes" : "reads", access->range.low - buffer->address,
                     buffer_name(buffer).text);
    } else if (buffer && buffer->is_dropped) {
        races_report_freed(buffer, &use);
        guards_apply(buffer, buffer->address, buffer->address + buffer->padded_bytes);
    } else if (buffer) {
        guards_check(buffer, &use);
    }
    check_unlock();
    return NULL;
}

/* A signal's stack may be too small for reading debug information, so another thread does that. */
static void report(host_access *access)
{
    pthread_t thread;
    self.reporting = true;
    access->site = check_site_of_access(access->pc, access->by_call);
    access->callback_time = check_callback_time;
    if (pthread_create(&thread, NULL, report_here, access) == 0)
        pthread_join(thread, NULL);
    else
        report_here(access);
    self.reporting = false;
}

static void *on_buffer(const void *data, size_t bytes, bool is_written, const void *caller)
{
    uint64_t address = (uintptr_t)data;
    if (!buffer_is_known(address) || self.reporting || bytes > INT64_MAX / 2)
        return (void *)data;
    host_access access = {strided_run(address, bytes), is_written, caller, true, NULL, 0};
    check_lock();
    const check_buffer *buffer = buffer_at(address);
    bool mistake = buffer && is_mistake(&access, buffer);
    if (buffer && buffer->alias)
        address += buffer->alias - buffer->address;
    check_unlock();
    if (mistake)
        report(&access);
    return (void *)address;
}

#ifdef __x86_64__
static void read_fault(const ucontext_t *context, host_access *access)
{
    access->pc = (const void *)context->uc_mcontext.gregs[REG_RIP];
    access->writes = context->uc_mcontext.gregs[REG_ERR] & 2;
}

static bool set_stepping(ucontext_t *context, bool on)
{
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = on ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    return true;
}
#else
static void read_fault(const ucontext_t *context, host_access *access)
{
#ifdef __aarch64__
    access->pc = (const void *)context->uc_mcontext.pc;
#endif
    (void)context;
    access->writes = true; /* a read faults only where it is a mistake too */
}

static bool set_stepping(ucontext_t *context, bool on)
{
    (void)context, (void)on;
    return false;
}
#endif

static uint64_t guards_version(void)
{
    return check_host.now + check_host.version;
}

static const char *unguarded(const check_buffer *buffer, uint64_t address)
{
    return (const char *)(buffer->alias + (address - buffer->address));
}

static void remember_bytes(const check_buffer *buffer, uint64_t address)
{
    uint64_t rest = buffer->address + buffer->padded_bytes - address;
    self.before.address = address;
    self.before.version = guards_version();
    self.before.count = rest < sizeof self.before.bytes ? rest : sizeof self.before.bytes;
    memcpy(self.before.bytes, unguarded(buffer, address), self.before.count);
}

/* A byte that changed, though neither the host nor a copy may write it; or 0. */
static uint64_t find_changed_byte(void)
{
    const check_buffer *buffer = self.before.count ? buffer_at(self.before.address) : NULL;
    if (!buffer || !buffer->alias || self.before.version != guards_version())
        return 0;
    for (size_t i = 0; i < self.before.count; i++) {
        strided byte = strided_run(self.before.address + i, 1);
        if (*unguarded(buffer, byte.low) != self.before.bytes[i] &&
            guards_forbid(buffer, &byte, true) && !guards_forbid(buffer, &byte, false))
            return byte.low;
    }
    return 0;
}

/* True if the page closes again after one instruction. */
static bool let_through(uint64_t address, ucontext_t *context)
{
    static int spare_steps = SPARE_STEPS;
    uint64_t size = (uint64_t)getpagesize(), page = address - address % size;
    __typeof__(&self.recent[0]) recent = &self.recent[page / size % COUNT_OF(self.recent)];
    uint64_t version = guards_version();
    recent->count = recent->page == page && recent->version == version ? recent->count + 1 : 1;
    recent->page = page;
    recent->version = version;
    mprotect((void *)page, size, PROT_READ | PROT_WRITE);
    bool needs_spare = recent->count > MAX_STEPS;
    if ((needs_spare && !spare_steps) || check_callback_time ||
        self.open_count == COUNT_OF(self.open) || !set_stepping(context, true))
        return false;
    spare_steps -= needs_spare;
    self.open[self.open_count++] = page;
    return true;
}

static bool on_fault(uint64_t address, ucontext_t *context)
{
    host_access access = {.range = strided_run(address, 1)};
    if (!buffer_is_known(address) && !buffer_is_known(address + HEADER_BYTES))
        return false;
    read_fault(context, &access);
    check_lock();
    const check_buffer *buffer = buffer_at(address);
    bool is_ours = buffer && buffer->is_pinned;
    bool mistake = buffer ? is_mistake(&access, buffer) : buffer_after(address) != NULL;
    if (is_ours && !mistake && let_through(address, context) && access.writes && !guards_callbacks)
        remember_bytes(buffer, address);
    check_unlock();
    if (mistake)
        report(&access);
    return is_ours;
}

static bool on_step(ucontext_t *context)
{
    if (!self.open_count)
        return false;
    check_lock();
    uint64_t changed = find_changed_byte();
    self.before.count = 0;
    while (self.open_count) {
        uint64_t page = self.open[--self.open_count];
        const check_buffer *buffer = buffer_at(page);
        if (buffer && !buffer->is_dropped)
            guards_apply(buffer, page, page + 1);
    }
    check_unlock();
    if (changed) {
        host_access access = {.range = strided_run(changed, 1), .by_call = true};
        read_fault(context, &access); /* its pc is past the store, as a return address is */
        access.writes = true;
        report(&access);
    }
    return set_stepping(context, false);
}

static bool on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code <= 0 || self.reporting)
        return false;
    return number == SIGTRAP ? on_step(context) : on_fault((uintptr_t)info->si_addr, context);
}

static void attach(void)
{
    static const preload_hooks hooks = {on_signal, on_buffer};
    __typeof__(&aclsim_preload_attach) attach_to = dlsym(RTLD_DEFAULT, "aclsim_preload_attach");
    if (attach_to)
        attach_to(&hooks);
    guards_protect = attach_to;
}

void traps_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
}

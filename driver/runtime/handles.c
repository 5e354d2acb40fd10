/*
 * A handle reads TAG | generation << 26 | slot << 4: a positive number above every host address.
 * Slots are never freed, so any handle may be looked up at any time, with no lock.
 */
#include "driver/runtime/handles.h"

#include "driver/check/calls.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

#define TAG (UINT64_C(0x5a) << 56)
#define SLOT_LIMIT (1U << 22)
#define PAGE_SLOTS 1024U
#define GENERATION_MASK ((1U << 30) - 1)
#define LIVE (UINT64_C(1) << 31)

typedef struct slot {
    _Atomic uint64_t state; /* generation << 32 | LIVE | pins */
    const handle_kind *kind;
    void *object;
    uint32_t next_free; /* an index plus one */
} slot;

static slot *_Atomic pages[SLOT_LIMIT / PAGE_SLOTS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static uint32_t slots_used, first_free;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void survive_fork(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

static uint32_t index_of(const void *handle)
{
    return (uintptr_t)handle >> 4 & (SLOT_LIMIT - 1);
}

static slot *slot_at(uint32_t index)
{
    slot *page = pages[index / PAGE_SLOTS];
    return page ? &page[index % PAGE_SLOTS] : NULL;
}

void *handle_open(const handle_kind *kind, void *object)
{
    take_lock();
    uint32_t index = first_free ? first_free - 1 : slots_used;
    if (index < SLOT_LIMIT && !slot_at(index))
        pages[index / PAGE_SLOTS] = calloc(PAGE_SLOTS, sizeof(slot));
    slot *s = index < SLOT_LIMIT ? slot_at(index) : NULL;
    if (s && first_free)
        first_free = s->next_free;
    else if (s)
        slots_used++;
    drop_lock();
    if (!s)
        return NULL;
    uint64_t generation = ((s->state >> 32) + 1) & GENERATION_MASK;
    s->kind = kind;
    s->object = object;
    s->state = generation << 32 | LIVE;
    void *handle = (void *)(TAG | generation << 26 | index << 4);
    if (check_on)
        check_handle_opened(handle, kind->name);
    return handle;
}

void *handle_pin(const handle_kind *kind, const void *handle, aclsim_error *error)
{
    uintptr_t value = (uintptr_t)handle;
    slot *s = value >> 56 == TAG >> 56 && value % 16 == 0 ? slot_at(index_of(handle)) : NULL;
    if (!s) {
        if (handle)
            error_format(error, ACLSIM_INVALID, "%p is not a handle of any %s", handle, kind->name);
        else
            error_format(error, ACLSIM_INVALID, "the %s is NULL", kind->name);
        return NULL;
    }
    uint64_t state = s->state;
    do {
        if (state >> 32 != (value >> 26 & GENERATION_MASK) || !(state & LIVE)) {
            error_format(error, ACLSIM_INVALID, "the %s %p has been destroyed", kind->name, handle);
            return NULL;
        }
    } while (!atomic_compare_exchange_weak(&s->state, &state, state + 1));
    if (s->kind == kind)
        return s->object;
    error_format(error, ACLSIM_INVALID, "the %s given, %p, is really a handle of type '%s'",
                 kind->name, handle, s->kind->name);
    handle_unpin(handle);
    return NULL;
}

void handle_repin(const void *handle)
{
    slot_at(index_of(handle))->state++;
}

void handle_unpin(const void *handle)
{
    slot *s = slot_at(index_of(handle));
    if ((uint32_t)--s->state != 0)
        return;
    if (s->kind->destroy)
        s->kind->destroy(s->object);
    take_lock();
    s->next_free = first_free;
    first_free = index_of(handle) + 1;
    drop_lock();
}

bool handle_close(const handle_kind *kind, const void *handle)
{
    if (!handle_pin(kind, handle, NULL))
        return false;
    bool was_live = atomic_fetch_and(&slot_at(index_of(handle))->state, ~LIVE) & LIVE;
    if (check_on)
        check_handle_closed(handle);
    handle_unpin(handle);
    return was_live;
}

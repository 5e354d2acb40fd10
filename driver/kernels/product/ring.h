/* Buffers that one pipe fills and another empties in turn, with the flags that keep them apart. */
#ifndef DRIVER_KERNELS_PRODUCT_RING_H
#define DRIVER_KERNELS_PRODUCT_RING_H

#include <aclsim/builder.h>

#define RING_SLOTS 2 /* double buffering */

/* It uses the ids below `slots` between its two pipes, in both directions. */
typedef struct ring {
    aclsim_pipe producer, consumer;
    int64_t slots;
    aclsim_value slot; /* the one in use */
} ring;

static inline ring ring_open(aclsim_builder *b, aclsim_pipe producer, aclsim_pipe consumer,
                             int64_t slots)
{
    for (int64_t id = 0; id < slots; id++)
        aclsim_set_flag(b, consumer, producer, id);
    return (ring){producer, consumer, slots, slots > 1 ? aclsim_variable(b, 0) : 0};
}

/* The producer waits until the slot is empty. */
static inline void ring_acquire(aclsim_builder *b, const ring *r)
{
    aclsim_wait_flag(b, r->consumer, r->producer, r->slot);
}

/* The consumer waits until it is full. */
static inline void ring_publish(aclsim_builder *b, const ring *r)
{
    aclsim_set_flag(b, r->producer, r->consumer, r->slot);
    aclsim_wait_flag(b, r->producer, r->consumer, r->slot);
}

/* The consumer gives it back, and the next slot's turn begins. */
static inline void ring_release(aclsim_builder *b, const ring *r)
{
    aclsim_set_flag(b, r->consumer, r->producer, r->slot);
    if (r->slots > 1)
        ACLSIM_EMIT(b, rem, .rd = r->slot, .a = r->slot + 1, .b = r->slots);
}

/* Leaves no flag up for the next kernel. */
static inline void ring_close(aclsim_builder *b, const ring *r)
{
    for (int64_t id = 0; id < r->slots; id++)
        aclsim_wait_flag(b, r->consumer, r->producer, id);
}

/* base + index * stride */
static inline aclsim_value emit_offset(aclsim_builder *b, aclsim_value base, aclsim_value index,
                                       aclsim_value stride)
{
    return aclsim_add(b, base, aclsim_mul(b, index, stride));
}

/* The length of the piece that starts at `first`, when `total` is cut into pieces of `piece`. */
static inline aclsim_value emit_piece(aclsim_builder *b, aclsim_value total, aclsim_value first,
                                      int64_t piece)
{
    if (aclsim_is_constant(total) && (total <= piece || total % piece == 0))
        return total < piece ? total : piece;
    return aclsim_min(b, aclsim_sub(b, total, first), piece);
}

#endif

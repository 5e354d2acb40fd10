#include "driver/collectives/algorithms.h"

#include <stdlib.h>

#include "isa/base/shape.h"

/* From this size of a block on, a ring's many steps cost less than its short messages save. */
#define RING_FROM_BYTES (1 << 20)

/* The ranks first, first + stride, ... Member i has block i. */
typedef struct group {
    coll_program *program;
    int first, stride, size, index;
    coll_blocks blocks;
    uint64_t landing;
} group;

coll_span coll_block_span(const coll_blocks *blocks, int first, int count)
{
    uint64_t begin = (uint64_t)min_i64((int64_t)blocks->count, first * (int64_t)blocks->block);
    uint64_t end =
        (uint64_t)min_i64((int64_t)blocks->count, (first + count) * (int64_t)blocks->block);
    return (coll_span){begin, end - begin};
}

/* The member so many places after this one; `distance` is above -2 * size. */
static int member(const group *g, int distance)
{
    return (g->index + distance + 2 * g->size) % g->size;
}

static uint64_t bytes_of(const group *g, uint64_t elements)
{
    return elements * g->program->element_bytes;
}

static uint64_t address_of(const group *g, coll_span span)
{
    return g->blocks.address + bytes_of(g, span.offset);
}

/* A run of blocks is two spans if it wraps around the end. */
static int spans_of(const group *g, int first, int count, coll_span spans[2])
{
    int before_end = (int)min_i64(count, g->size - first);
    spans[0] = coll_block_span(&g->blocks, first, before_end);
    spans[1] = coll_block_span(&g->blocks, 0, count - before_end);
    return before_end < count ? 2 : 1;
}

static void send_blocks(const group *g, int to, int first, int count)
{
    coll_span spans[2];
    for (int i = 0, n = spans_of(g, first, count, spans); i < n; i++)
        program_send(g->program, g->first + to * g->stride, address_of(g, spans[i]),
                     bytes_of(g, spans[i].count));
}

static void receive_blocks(const group *g, int from, int first, int count)
{
    coll_span spans[2];
    for (int i = 0, n = spans_of(g, first, count, spans); i < n; i++)
        program_receive(g->program, g->first + from * g->stride, address_of(g, spans[i]),
                        bytes_of(g, spans[i].count));
}

/* Ends a step: receives a member's part of these blocks, and combines it with ours. */
static void absorb_blocks(const group *g, int from, int first, int count)
{
    coll_span spans[2];
    int n = spans_of(g, first, count, spans);
    uint64_t landed[] = {g->landing, g->landing + bytes_of(g, spans[0].count)};
    for (int i = 0; i < n; i++)
        program_receive(g->program, g->first + from * g->stride, landed[i],
                        bytes_of(g, spans[i].count));
    program_exchange(g->program);
    for (int i = 0; i < n; i++) {
        uint64_t inputs[] = {landed[i], address_of(g, spans[i])};
        program_reduce(g->program, inputs[1], inputs, 2, 0, spans[i].count);
    }
}

void coll_reduce_landed(coll_program *program, uint64_t dst, uint64_t own, int index, int size,
                        uint64_t landing, uint64_t pitch, uint64_t count)
{
    uint64_t *inputs = calloc((size_t)size, sizeof *inputs);
    if (!inputs) {
        program->status = out_of_memory(program->error);
        return;
    }
    for (int i = 0; i < size; i++)
        inputs[i] = i == index ? own : landing + (uint64_t)i * pitch;
    program_reduce(program, dst, inputs, (size_t)size, index == 0, count);
    free(inputs);
}

static void mesh_reduce_scatter(const group *g)
{
    coll_span own = coll_block_span(&g->blocks, g->index, 1);
    uint64_t pitch = bytes_of(g, g->blocks.block);
    for (int distance = 1; distance < g->size; distance++) {
        int peer = member(g, distance);
        send_blocks(g, peer, peer, 1);
        program_receive(g->program, g->first + peer * g->stride,
                        g->landing + (uint64_t)peer * pitch, bytes_of(g, own.count));
    }
    program_exchange(g->program);
    coll_reduce_landed(g->program, address_of(g, own), address_of(g, own), g->index, g->size,
                       g->landing, pitch, own.count);
}

static void mesh_all_gather(const group *g)
{
    for (int distance = 1; distance < g->size; distance++) {
        send_blocks(g, member(g, distance), g->index, 1);
        receive_blocks(g, member(g, distance), member(g, distance), 1);
    }
    program_exchange(g->program);
}

static void ring_reduce_scatter(const group *g)
{
    for (int step = 1; step < g->size; step++) {
        send_blocks(g, member(g, 1), member(g, -step), 1);
        absorb_blocks(g, member(g, -1), member(g, -step - 1), 1);
    }
}

static void ring_all_gather(const group *g)
{
    for (int step = 0; step < g->size - 1; step++) {
        send_blocks(g, member(g, 1), member(g, -step), 1);
        receive_blocks(g, member(g, -1), member(g, -step - 1), 1);
        program_exchange(g->program);
    }
}

/*
 * A member holds a run of blocks that starts at its own, and each step hands the far half to the
 * member where that half starts. So it takes ceil(log2 size) steps for any size.
 */
static int run_after(int size, int halvings)
{
    return (int)ceil_div(size, INT64_C(1) << halvings);
}

static void halving_reduce_scatter(const group *g)
{
    for (int step = 0; run_after(g->size, step) > 1; step++) {
        int kept = run_after(g->size, step + 1), given = run_after(g->size, step) - kept;
        send_blocks(g, member(g, kept), member(g, kept), given);
        absorb_blocks(g, member(g, -kept), g->index, given);
    }
}

static void doubling_all_gather(const group *g)
{
    int step = 0;
    while (run_after(g->size, step) > 1)
        step++;
    while (step-- > 0) {
        int kept = run_after(g->size, step + 1), given = run_after(g->size, step) - kept;
        send_blocks(g, member(g, -kept), g->index, given);
        receive_blocks(g, member(g, kept), member(g, kept), given);
        program_exchange(g->program);
    }
}

static const struct {
    void (*reduce_scatter)(const group *g);
    void (*all_gather)(const group *g);
} flat[] = {
    [COLL_MESH] = {mesh_reduce_scatter, mesh_all_gather},
    [COLL_RING] = {ring_reduce_scatter, ring_all_gather},
    [COLL_HALVING_DOUBLING] = {halving_reduce_scatter, doubling_all_gather},
};

coll_choice coll_choose(const coll_comm *comm, coll_op op, uint64_t bytes)
{
    coll_choice choice = comm->settings.choices[op];
    bool has_levels = comm->servers > 1 && comm->servers < comm->size;
    if (!choice.within_server)
        choice.within_server = COLL_MESH;
    if (!choice.between_servers)
        choice.between_servers =
            bytes / (uint64_t)comm->size >= RING_FROM_BYTES ? COLL_RING : COLL_HALVING_DOUBLING;
    if (!choice.whole || choice.whole == COLL_HIERARCHICAL)
        choice.whole = has_levels           ? COLL_HIERARCHICAL
                       : comm->servers == 1 ? choice.within_server
                                            : choice.between_servers;
    return choice;
}

/* The ranks at one place in their servers have neighbouring blocks. */
int coll_slot(const coll_comm *comm, coll_choice choice, int rank)
{
    if (choice.whole != COLL_HIERARCHICAL)
        return rank;
    int per_server = comm->size / comm->servers;
    return rank % per_server * comm->servers + rank / per_server;
}

static group everyone(coll_program *program, coll_blocks blocks, uint64_t landing)
{
    return (group){program, 0, 1, program->comm->size, program->comm->rank, blocks, landing};
}

/* Gives this rank's server, and the ranks at its place in all servers. */
static void split_levels(const group *all, group *server, group *across)
{
    int servers = all->program->comm->servers, per_server = all->size / servers;
    *server = *across = *all;
    server->size = across->stride = per_server;
    server->index = across->first = all->index % per_server;
    server->first = all->index - server->index;
    server->blocks.block *= (uint64_t)servers;
    across->size = servers;
    across->index = all->index / per_server;
    coll_span share = coll_block_span(&server->blocks, server->index, 1);
    across->blocks.address = address_of(all, share);
    across->blocks.count = share.count;
}

void coll_reduce_scatter(coll_program *program, coll_choice choice, coll_blocks blocks,
                         uint64_t landing)
{
    group all = everyone(program, blocks, landing), server, across;
    if (choice.whole != COLL_HIERARCHICAL) {
        flat[choice.whole].reduce_scatter(&all);
        return;
    }
    split_levels(&all, &server, &across);
    flat[choice.within_server].reduce_scatter(&server);
    flat[choice.between_servers].reduce_scatter(&across);
}

void coll_all_gather(coll_program *program, coll_choice choice, coll_blocks blocks)
{
    group all = everyone(program, blocks, 0), server, across;
    if (choice.whole != COLL_HIERARCHICAL) {
        flat[choice.whole].all_gather(&all);
        return;
    }
    split_levels(&all, &server, &across);
    flat[choice.between_servers].all_gather(&across);
    flat[choice.within_server].all_gather(&server);
}

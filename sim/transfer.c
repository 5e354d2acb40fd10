/* The transfer instructions. */
#include <inttypes.h>

#include "isa/base/shape.h"
#include "sim/state.h"

/* The two sides of any format that has ACLSIM_TRANSFER_EXTENT. */
#define DST_RANGE(o)                                                                               \
    ((sim_range){(o)->dst, (o)->bytes, (o)->rows, (o)->dst_stride, (o)->planes, (o)->dst_plane})
#define SRC_RANGE(o)                                                                               \
    ((sim_range){(o)->src, (o)->bytes, (o)->rows, (o)->src_stride, (o)->planes, (o)->src_plane})

/* In `timing` mode, a kernel with scalar loads may need what the host wrote to a small range. */
static void load_kept(sim_part *part, const sim_range *to, const sim_mapping *mapping,
                      const sim_range *from)
{
    uint64_t offset = from->address - mapping->begin;
    sim_range_copy(part->core.buffer[SIM_UB] + to->address, to, mapping->data + offset, from);
    if (mapping->missing)
        sim_range_copy(part->missing_ub + to->address, to, mapping->missing + offset, from);
    else
        sim_range_fill(part->missing_ub + to->address, to, 0);
}

static bool load(sim_core *core, sim_space space, const sim_range *to, const sim_range *from,
                 bool packed, sim_event *event)
{
    sim_part *part = sim_part_of(core);
    sim_mapping *mapping;
    uint8_t *dst = sim_local(core, space, to, SIM_WRITE, packed ? 1 : ACLSIM_BLOCK_BYTES, "dst");
    if (!dst || !sim_global_mapping(part, from, SIM_READ, &mapping))
        return false;
    sim_global_event(part, from, mapping, SIM_READ,
                     space == SIM_UB ? SIM_ROUTE_GM_TO_UB : SIM_ROUTE_GM_TO_L1, event);
    if (!mapping || !mapping->data)
        return true;
    if (core->compute)
        sim_range_copy(dst, to, mapping->data + (from->address - mapping->begin), from);
    else if (space == SIM_UB && part->block->launch->follows_missing)
        load_kept(part, to, mapping, from);
    return true;
}

static bool store(sim_core *core, const aclsim_store_operands *o, sim_event *event)
{
    sim_range to = DST_RANGE(o), from = SRC_RANGE(o);
    const uint8_t *src =
        sim_local(core, SIM_UB, &from, SIM_READ, o->packed ? 1 : ACLSIM_BLOCK_BYTES, "src");
    uint8_t *dst;
    if (!src)
        return false;
    if (o->atomic == ACLSIM_ATOMIC_NONE
            ? !sim_global(core, &to, SIM_WRITE, SIM_ROUTE_UB_TO_GM, event, &dst)
            : !sim_global_atomic(core, &to, o->type, o->atomic, SIM_ROUTE_UB_TO_GM, event, &dst))
        return false;
    if (!dst)
        return true;
    if (o->atomic != ACLSIM_ATOMIC_NONE)
        to = sim_range_packed(&to);
    sim_range_copy(dst, &to, src, &from);
    return true;
}

/* Each burst takes whole blocks of the path. */
static void cost(sim_event *event, const sim_path *path, const sim_range *range)
{
    if (!range->bytes || !range->rows || !range->planes)
        return;
    int64_t bytes = round_up(range->bytes, ACLSIM_BLOCK_BYTES) * range->rows * range->planes;
    event->work.cycles = ceil_div(bytes, max_i64(path->bytes_per_cycle, 1));
    event->work.start_cycles = path->start_cycles;
}

static bool move_l1(sim_core *core, const aclsim_move_l1_operands *o, sim_event *event)
{
    sim_range to = DST_RANGE(o), from = SRC_RANGE(o);
    const uint8_t *src = sim_local(core, SIM_UB, &from, SIM_READ, ACLSIM_BLOCK_BYTES, "src");
    uint8_t *dst = src ? sim_local(core, SIM_L1, &to, SIM_WRITE, ACLSIM_BLOCK_BYTES, "dst") : NULL;
    if (!dst)
        return false;
    cost(event, &core->params->ub_to_l1, &to);
    if (core->compute && event->work.cycles)
        sim_range_copy(dst, &to, src, &from);
    return true;
}

static bool fill_l1(sim_core *core, const aclsim_fill_l1_operands *o, sim_event *event)
{
    sim_range to = {.address = o->dst, .bytes = o->bytes, .rows = 1, .planes = 1};
    uint8_t *dst = sim_local(core, SIM_L1, &to, SIM_WRITE, ACLSIM_BLOCK_BYTES, "dst");
    if (!dst)
        return false;
    if (o->bytes % ACLSIM_BLOCK_BYTES)
        return sim_raise(core, SIM_FAULT_ALIGNMENT, "`bytes` is %" PRId64 ", not a multiple of %d",
                         o->bytes, ACLSIM_BLOCK_BYTES);
    cost(event, &core->params->l1_fill, &to);
    if (!core->compute)
        return true;
    num_env env = sim_num_env(core);
    uint64_t bits = num_from_register(o->type, o->value, &env);
    uint8_t block[ACLSIM_BLOCK_BYTES];
    for (size_t at = 0; at < sizeof block; at += dtype_bytes(o->type))
        num_store(o->type, block + at, bits);
    for (int64_t at = 0; at < o->bytes; at += sizeof block)
        memcpy(dst + at, block, sizeof block);
    core->overflowed = env.overflowed;
    return true;
}

bool sim_transfer_execute(sim_core *core, const uint64_t *instruction, const isa_operands *operands,
                          sim_event *event)
{
    switch (isa_opcode(instruction)) {
    case ACLSIM_OP_load:
        return load(core, SIM_UB, &DST_RANGE(&operands->load), &SRC_RANGE(&operands->load),
                    operands->load.packed, event);
    case ACLSIM_OP_load_l1:
        return load(core, SIM_L1, &DST_RANGE(&operands->load_l1), &SRC_RANGE(&operands->load_l1),
                    false, event);
    case ACLSIM_OP_store:
        return store(core, &operands->store, event);
    case ACLSIM_OP_move_l1:
        return move_l1(core, &operands->move_l1, event);
    default:
        return fill_l1(core, &operands->fill_l1, event);
    }
}

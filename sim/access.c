/* The services of core.h: faults, and checked access to buffers and global memory. */
#include <inttypes.h>
#include <stdio.h>

#include "isa/asm/disassemble.h"
#include "sim/state.h"

#define PROGRESS_BYTES 256 /* the least transfer that renews the budget */

static const char *const space_names[SIM_LOCAL_SPACES] = {"UB",  "L1",  "L0A",
                                                          "L0B", "L0C", "the bias table"};

bool sim_raise(sim_core *core, sim_fault_kind kind, const char *format, ...)
{
    const sim_part *part = sim_part_of(core);
    const sim_block *block = part->block;
    const aclsim_kernel *kernel = block->launch->spec.kernel;
    sim_fault *fault = &block->worker->fault;
    *fault = (sim_fault){kind, part->kind == SIM_VECTOR_CORE, block->index, part->pc, "", 0};

    char cause[320], place[32] = "";
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    if (block->part_count > 1 && fault->vector_core)
        snprintf(place, sizeof place, ", vector core %u", part->sub_id);
    else if (block->part_count > 1)
        snprintf(place, sizeof place, ", cube core");
    byte_buffer text = {0};
    isa_disassemble_instruction(kernel, part->pc, &text);
    snprintf(fault->message, sizeof fault->message, "kernel %.255s, block %u%s, pc %u `%.360s`: %s",
             kernel->name, block->index, place, part->pc, text.data ? text.data : "", cause);
    buffer_free(&text);
    return false;
}

static void charge(sim_part *part, const sim_extent *extent, bool moves_data)
{
    if (moves_data)
        part->block->work += (uint64_t)extent->bytes / SIM_BYTES_PER_UNIT + extent->bursts;
}

static void observe(const sim_part *part, sim_space space, const sim_range *range,
                    sim_access access)
{
    const sim_observer *observer = part->block->launch->spec.observer;
    if (observer && observer->access)
        observer->access(observer->context, part->number, part->event, space, range, access);
}

uint8_t *sim_local(sim_core *core, sim_space space, const sim_range *range, sim_access access,
                   int64_t alignment, const char *operand)
{
    sim_part *part = sim_part_of(core);
    sim_extent extent;
    const char *flaw = sim_range_measure(range, &extent);
    if (flaw) {
        sim_raise(core, SIM_FAULT_OPERAND, "`%s` %s", operand, flaw);
        return NULL;
    }
    if (extent.bytes == 0)
        return core->buffer[space];
    int64_t low = (int64_t)(range->address + extent.low);
    int64_t high = (int64_t)(range->address + extent.high);
    if (low < 0 || high < low || high > core->bytes[space]) {
        sim_raise(core, SIM_FAULT_RANGE,
                  "`%s` is out of bounds: it reaches from byte %" PRId64 " to %" PRId64
                  " of %s, which holds %" PRId64,
                  operand, low, high, space_names[space], core->bytes[space]);
        return NULL;
    }
    if (!sim_range_is_aligned(range, alignment)) {
        sim_raise(core, SIM_FAULT_ALIGNMENT,
                  "`%s` is misaligned: its address in %s, %" PRIu64
                  ", and its strides must be multiples of %" PRId64 " bytes",
                  operand, space_names[space], range->address, alignment);
        return NULL;
    }
    bool follows = space == SIM_UB && part->block->launch->follows_missing;
    if (access & SIM_WRITE && (core->compute || follows))
        sim_part_dirty(part, space, low, high);
    if (access & SIM_WRITE && follows)
        sim_range_fill(part->missing_ub + range->address, range, 1);
    charge(part, &extent, core->compute || follows);
    observe(part, space, range, access);
    return core->buffer[space] + range->address;
}

static bool raise_unmapped(sim_part *part, const sim_range *range, const sim_extent *extent,
                           sim_access access)
{
    const sim_memory *memory = &part->block->launch->machine->memory;
    uint64_t low = range->address + extent->low;
    const sim_mapping *near = sim_memory_find(memory, range->address);
    const char *verb = access == SIM_READ ? "read" : "write";
    if (!near) {
        sim_raise(&part->core, SIM_FAULT_RANGE,
                  "the %s is out of bounds: 0x%" PRIx64 " is not in allocated device memory", verb,
                  range->address);
        part->block->worker->fault.stray_address = range->address;
        return false;
    }
    return sim_raise(&part->core, SIM_FAULT_RANGE,
                     "the %s is out of bounds: it reaches from byte %" PRId64 " to %" PRId64
                     " of the %" PRIu64 " allocated at 0x%" PRIx64,
                     verb, (int64_t)(low - near->begin),
                     (int64_t)(range->address + extent->high - near->begin),
                     near->end - near->begin, near->begin);
}

static bool note_write(sim_part *part, const sim_range *range, sim_mapping *mapping)
{
    if (part->core.compute) {
        sim_mapping_touch(mapping);
    } else if (mapping->data) {
        if (!sim_mapping_missing(mapping))
            return sim_raise(&part->core, SIM_FAULT_HOST_MEMORY, "the host is out of memory");
        sim_range_fill(mapping->missing + (range->address - mapping->begin), range, 1);
    }
    return true;
}

bool sim_global_mapping(sim_part *part, const sim_range *range, sim_access access,
                        sim_mapping **mapping)
{
    sim_block *block = part->block;
    sim_worker *worker = block->worker;
    sim_extent extent;
    const char *flaw = sim_range_measure(range, &extent);
    *mapping = NULL;
    if (flaw)
        return sim_raise(&part->core, SIM_FAULT_OPERAND, "the transfer %s", flaw);
    if (extent.bytes == 0)
        return true;
    *(access == SIM_READ ? &worker->totals.bytes_read : &worker->totals.bytes_written) +=
        extent.bytes;
    worker->totals.transfers++;
    worker->totals.bursts += extent.bursts;

    uint64_t low = range->address + extent.low, span = extent.high - extent.low;
    sim_mapping **hint = &worker->hints[part->pc % SIM_MAPPING_HINTS];
    if (!sim_mapping_holds(*hint, low, span)) {
        *hint = sim_memory_find(&block->launch->machine->memory, low);
        if (!sim_mapping_holds(*hint, low, span))
            return part->estimated || raise_unmapped(part, range, &extent, access);
    }
    *mapping = *hint;
    /* A block sees its own atomic stores in program order. */
    const sim_atomic_log *log = &worker->atomics;
    if (log->size && access != SIM_READ_WRITE && low < log->targets.high &&
        low + span > log->targets.low)
        sim_atomic_flush(block);
    /* Reaching further renews the budget: memory is finite, so no endless loop keeps that up. */
    if (extent.bytes >= PROGRESS_BYTES &&
        sim_span_widen(&block->reached[access != SIM_READ], low, low + span))
        block->budget_start = block->work;
    charge(part, &extent, (*hint)->data);
    observe(part, SIM_GM, range, access);
    return access == SIM_READ || note_write(part, range, *hint);
}

void sim_global_event(const sim_part *part, const sim_range *range, const sim_mapping *mapping,
                      sim_access access, sim_route route, sim_event *event)
{
    if (!range->bytes || !range->rows || !range->planes)
        return;
    event->kind = access == SIM_READ ? SIM_EVENT_READ : SIM_EVENT_WRITE;
    event->id = route;
    event->global = mapping ? *range : sim_range_packed(range);
    if (mapping)
        event->global.address -= part->block->launch->machine->memory.base;
}

bool sim_global(sim_core *core, const sim_range *range, sim_access access, sim_route route,
                sim_event *event, uint8_t **data)
{
    sim_mapping *mapping;
    *data = NULL;
    if (!sim_global_mapping(sim_part_of(core), range, access, &mapping))
        return false;
    sim_global_event(sim_part_of(core), range, mapping, access, route, event);
    if (mapping && core->compute)
        *data = mapping->data + (range->address - mapping->begin);
    return true;
}

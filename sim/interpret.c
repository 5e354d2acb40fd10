/*
 * One core running its program. An inner loop does register arithmetic and branches straight from
 * the encoded words; every other instruction is resolved, handed to its unit and recorded.
 */
#include <inttypes.h>
#include <math.h>

#include "isa/base/shape.h"
#include "isa/integer.h"
#include "sim/state.h"

static inline uint64_t value_of(const int64_t *registers, uint64_t word)
{
    return (uint64_t)registers[isa_operand_register(word)] + (uint64_t)isa_operand_constant(word);
}

static inline int64_t signed_of(const int64_t *registers, uint64_t word)
{
    return (int64_t)value_of(registers, word);
}

static inline float float_of(const int64_t *registers, uint64_t word)
{
    return num_f32_from_bits((uint32_t)value_of(registers, word));
}

/* With a constant opcode this folds to the one operation. */
static inline __attribute__((always_inline)) int64_t
integer(aclsim_opcode opcode, const int64_t *registers, const uint64_t *instruction)
{
    int64_t result = 0;
    isa_integer_result(opcode, signed_of(registers, instruction[2]),
                       signed_of(registers, instruction[3]), &result);
    return result;
}

static int64_t float_to_integer(float value)
{
    if (isnan(value))
        return 0;
    return value >= 0x1p63F ? INT64_MAX : value <= -0x1p63F ? INT64_MIN : (int64_t)value;
}

static uint64_t float_arithmetic(sim_part *part, aclsim_opcode opcode, float a, float b)
{
    float result = opcode == ACLSIM_OP_fadd   ? a + b
                   : opcode == ACLSIM_OP_fsub ? a - b
                   : opcode == ACLSIM_OP_fmul ? a * b
                   : opcode == ACLSIM_OP_fdiv ? a / b
                                              : sqrtf(a);
    if (isfinite(result))
        return num_f32_bits(result);
    num_env env = sim_num_env(&part->core);
    uint32_t bits = num_float_result(ACLSIM_F32, result, isfinite(a) && isfinite(b), &env);
    if (part->core.compute)
        part->core.overflowed = env.overflowed;
    return bits;
}

/* Runs up to `limit` instructions, and stops before the first that needs more than registers. */
static inline __attribute__((always_inline)) int64_t run_registers(sim_part *part, int64_t limit)
{
    const sim_launch_spec *spec = &part->block->launch->spec;
    const uint64_t *words = spec->kernel->words;
    const uint32_t *starts = spec->kernel->starts;
    int64_t *r = part->registers, done = 0;
    uint32_t pc = part->pc;
    for (; done < limit; done++) {
        const uint64_t *in = words + starts[pc];
        uint64_t result;
        /* clang-format off */
        switch (isa_opcode(in)) {
        case ACLSIM_OP_mov: result = value_of(r, in[2]); break;
        case ACLSIM_OP_add: result = integer(ACLSIM_OP_add, r, in); break;
        case ACLSIM_OP_sub: result = integer(ACLSIM_OP_sub, r, in); break;
        case ACLSIM_OP_mul: result = integer(ACLSIM_OP_mul, r, in); break;
        case ACLSIM_OP_min: result = integer(ACLSIM_OP_min, r, in); break;
        case ACLSIM_OP_max: result = integer(ACLSIM_OP_max, r, in); break;
        case ACLSIM_OP_band: result = integer(ACLSIM_OP_band, r, in); break;
        case ACLSIM_OP_bor: result = integer(ACLSIM_OP_bor, r, in); break;
        case ACLSIM_OP_bxor: result = integer(ACLSIM_OP_bxor, r, in); break;
        case ACLSIM_OP_shl: result = integer(ACLSIM_OP_shl, r, in); break;
        case ACLSIM_OP_shr: result = integer(ACLSIM_OP_shr, r, in); break;
        case ACLSIM_OP_slt: result = integer(ACLSIM_OP_slt, r, in); break;
        case ACLSIM_OP_seq: result = integer(ACLSIM_OP_seq, r, in); break;
        case ACLSIM_OP_pack: result = integer(ACLSIM_OP_pack, r, in); break;
        case ACLSIM_OP_fslt: result = float_of(r, in[2]) < float_of(r, in[3]); break;
        case ACLSIM_OP_ftoi: result = float_to_integer(float_of(r, in[2])); break;
        case ACLSIM_OP_itof: result = num_f32_bits((float)signed_of(r, in[2])); break;
        case ACLSIM_OP_block_id: result = part->block->index; break;
        case ACLSIM_OP_block_count: result = spec->blocks; break;
        case ACLSIM_OP_sub_id: result = part->sub_id; break;
        /* clang-format on */
        case ACLSIM_OP_div:
        case ACLSIM_OP_rem:
            if (value_of(r, in[3]) == 0)
                goto out;
            result = integer(isa_opcode(in), r, in);
            break;
        case ACLSIM_OP_fadd:
        case ACLSIM_OP_fsub:
        case ACLSIM_OP_fmul:
        case ACLSIM_OP_fdiv:
            result = float_arithmetic(part, isa_opcode(in), float_of(r, in[2]), float_of(r, in[3]));
            break;
        case ACLSIM_OP_fsqrt:
            result = float_arithmetic(part, ACLSIM_OP_fsqrt, float_of(r, in[2]), 0);
            break;
        case ACLSIM_OP_arg:
            if (value_of(r, in[2]) >= spec->arg_bytes / sizeof result)
                goto out;
            memcpy(&result, (const uint8_t *)spec->args + value_of(r, in[2]) * sizeof result,
                   sizeof result);
            break;
        case ACLSIM_OP_jmp:
            pc = isa_operand_constant(in[1]);
            continue;
        case ACLSIM_OP_beq:
            pc = value_of(r, in[1]) == value_of(r, in[2]) ? isa_operand_constant(in[3]) : pc + 1;
            continue;
        case ACLSIM_OP_bne:
            pc = value_of(r, in[1]) != value_of(r, in[2]) ? isa_operand_constant(in[3]) : pc + 1;
            continue;
        case ACLSIM_OP_blt:
            pc = signed_of(r, in[1]) < signed_of(r, in[2]) ? isa_operand_constant(in[3]) : pc + 1;
            continue;
        case ACLSIM_OP_bge:
            pc = signed_of(r, in[1]) >= signed_of(r, in[2]) ? isa_operand_constant(in[3]) : pc + 1;
            continue;
        default:
            goto out;
        }
        r[isa_operand_constant(in[1])] = (int64_t)result;
        pc++;
    }
out:
    part->pc = pc;
    part->instructions += done;
    part->block->work += done;
    return done;
}

static void next_event(sim_part *part)
{
    if (++part->event == part->events + SIM_PIECE_EVENTS)
        sim_part_flush(part);
}

/* Keeps the current event, with the scalar unit's time since the last. */
static inline void record(sim_part *part)
{
    if (!part->block->recording)
        return;
    int64_t cycles =
        (part->instructions - part->recorded_instructions) * part->core.params->scalar_cycles +
        part->extra_cycles;
    part->recorded_instructions = part->instructions;
    part->extra_cycles = 0;
    for (; cycles > UINT32_MAX; cycles -= UINT32_MAX) {
        sim_event event = *part->event;
        *part->event = (sim_event){event.pc, UINT32_MAX, .kind = SIM_EVENT_SCALAR};
        next_event(part);
        *part->event = event;
    }
    part->event->scalar_cycles = max_i64(cycles, 0);
    next_event(part);
}

static inline sim_event *begin_event(sim_part *part, uint32_t pc, sim_event_kind kind,
                                     aclsim_pipe pipe)
{
    sim_event *event = memset(part->event, 0, sizeof *event);
    event->pc = pc;
    event->kind = kind;
    event->pipe = pipe;
    return event;
}

static sim_stop check_index(sim_part *part, const uint64_t *instruction)
{
    int64_t result = isa_operand_constant(instruction[1]);
    int64_t index = signed_of(part->registers, instruction[2]);
    int64_t length = signed_of(part->registers, instruction[3]);
    if (length > 0 && part->missing_register[result]) /* the index is a guess */
        index %= length;
    if (length <= 0 || index < -length || index >= length) {
        sim_raise(&part->core, SIM_FAULT_RANGE,
                  "index %" PRId64 " is out of range for a length of %" PRId64, index, length);
        return SIM_FAULTED;
    }
    part->registers[result] = index < 0 ? index + length : index;
    return SIM_RUNNING;
}

/* What run_registers leaves of the scalar group. */
static sim_stop execute_scalar(sim_part *part, const uint64_t *instruction, sim_event *event)
{
    sim_core *core = &part->core;
    const int64_t *r = part->registers;
    event->kind = SIM_EVENT_SCALAR;
    switch (isa_opcode(instruction)) {
    case ACLSIM_OP_end:
        event->kind = SIM_EVENT_END;
        return SIM_ENDED;
    case ACLSIM_OP_set_mask:
        core->mask[0] = value_of(r, instruction[1]);
        core->mask[1] = value_of(r, instruction[2]);
        return SIM_RUNNING;
    case ACLSIM_OP_check_index:
        return check_index(part, instruction);
    case ACLSIM_OP_trap:
        sim_raise(core, SIM_FAULT_OPERAND, "the kernel trapped with code %" PRId64,
                  signed_of(r, instruction[1]));
        return SIM_FAULTED;
    case ACLSIM_OP_div:
    case ACLSIM_OP_rem:
        if (part->missing_register[isa_operand_constant(
                instruction[1])]) /* the zero may be a guess */
            return SIM_RUNNING;
        sim_raise(core, SIM_FAULT_OPERAND, "division by zero");
        return SIM_FAULTED;
    case ACLSIM_OP_arg:
        sim_raise(core, SIM_FAULT_RANGE,
                  "argument %" PRId64 " is out of bounds: the launch has %zu bytes of arguments",
                  signed_of(r, instruction[2]), part->block->launch->spec.arg_bytes);
        return SIM_FAULTED;
    default:
        return sim_scalar_access(part, instruction) ? SIM_RUNNING : SIM_FAULTED;
    }
}

static bool execute_vector(sim_part *part, const uint64_t *instruction,
                           const isa_operands *operands, sim_event *event)
{
    sim_core *core = &part->core;
    sim_worker *worker = part->block->worker;
    const sim_vector_unit *unit = core->vector_unit;
    int64_t work_before = part->block->work;
    if (!(unit ? unit->execute(unit->context, core, instruction, operands, event)
               : sim_vector_execute(core, instruction, operands, event)))
        return false;
    if (unit && core->compute)
        core->slow_work += (part->block->work - work_before) * SIM_VECTOR_UNIT_SLOWDOWN;
    worker->totals.vector_cycles += event->work.cycles;
    if (event->work.conflict_cycles == 0)
        return true;
    worker->totals.conflict_cycles += event->work.conflict_cycles;
    if (sim_conflicts_cover(&worker->conflicts, part->block->launch->spec.kernel->count))
        worker->conflicts.cycles[part->pc] += event->work.conflict_cycles;
    return true;
}

static bool execute_cube(sim_part *part, const uint64_t *instruction, const isa_operands *operands,
                         sim_event *event)
{
    int64_t flops = part->core.cube_flops;
    if (!sim_cube_execute(&part->core, instruction, operands, event))
        return false;
    if (part->core.compute)
        part->block->work += (uint64_t)(part->core.cube_flops - flops) / SIM_CUBE_FLOPS_PER_UNIT;
    return true;
}

static sim_stop execute(sim_part *part, const uint64_t *instruction, sim_event *event)
{
    aclsim_opcode opcode = isa_opcode(instruction);
    if (!part->block->launch->machine->runs[part->kind][opcode]) {
        sim_raise(&part->core, SIM_FAULT_UNSUPPORTED, "%s cannot run `%s`",
                  sim_core_name(part->kind), isa_table[opcode].mnemonic);
        return SIM_FAULTED;
    }
    if (isa_table[opcode].group == ISA_GROUP_SCALAR)
        return execute_scalar(part, instruction, event);
    isa_operands operands;
    isa_resolve(instruction, part->registers, &operands);
    bool done;
    switch (isa_table[opcode].group) {
    case ISA_GROUP_SYNC:
        return sim_sync_execute(part, opcode, &operands, event);
    case ISA_GROUP_VECTOR:
        done = execute_vector(part, instruction, &operands, event);
        break;
    case ISA_GROUP_TRANSFER:
        done = sim_transfer_execute(&part->core, instruction, &operands, event);
        break;
    default:
        done = execute_cube(part, instruction, &operands, event);
    }
    part->block->budget_start -= part->core.slow_work;
    part->core.slow_work = 0;
    return done ? SIM_RUNNING : SIM_FAULTED;
}

static void show(const sim_observer *observer, const sim_part *part, const sim_event *event)
{
    if (observer->step)
        observer->step(observer->context, part->number, event, part->core.overflowed);
    if (observer->sync && event->kind >= SIM_EVENT_SET_FLAG)
        observer->sync(observer->context, part->number, event);
}

static sim_stop step(sim_part *part, const sim_launch_spec *spec, const uint64_t *instruction)
{
    sim_event *event =
        begin_event(part, part->pc, SIM_EVENT_WORK, isa_table[isa_opcode(instruction)].pipe);
    sim_stop stop = execute(part, instruction, event);
    if (stop == SIM_STALLED || stop == SIM_FAULTED)
        return stop;
    part->instructions++;
    part->block->work += SIM_EVENT_WORK_UNITS;
    part->pc += stop == SIM_RUNNING;
    if (spec->observer)
        show(spec->observer, part, event);
    if (event->kind != SIM_EVENT_SCALAR || spec->record_scalars)
        record(part);
    return stop;
}

/* As run_registers for one instruction, for a launch that must see each. */
static bool run_watched(sim_part *part, const sim_launch *launch)
{
    uint32_t pc = part->pc;
    if (launch->follows_missing)
        sim_missing_follow(part, isa_instruction(launch->spec.kernel, pc));
    if (run_registers(part, 1) == 0)
        return false;
    if (launch->spec.record_scalars) {
        begin_event(part, pc, SIM_EVENT_SCALAR, ACLSIM_PIPE_S);
        record(part);
    }
    return true;
}

sim_stop sim_interpret(sim_part *part)
{
    const sim_block *block = part->block;
    const sim_launch *launch = block->launch;
    const aclsim_kernel *kernel = launch->spec.kernel;
    for (;;) {
        if (block->work >= block->checkpoint && !sim_block_poll(part))
            return SIM_FAULTED;
        const uint64_t *instruction = isa_instruction(kernel, part->pc);
        if (launch->follows_missing || (launch->spec.record_scalars && block->recording)) {
            if (run_watched(part, launch))
                continue;
        } else if (isa_table[isa_opcode(instruction)].group == ISA_GROUP_SCALAR) {
            int64_t limit = block->checkpoint - block->work;
            if (run_registers(part, limit) == limit)
                continue;
            instruction = isa_instruction(kernel, part->pc);
        }
        sim_stop stop = step(part, &launch->spec, instruction);
        if (stop != SIM_RUNNING)
            return stop;
    }
}

/* Flaws as messages. */
#include <inttypes.h>
#include <stdio.h>

#include "isa/asm/disassemble.h"
#include "sim/check/state.h"

static const char *const space_names[] = {"UB", "L1", "L0A", "L0B", "L0C", "bias table"};

typedef struct phrase {
    char text[300];
} phrase;

static phrase instruction(const sim_watch *watch, uint32_t pc)
{
    phrase words;
    byte_buffer text = {0};
    isa_disassemble_instruction(watch->kernel, pc, &text);
    snprintf(words.text, sizeof words.text, "pc %u `%.240s`", pc, text.data ? text.data : "");
    buffer_free(&text);
    return words;
}

static phrase core(const sim_watch *watch, uint32_t part)
{
    phrase words;
    uint32_t block = part / watch->block_parts, place = part % watch->block_parts;
    if (place > 0)
        snprintf(words.text, sizeof words.text, "block %u, vector core %u", block, place - 1);
    else
        snprintf(words.text, sizeof words.text, "block %u%s", block,
                 watch->block_parts > 1 ? ", cube core" : "");
    return words;
}

static phrase location(const watch_flaw *flaw)
{
    phrase words;
    if (flaw->space == SIM_GM)
        snprintf(words.text, sizeof words.text, "global memory at 0x%" PRIx64, flaw->address);
    else
        snprintf(words.text, sizeof words.text, "%s+%" PRIu64, space_names[flaw->space],
                 flaw->address);
    return words;
}

static const char *verb(const watch_place *place)
{
    return place->writes ? "writes" : "reads";
}

void watch_describe_place(const sim_watch *watch, uint32_t part, uint32_t pc, char *text,
                          size_t size)
{
    snprintf(text, size, "kernel %.100s, %.50s, %s", watch->kernel->name, core(watch, part).text,
             instruction(watch, pc).text);
}

void watch_describe(const sim_watch *watch, const watch_flaw *flaw, audit_flaw *words)
{
    const watch_place *earlier = &flaw->earlier, *later = &flaw->later;
    const char *from = isa_enum_name(ISA_KIND_PIPE, earlier->pipe);
    const char *to = isa_enum_name(ISA_KIND_PIPE, later->pipe);
    char place[480];
    *words = (audit_flaw){.rule = flaw->rule, .pc = later->pc};
    watch_describe_place(watch, later->part, later->pc, place, sizeof place);
    switch (flaw->rule) {
    case AUDIT_PIPE_HAZARD:
        snprintf(words->message, sizeof words->message,
                 "%s %s %.50s on pipe %s, but does not wait for %s, which %s it on pipe %s", place,
                 verb(later), location(flaw).text, to, instruction(watch, earlier->pc).text,
                 verb(earlier), from);
        if (earlier->pipe == later->pipe)
            snprintf(words->fix, sizeof words->fix, "put `barrier %s` between them", to);
        else
            snprintf(words->fix, sizeof words->fix,
                     "put `set_flag %s, %s` after pc %u, and `wait_flag %s, %s` before pc %u", from,
                     to, earlier->pc, from, to, later->pc);
        break;
    case AUDIT_CORE_RACE:
        snprintf(words->message, sizeof words->message,
                 "%s %s %.50s, and %.50s, %s %s it, in no fixed order", place, verb(later),
                 location(flaw).text, core(watch, earlier->part).text,
                 instruction(watch, earlier->pc).text, verb(earlier));
        snprintf(words->fix, sizeof words->fix,
                 "give each core bytes of its own (see block_id), use atomic stores, or order the "
                 "cores with set_cross and wait_cross");
        break;
    case AUDIT_FLAG_MISUSE:
        snprintf(words->message, sizeof words->message,
                 "%s %s flag %" PRIu64 " from %s to %s, which pc %u set and no wait_flag took; %s",
                 place, flaw->left_set ? "leaves up" : "again sets", flaw->address, from, to,
                 earlier->pc,
                 flaw->left_set ? "it can break the next kernel" : "that can hang the core");
        break;
    default:
        snprintf(words->message, sizeof words->message,
                 "%s reads %.50s, which the block has not written; hardware leaves old bytes there",
                 place, location(flaw).text);
        snprintf(words->fix, sizeof words->fix, "load or fill those bytes first");
    }
}

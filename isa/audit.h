/* What watching one launch showed: where its kernel went in global memory, and the rules it broke.
 */
#ifndef ISA_AUDIT_H
#define ISA_AUDIT_H

#include <stddef.h>

#include "isa/base/strided.h"

typedef struct audit_access {
    strided range;
    uint32_t pc, block;
    bool reads, writes; /* an atomic store does both */
} audit_access;

typedef enum audit_rule {
    AUDIT_PIPE_HAZARD,
    AUDIT_FLAG_MISUSE,
    AUDIT_CORE_RACE,
    AUDIT_UNWRITTEN, /* a read of on-chip bytes that hold nothing */
    /* These stop the kernel. */
    AUDIT_OUT_OF_BOUNDS,
    AUDIT_MISALIGNED,
    AUDIT_DEADLOCK,
    AUDIT_OTHER_FAULT
} audit_rule;

typedef struct audit_flaw {
    audit_rule rule;
    uint32_t pc;
    uint64_t address; /* of a transfer that began outside all allocations; else 0 */
    char message[1024];
    char fix[200]; /* may be empty */
} audit_flaw;

#define AUDIT_MAX_FLAWS 8

typedef struct kernel_audit {
    audit_access *accesses; /* by core, and in each core's program order */
    size_t access_count;
    bool has_met;    /* cores waited for each other, so a later one may have written first */
    bool is_partial; /* some accesses are not listed */
    uint64_t stray_low, stray_high; /* holds the writes that are not */
    audit_flaw flaws[AUDIT_MAX_FLAWS];
    size_t flaw_count;
    char overflow[512]; /* the first instruction that overflowed; else empty */
} kernel_audit;

#endif

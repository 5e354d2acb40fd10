/*
 * Attention as one kernel, with a running softmax. A step takes a tile of queries and a chunk of
 * keys through four stages, which alternate between the units:
 *
 *     cube:    scores(t)           weigh(t - 1)
 *     vector:         softmax(t - 1)          update(t - 2)
 *
 * So the cube works on one step while the vector unit works on another. On a split chip they meet
 * in two slots of workspace, through cross-core flags, and the vector cores share a tile's rows. On
 * a coupled chip the data stays on the core.
 */
#ifndef DRIVER_KERNELS_LLM_ATTENTION_H
#define DRIVER_KERNELS_LLM_ATTENTION_H

#include "driver/kernels/plan.h"
#include "driver/kernels/product/ring.h"
#include "isa/base/dtype.h"

/* Also the order of the kernel's arguments, before the workspace. */
enum { ATT_QUERY, ATT_KEY, ATT_VALUE, ATT_SHIFT, ATT_MASK, ATT_RESULT, ATT_TENSORS };

/* What one unit hands to the other. Each is also the id of its flags. */
typedef enum attention_parcel { ATT_SCORES, ATT_SUMS, ATT_WEIGHTS, ATT_PARCELS } attention_parcel;

#define ATT_BATCH_RANK 3
#define ATT_HALF 2 /* bytes of a factor */
#define ATT_FLOAT 4
#define ATT_SIDE 16

/* Places in the unified buffer. */
typedef struct attention_ub {
    int64_t scores, shift, wide_shift, mask, weights; /* rows of `chunk` */
    int64_t sums, total, result;                      /* rows of `width` */
    int64_t partial;                                  /* a repeat for each row */
    int64_t local, maximum, decay, divisor;           /* an element for each row */
    int64_t spread, decays, divisors;                 /* a block for each row; those two in slots */
    int64_t hidden, end;
} attention_ub;

typedef struct attention_job {
    plan_tensor tensors[ATT_TENSORS]; /* three batch axes, then a matrix with dense rows */
    bool has[ATT_TENSORS];
    aclsim_dtype type;
    float scale;
    int64_t queries, keys, depth, value_depth;

    int64_t rows, chunk, width; /* a step's queries, keys and padded value depth */
    int64_t sharers, share;     /* vector cores in a block, and the rows of each */
    int64_t tiles, chunks, items, blocks;
    int64_t l1_left, l1_slot, sum_slots;
    attention_ub ub;
} attention_job;

typedef struct attention_emitter {
    aclsim_builder *b;
    const dev_chip *chip;
    const attention_job *job;
    aclsim_value args[ATT_TENSORS + 1];
    ring l1, l0, l0c, loads, stores, moves;
} attention_emitter;

/* Addresses are those of the step's first row and first key. */
typedef struct attention_step {
    aclsim_value slot, chunk, rows, keys;
    aclsim_value address[ATT_TENSORS];
} attention_step;

/* Each of a ring's ids may guard a buffer of its own. */
static inline ring attention_flag(const ring *r, aclsim_value id)
{
    return (ring){r->producer, r->consumer, 1, id};
}

int64_t attention_row_stride(const attention_job *job, int tensor);
int64_t attention_pitch(const attention_job *job, attention_parcel parcel); /* bytes in a row */

/* Where a parcel waits: in the workspace; and, unless it is the weights, in L0C. */
aclsim_value attention_in_memory(const attention_emitter *e, const attention_step *step,
                                 attention_parcel parcel);
aclsim_value attention_in_l0c(const attention_emitter *e, const attention_step *step,
                              attention_parcel parcel, ring *flag);

void attention_scores(const attention_emitter *e, const attention_step *step);
void attention_softmax(const attention_emitter *e, const attention_step *step);
void attention_weigh(const attention_emitter *e, const attention_step *step);
void attention_update(const attention_emitter *e, const attention_step *step);

/* Chooses the tiling for a job whose tensors and sizes are set, and adds the kernel. */
aclsim_status attention_plan_kernel(planner *p, attention_job *job, aclsim_error *error);

#endif

/* The times of one launch's cross-core flags. Parts are numbered as in sim/machine.h. */
#ifndef SIM_TIMING_CROSS_H
#define SIM_TIMING_CROSS_H

#include <aclsim/isa.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sim_cross sim_cross;

/* NULL if the host is out of memory. */
sim_cross *sim_cross_new(uint32_t blocks, uint32_t parts_per_block);
void sim_cross_free(sim_cross *cross);

/*
 * A counter rises at the latest of the sets that make it up, and `raised` is then called for its
 * part. False if the host is out of memory.
 */
bool sim_cross_set(sim_cross *cross, uint32_t part, aclsim_scope scope, unsigned id, int64_t cycle,
                   void (*raised)(void *context, uint32_t part), void *context);

/* Lowers the counter and gives when it rose. False while it is zero. */
bool sim_cross_wait(sim_cross *cross, uint32_t part, unsigned id, int64_t *cycle);

#ifdef __cplusplus
}
#endif

#endif

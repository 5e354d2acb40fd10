/*
 * Watches a vector kernel for what leaves its values right here and breaks it on silicon: unified
 * buffer accesses that no flag or barrier orders, reads of bytes never written, flags left up or
 * raised twice, and global bytes written twice. Each fails the running test. For one host thread.
 */
#ifndef TESTS_DRIVER_KERNELS_HAZARDS_H
#define TESTS_DRIVER_KERNELS_HAZARDS_H

#include "sim/machine.h"

#define HAZARDS_UB_BYTES (256 << 10)
#define HAZARDS_GM_BYTES (8 << 20) /* a launch's writes must lie within so many bytes */

/* Call it before each launch. */
const sim_observer *hazards_watch(void);

#endif

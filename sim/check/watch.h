/*
 * Watches one launch for what leaves its values right here and breaks it on silicon. The results
 * do not depend on the number of host threads. docs/checker.md gives the rules.
 */
#ifndef SIM_CHECK_WATCH_H
#define SIM_CHECK_WATCH_H

#include "isa/audit.h"
#include "sim/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sim_watch sim_watch;

/*
 * NULL if the host is out of memory. A read of the unified buffer is a flaw if none of its bytes
 * was written; with `strict`, if any was not.
 */
sim_watch *sim_watch_new(const sim_params *params, const aclsim_kernel *kernel, uint32_t blocks,
                         bool strict);
const sim_observer *sim_watch_observer(const sim_watch *watch);

/* Once, after sim_launch_finish; `fault` is NULL if there was none. It lasts as long as the watch.
 */
const kernel_audit *sim_watch_finish(sim_watch *watch, const sim_fault *fault);
void sim_watch_free(sim_watch *watch);

#ifdef __cplusplus
}
#endif

#endif

/* What each call site has made and not released. The caller holds the checker's lock. */
#ifndef DRIVER_CHECK_LEAKS_H
#define DRIVER_CHECK_LEAKS_H

#include "driver/check/site.h"

/* `noun` must outlive the process. The count is 1 or -1, and a handle has no bytes. */
void leaks_count(const check_site *site, const char *noun, int count, uint64_t bytes);

#endif

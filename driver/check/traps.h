/* Catches the host's own loads, stores, reads and writes of memory that it must leave alone. */
#ifndef DRIVER_CHECK_TRAPS_H
#define DRIVER_CHECK_TRAPS_H

/* Does nothing unless the process has the library of preload.h. */
void traps_start(void);

#endif

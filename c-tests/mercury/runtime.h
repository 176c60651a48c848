/* The part of a Mercury runtime that term sizing relies on. */
#ifndef RUNTIME_H
#define RUNTIME_H

#include <dropstat/mercury.h>

extern MR_ComplexityProc *MR_complexity_procs;
extern int MR_num_complexity_procs;
extern const char *MR_progname;

/* The type constructor version of the release to imitate in a fatal error. */
extern int runtime_version;

/* The runtime's own calls, which a preloaded library has to capture too. */
void runtime_start(void);
void runtime_terminate(void);

#endif

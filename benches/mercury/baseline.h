/* The peer: the same jobs in plain C, for one version of Mercury, in a file of their own so that
 * the benchmark's calls to them stay calls. */
#ifndef BASELINE_H
#define BASELINE_H

#include <dropstat/mercury.h>

extern MR_ComplexityProc *plain_procs;
extern int plain_proc_count, plain_words, plain_cells, plain_ticks;

MR_Word plain_term_size(MR_TypeInfo type, MR_Word term);
void plain_init(int number, int size_count);
int plain_is_active(int count, int number, const char *name, int size_count);
int plain_call(int number);
void plain_fill(MR_ComplexityProc *proc, int slot, int size_count, int argument, int size);
void plain_leave(int number, int slot);
void plain_write(int number, const char *path);

#endif

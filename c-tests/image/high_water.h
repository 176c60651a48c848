// Measures the stack that one call really uses, by painting the stack before it.

#include <stdio.h>

enum { PAINTED = 48 << 10, PAINT = 0xa5, MARGIN = 256 };

// The measured function sets it first: where the stack pointer was before the call.
static volatile unsigned char *top;
#define NOTE_TOP() (top = __builtin_dwarf_cfa())

#define MEASURE(call)                                                        \
  do {                                                                       \
    volatile unsigned char *here = __builtin_frame_address(0);               \
    __asm__("" : "+r"(here));                                                \
    for (long at = MARGIN; at < PAINTED; at++) here[-at] = PAINT;            \
    call;                                                                    \
    volatile unsigned char *lowest = here - (PAINTED - 1);                   \
    while (*lowest == PAINT) lowest++;                                       \
    printf("used %d\n", (int)(top - lowest));                                \
  } while (0)

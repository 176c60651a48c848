// With c-tests/link/relinked_host.cc, a stock compiler in miniature that is built for branch target
// identification. It has its own start-up code, because Debian 12's has no landing pads.
#include <cstdio>
#include <cstdlib>

#include "../link/relinked_host.h"

extern unsigned dump_flags;
FILE *statistics_file;

__asm__(".text; .globl _start; _start: bti c; mov x5, x0; ldr x1, [sp]; add x2, sp, #8; mov x6, sp;"
        "adrp x0, main; add x0, x0, :lo12:main; mov x3, #0; mov x4, #0; bl __libc_start_main");

// Like GCC, it has no context yet when libraries start.
extern void *g;
static void *context;
static void hide_context() { context = g, g = nullptr; }
__attribute__((used, section(".preinit_array"))) static void (*const first)() = hide_context;
__attribute__((constructor)) static void show_context() { g = context; }

__attribute__((always_inline)) static inline void count(function *fn, const char *id, int value) {
    if (!(dump_flags & 0x10) && !statistics_file) return;
    __asm__ volatile(".fill 24, 4, 0xd503201f");  // As long as the real functions.
    printf("stock %p %s %d\n", (void *)fn, id, value);
}

void statistics_early_init() { puts("stock"), fflush(stdout); }
void statistics_init() { puts("stock"), fflush(stdout); }
void statistics_fini() { puts("stock"), fflush(stdout); }
void statistics_fini_pass() { puts("stock"), fflush(stdout); }
void statistics_counter_event(function *fn, const char *id, int value) { count(fn, id, value); }
void statistics_histogram_event(function *fn, const char *id, int value) { count(fn, id, value); }

// Calls a patched function through a pointer. With STRAY, the call misses the landing pad.
__attribute__((destructor)) static void call_through_pointer() {
    char *entry = (char *)statistics_fini_pass + (getenv("STRAY") ? 4 : 0);
    void (*volatile call)() = (void (*)())entry;
    call();
}

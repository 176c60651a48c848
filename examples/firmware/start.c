// Starts the board, runs a few commands, and prints how much of the stack they used.

#include <stdint.h>
#include <stdio.h>

#include "board.h"

enum { PAINT = 0x5aa5c33c, WRITE = 0x04, EXIT = 0x18, FINISHED = 0x20026 };

extern uint32_t stack_start[], stack_end[], data_start[], data_end[], data_image[], bss_start[], bss_end[];
volatile unsigned ticks;

static void ask_debugger(int request, const void *argument) {
  register int r0 __asm__("r0") = request;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *text) { ask_debugger(WRITE, text); }

static __attribute__((noinline)) void print_stack(void) {
  char line[24];
  const uint32_t *lowest = stack_start;
  while (*lowest == PAINT) lowest++;
  snprintf(line, sizeof line, "used %d\n", (int)(stack_end - lowest) * 4);
  print(line);
}

void reset(void) {
  volatile uint32_t *const timer = (uint32_t *)0xe000e010;
  for (uint32_t *to = data_start, *from = data_image; to < data_end;) *to++ = *from++;
  for (uint32_t *to = bss_start; to < bss_end;) *to++ = 0;
  for (volatile uint32_t *to = stack_start; to + 32 < stack_end;) *to++ = PAINT;
  timer[1] = 2000;
  timer[0] = 7;
  shell("sum (1+(2+(3+4)))");
  shell("uptime");
  print_stack();
  ask_debugger(EXIT, (void *)FINISHED);
}

static void tick(void) { ticks++; }

static void halt(void) {
  for (;;) {}
}

__attribute__((section(".vectors"), used)) static void (*const vectors[16])(void) = {
    (void (*)(void))stack_end, reset, halt, halt, [15] = tick};

// A table of commands, a call through a pointer, and recursion: the three things that hide a stack's depth.

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "board.h"

enum { MOST_BRACKETS = 4 };

void (*output)(const char *) = print;

static __attribute__((noinline)) void reply(const char *format, ...) {
  char line[64];
  va_list values;
  va_start(values, format);
  vsnprintf(line, sizeof line, format, values);
  va_end(values);
  output(line);
}

static __attribute__((noinline)) int sum(const char **text, int brackets) {
  int total = 0;
  for (char next; (next = **text) && (++*text, next != ')');) {
    if (next == '(' && brackets < MOST_BRACKETS) total += sum(text, brackets + 1);
    if (next >= '0' && next <= '9') total += next - '0';
  }
  return total;
}

static void on_sum(const char *text) { reply("%d\n", sum(&text, 0)); }

static void on_uptime(const char *text) {
#ifdef HISTORY
  char history[600];
  text = strncpy(history, text, sizeof history - 1);
#endif
  reply("%s%s\n", ticks ? "running" : "just started", text);
}

static const struct {
  const char *name;
  void (*run)(const char *);
} commands[] = {{"sum", on_sum}, {"uptime", on_uptime}};

void shell(const char *line) {
  for (size_t at = 0; at < sizeof commands / sizeof *commands; at++) {
    size_t length = strlen(commands[at].name);
    if (!strncmp(line, commands[at].name, length)) commands[at].run(line + length);
  }
}

/* A GCC plugin that crashes the compiler. */
#include <signal.h>

int plugin_is_GPL_compatible;

int plugin_init(void) { return raise(SIGSEGV); }

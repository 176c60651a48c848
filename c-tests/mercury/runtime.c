#include "runtime.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

MR_ComplexityProc *MR_complexity_procs;
int MR_num_complexity_procs;
const char *MR_progname = "prog";
int runtime_version = 18;

void runtime_start(void) { MR_check_complexity_init(); }

void runtime_terminate(void) { MR_write_complexity_procs(); }

void MR_fatal_error(const char *format, ...) {
    if (errno != 0 && runtime_version < 17)
        fprintf(stderr, "Errno = %d: %s%s\n", errno, strerror(errno), runtime_version == 14 ? " " : "");
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "Mercury runtime: %s\n", message);
    exit(1);
}

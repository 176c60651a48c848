/* Preloaded, this plays a system that forbids writable code. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int mprotect(void *start, size_t length, int protection) {
    if ((protection & PROT_WRITE) && (protection & PROT_EXEC)) {
        errno = EACCES;
        return -1;
    }
    return syscall(SYS_mprotect, start, length, protection);
}

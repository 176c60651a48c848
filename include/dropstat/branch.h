/* Truffle's counting condition profile, for interpreters and JIT compilers.
 *
 * NULL: it stands for the uncached profile, except in the inline dropstat_branch_profile.
 * Threads: any call may race with any other, save that dropstat_branch_init needs its profile to
 * itself. Racing threads can lose counts, but never pass the limit. */
#ifndef DROPSTAT_BRANCH_H
#define DROPSTAT_BRANCH_H

/* Generated from src/branch by cbindgen. Do not edit. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * Where each counter stops, so that their sum fits a signed 32-bit integer.
 */
#define DROPSTAT_BRANCH_MAX_COUNT 1073741823

/**
 * What both counters of an uncached profile hold.
 */
#define DROPSTAT_BRANCH_UNCACHED_COUNT 2147483647

/**
 * What the host should do after `dropstat_branch_observe`.
 */
typedef enum dropstat_branch_advice {
    /**
     * Carry on.
     */
    DROPSTAT_BRANCH_CONTINUE = 0,
    /**
     * Carry on. The probability is a hint for the compiler.
     */
    DROPSTAT_BRANCH_HINT = 1,
    /**
     * This outcome is new, and has been counted. Leave and invalidate the node's compiled code.
     */
    DROPSTAT_BRANCH_DEOPTIMIZE = 2,
} dropstat_branch_advice;

/**
 * How often a condition was false and true. It lives in the host's node and starts as zero bytes.
 *
 * Threads may share one. As in Truffle they can lose counts, but never pass the limit.
 */
typedef struct dropstat_branch {
    /**
     * Indexed by the condition: false first. Shared ones need relaxed atomic accesses.
     */
    uint32_t counts[2];
} dropstat_branch;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Starts a profile as zero bytes or, if `profiling` is switched off, as the uncached form.
 */
void dropstat_branch_init(struct dropstat_branch *profile, bool profiling);

/**
 * The shared uncached profile. It never counts or deoptimises, and has seen both outcomes.
 */
struct dropstat_branch *dropstat_branch_uncached(void);

/**
 * All that Truffle does with one outcome. An outcome that is new is counted and gives
 * `DROPSTAT_BRANCH_DEOPTIMIZE`, in either mode. Any other is counted by interpreted code, while
 * `compiled` code gets `DROPSTAT_BRANCH_HINT` and the `probability`, which may be NULL.
 */
enum dropstat_branch_advice dropstat_branch_observe(struct dropstat_branch *profile,
                                                    bool value,
                                                    bool compiled,
                                                    double *probability);

/**
 * How often the condition was true.
 */
uint32_t dropstat_branch_true_count(const struct dropstat_branch *profile);

/**
 * How often the condition was false.
 */
uint32_t dropstat_branch_false_count(const struct dropstat_branch *profile);

/**
 * The share of true outcomes; NaN if uninitialised or uncached.
 */
double dropstat_branch_probability(const struct dropstat_branch *profile);

/**
 * Whether the condition was ever true.
 */
bool dropstat_branch_was_true(const struct dropstat_branch *profile);

/**
 * Whether the condition was ever false.
 */
bool dropstat_branch_was_false(const struct dropstat_branch *profile);

/**
 * Whether both outcomes were seen.
 */
bool dropstat_branch_is_generic(const struct dropstat_branch *profile);

/**
 * Whether neither outcome was seen.
 */
bool dropstat_branch_is_uninitialized(const struct dropstat_branch *profile);

/**
 * Whether this is the uncached form.
 */
bool dropstat_branch_is_uncached(const struct dropstat_branch *profile);

/**
 * Raises each zero counter to 1, so that the profile never deoptimises again. It still counts.
 */
void dropstat_branch_disable(struct dropstat_branch *profile);

/**
 * Forgets every outcome, and undoes `dropstat_branch_disable`. An uncached profile stays so.
 */
void dropstat_branch_reset(struct dropstat_branch *profile);

/**
 * Writes Truffle's text as `snprintf` would, and returns its full length, which is under 128.
 * `buffer` may be NULL. A NULL profile gives the text of one that is asked without its node.
 */
size_t dropstat_branch_format(const struct dropstat_branch *profile, char *buffer, size_t size);

/**
 * Names a profile, so that its counts go into the recording when `DROPSTAT_DIR` is set. Copies the
 * names; NULL is an empty one. What the profile has counted so far is included. Profiles with
 * equal names add up.
 *
 * The library reads the profile at exit and at each fork. Before it is freed, moved or goes out of
 * scope, you must call `dropstat_branch_release`.
 */
void dropstat_branch_name(const struct dropstat_branch *profile,
                          const char *unit,
                          const char *function,
                          const char *name);

/**
 * As `dropstat_branch_name`, but leaves out what the profile has counted so far. It is for one that
 * was released and then moved, and for a copy of a named one.
 */
void dropstat_branch_name_again(const struct dropstat_branch *profile,
                                const char *unit,
                                const char *function,
                                const char *name);

/**
 * Keeps a named profile's counts for the recording, and never reads it again. Does nothing to a
 * profile that has no name.
 */
void dropstat_branch_release(const struct dropstat_branch *profile);

/**
 * Writes what named profiles have counted since the last flush. A normal exit does this by
 * itself: call it before `_exit` or `exec`. A failure is one line on standard error.
 */
void dropstat_branch_flush(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

/**
 * The interpreter's fast path: counts `value` and returns it. It leaves the same counts as
 * `dropstat_branch_observe` in interpreted mode. `profile` must not be NULL.
 */
static inline bool dropstat_branch_profile(dropstat_branch *profile, bool value) {
    uint32_t count;
#if !defined(__GNUC__) || defined(__TINYC__)
    /* Plain C99 has no relaxed atomics. An aligned word is read and written whole. */
    volatile uint32_t *place = &profile->counts[value];
    count = *place;
    if (count < DROPSTAT_BRANCH_MAX_COUNT)
        *place = count + 1;
#elif defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
    /* The same relaxed load and store. For the builtins, GCC works out the address separately. */
    __asm__ __volatile__("{movl %1, %0|mov %0, %1}" : "=r"(count) : "m"(profile->counts[value]));
    if (__builtin_expect(count < DROPSTAT_BRANCH_MAX_COUNT, 1))
        __asm__ __volatile__("{movl %1, %0|mov %0, %1}"
                             : "=m"(profile->counts[value])
                             : "r"(count + 1));
#else
    count = __atomic_load_n(&profile->counts[value], __ATOMIC_RELAXED);
    if (__builtin_expect(count < DROPSTAT_BRANCH_MAX_COUNT, 1))
        __atomic_store_n(&profile->counts[value], count + 1, __ATOMIC_RELAXED);
#endif
    return value;
}

#endif /* DROPSTAT_BRANCH_H */

/* Compiles one function with libgccjit: twice in memory, once with an error, and last into sum.o.
 * Usage: jit [FILE_FOR_ITS_OWN_STATISTICS]. With OPENED it finds the library by dlopen. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <libgccjit.h>
#include <pthread.h>
#include <stdio.h>

#ifdef OPENED
#define JIT(name) ((__typeof__(&gcc_jit_##name))dlsym(dlopen("libgccjit.so.0", RTLD_NOW), "gcc_jit_" #name))
#else
#define JIT(name) gcc_jit_##name
#endif

/* int sum(int n) { int total = 0; while (n > 0) total += n * n, n--; return total; } */
static gcc_jit_context *build(int is_whole) {
    gcc_jit_context *c = JIT(context_acquire)();
    JIT(context_set_int_option)(c, GCC_JIT_INT_OPTION_OPTIMIZATION_LEVEL, 2);
    gcc_jit_type *type = JIT(context_get_type)(c, GCC_JIT_TYPE_INT);
    gcc_jit_param *parameter = JIT(context_new_param)(c, 0, type, "n");
    gcc_jit_function *f = JIT(context_new_function)(c, 0, GCC_JIT_FUNCTION_EXPORTED, type, "sum", 1, &parameter, 0);
    gcc_jit_lvalue *total = JIT(function_new_local)(f, 0, type, "total");
    gcc_jit_rvalue *n = JIT(param_as_rvalue)(parameter), *zero = JIT(context_zero)(c, type);
    gcc_jit_block *start = JIT(function_new_block)(f, 0), *test = JIT(function_new_block)(f, 0);
    gcc_jit_block *body = JIT(function_new_block)(f, 0), *end = JIT(function_new_block)(f, 0);
    JIT(block_add_assignment)(start, 0, total, zero);
    JIT(block_end_with_jump)(start, 0, test);
    JIT(block_end_with_conditional)(test, 0, JIT(context_new_comparison)(c, 0, GCC_JIT_COMPARISON_GT, n, zero), body, end);
    gcc_jit_rvalue *square = JIT(context_new_binary_op)(c, 0, GCC_JIT_BINARY_OP_MULT, type, n, n);
    JIT(block_add_assignment_op)(body, 0, total, GCC_JIT_BINARY_OP_PLUS, square);
    JIT(block_add_assignment_op)(body, 0, JIT(param_as_lvalue)(parameter), GCC_JIT_BINARY_OP_MINUS, JIT(context_one)(c, type));
    JIT(block_end_with_jump)(body, 0, test);
    if (is_whole) JIT(block_end_with_return)(end, 0, JIT(lvalue_as_rvalue)(total));
    return c;
}

static void *run(void *context) {
    gcc_jit_result *result = JIT(context_compile)(context);
    printf("%d ", result ? ((int (*)(int))JIT(result_get_code)(result, "sum"))(10) : -1);
    return NULL;
}

int main(int count, char **arguments) {
    pthread_t thread;
    char option[200];
    gcc_jit_context *context = build(1);
    run(context);
    pthread_create(&thread, NULL, run, context);
    pthread_join(thread, NULL);
    run(build(0));

    context = build(1);
    if (count > 1) {
        snprintf(option, sizeof option, "-fdump-statistics-details=%s", arguments[1]);
        JIT(context_add_command_line_option)(context, option);
    }
    JIT(context_compile_to_file)(context, GCC_JIT_OUTPUT_KIND_OBJECT_FILE, "sum.o");
    return 0;
}

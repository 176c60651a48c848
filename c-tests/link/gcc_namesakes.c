/* A reference to GCC's variables would fail to link against these, or to load. */
__thread int cfun, current_function_decl, current_pass, dconstinf, dump_file, dump_flags;

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
int g(int number) { return number + current_pass; }

void statistics_counter_event(void *, const char *, int);

int main(void) {
    statistics_counter_event(0, "ran", 1);
    return g(0);
}

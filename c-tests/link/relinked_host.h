// GCC's six functions, with C++ linkage.
struct function;
void statistics_early_init();
void statistics_init();
void statistics_fini();
void statistics_fini_pass();
void statistics_counter_event(function *, const char *, int);
void statistics_histogram_event(function *, const char *, int);

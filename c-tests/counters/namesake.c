/* A library that happens to have functions with our names, and other signatures. */
double statistics_init(int samples, double weight) { return samples * weight; }
int statistics_early_init(void) { return 1; }
int statistics_fini(void) { return 2; }
int statistics_fini_pass(void) { return 3; }
int statistics_counter_event(void) { return 4; }
int statistics_histogram_event(void) { return 5; }

int use_statistics(void) {
    return (int)statistics_init(200, 0.5) + statistics_early_init() + statistics_fini() +
           statistics_fini_pass() + statistics_counter_event() + statistics_histogram_event();
}

// A plugin that reports a decision of its own, with more arguments than fit in registers.
struct dump_metadata_t {
    unsigned flags;
    const char *file;
    int line;
    const char *function;
};

void dump_printf(const dump_metadata_t &, const char *, ...);
extern bool dumps_are_enabled;

extern "C" {
int plugin_is_GPL_compatible;
int get_named_event_id(const char *, int);
void register_callback(const char *, int, void (*)(void *, void *), void *);

int plugin_init(void *, void *) {
    auto speak = [](void *, void *) {
        const dump_metadata_t optimized = {1 << 22, __FILE__, __LINE__, __func__};
        if (dumps_are_enabled) {
            dump_printf(optimized, "%s %d %u %wd %i %f %c", "polished", -1, 2u, 3L << 32, 4, 0.5, 'x');
            dump_printf(optimized, " and %s\n", "more");
        }
    };
    register_callback("chatty", get_named_event_id("PLUGIN_ALL_IPA_PASSES_END", 0), speak, nullptr);
    return 0;
}
}

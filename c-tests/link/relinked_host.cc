// A compiler in miniature, with the symbols and layout of GCC 12. Like cc1 it keeps its own
// statistics in an archive member (stock_statistics.cc), which the link recipe leaves out.
// Usage: PROGRAM UNIT DUMP
#include <cstdio>
#include <cstring>

#include "relinked_host.h"

enum dump_flag : unsigned {};
enum dump_kind {};
enum optgroup_flag {};

struct opt_pass {
    void *vtable_and_type[2];
    const char *name;
    void *properties_and_links[6];
    int static_pass_number;
};

struct dump_file_info {
    const char *suffix, *swtch;
};

struct function {
    void *fields[16];
    const char *name;
};

namespace gcc {
struct pass_manager {
    opt_pass *get_pass_for_id(int) const;
};
struct dump_manager {
    unsigned dump_register(const char *, const char *, const char *, dump_kind, optgroup_flag, bool);
    dump_file_info *get_dump_file_info(int) const;
};
struct context {
    bool have_offload;
    pass_manager *passes;
    dump_manager *dumps;
};
}  // namespace gcc

enum { FRE = 1, STATISTICS };
static opt_pass fre = {{}, "fre", {}, FRE};
static dump_file_info dump_infos[] = {{}, {".fre1", "tree-fre1"}, {}};
static gcc::pass_manager passes;
static gcc::dump_manager dumps;
static gcc::context context = {false, &passes, &dumps};
static const char *dump_path;

gcc::context *g = &context;
opt_pass *current_pass;
function *cfun;
FILE *dump_file;
dump_flag dump_flags;

opt_pass *gcc::pass_manager::get_pass_for_id(int id) const { return id == FRE ? &fre : nullptr; }

unsigned gcc::dump_manager::dump_register(const char *suffix, const char *swtch, const char *,
                                          dump_kind, optgroup_flag, bool) {
    dump_infos[STATISTICS] = {suffix, swtch};
    return STATISTICS;
}

dump_file_info *gcc::dump_manager::get_dump_file_info(int id) const {
    return id > 0 && id <= STATISTICS ? &dump_infos[id] : nullptr;
}

FILE *dump_begin(int, dump_flag *flags, int) {
    if (flags) *flags = dump_flag();
    return fopen(dump_path, "w");
}

void dump_end(int, FILE *file) { fclose(file); }

const char *function_name(function *fn) { return fn ? fn->name : "(nofn)"; }

int main(int argc, char **argv) {
    static function functions[] = {{{}, "first"}, {{}, "second"}};
    if (argc != 3) return 2;
    dump_path = argv[2];
    statistics_early_init();
    statistics_init();
    current_pass = &fre;
    for (function &fn : functions) {
        cfun = &fn;
        statistics_fini_pass();
        statistics_counter_event(cfun, "Eliminated", 1);
        statistics_counter_event(cfun, "Eliminated", strlen(fn.name));
        statistics_fini_pass();
    }
    cfun = nullptr;
    statistics_histogram_event(cfun, "RPO num BBs", 3);
    statistics_fini_pass();
    current_pass = nullptr;
    statistics_fini();
}

// The C++ guards end their spans and units when an exception passes.
#include <dropstat.h>
#include <string>

static void compile(const char *source, bool fails) {
    dropstat::Unit unit(source, "out.o");
    try {
        DROPSTAT_SCOPE(DROPSTAT_FUNCTION, std::string("thrower"));
        DROPSTAT_COUNT("Visits", 1);
        throw 1;
    } catch (int) {
        dropstat::Span pass(DROPSTAT_PASS, "recovery");
        DROPSTAT_COUNT("Visits", 1);
        if (fails) throw;
    }
    unit.finish();
}

int main() {
    try {
        compile("good.x", false);
        compile("bad.x", true);
    } catch (int) {
        return 0;
    }
    return 1;
}

/* Just enough of a compiler around the manual's own C, which the test saves as shown.c. */
#include <dropstat.h>

typedef struct function {
    const char *symbol;
    struct function *next;
} function;

static int fold(function *f) { return f->next ? 2 : 1; }
static int emit(function *f) { return f->next ? 48 : 16; }

int main(void) {
    function last = {"main", NULL}, area = {"area", &last}, *first = &area;
    int errors = 0;
#include "shown.c"
    return errors;
}

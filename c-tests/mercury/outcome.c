/* Prints the size of the term that one row of term-size.tsv describes.
 * Arguments: version, representation's name, its number, secondary tag location, variant.
 * Every cell has size 41 unless the variant says otherwise. */
#include <errno.h>
#include <stdio.h>

#include "types.h"

int main(int argc, char **argv) {
    if (argc != 6) return 2;
    runtime_version = atoi(argv[1]);
    const char *name = argv[2], *variant = argv[5];
    int representation = atoi(argv[3]), location = atoi(argv[4]);
#define NAMED(prefix) (strncmp(name, prefix, strlen(prefix)) == 0)
#define VARIANT(part) (strstr(variant, part) != NULL)
    MR_Word size = VARIANT("slot=0x") ? strtoull(variant + 5, NULL, 16) : 41, term = cell(size, 1);
    MR_TypeInfo integer = constructor(INT, 0, NULL), integers = TYPE(list(), integer), type;

    if (NAMED("DU") && !NAMED("DUMMY")) {
        /* The other entries give another result, so reading the wrong one shows. */
        int other = location == SECTAG_LOCAL || location == 5 ? SECTAG_NONE : SECTAG_LOCAL;
        MR_TypeCtorInfo_Struct *built;
        if (VARIANT("ptag_listed")) {
            built = union_of(0, 3, (int[]){1, 2, 3}, (int[]){location, other, other});
        } else if (VARIANT("ptag_absent")) {
            built = union_of(0, 2, (int[]){2, 3}, (int[]){other, location});
        } else {
            if (VARIANT("version_byte=17")) runtime_version = 17;
            built = union_of(0, 3, (int[]){0, 1, 2}, (int[]){other, location, other});
        }
        built->MR_type_ctor_rep_CAST_ME = representation;
        type = built;
    } else if (NAMED("NOTAG_GROUND")) {
        type = no_tag(representation, 0, integers);
    } else if (NAMED("NOTAG")) {
        type = TYPE(no_tag(representation, 1, VARIABLE(1)), integers);
    } else if (NAMED("EQUIV_GROUND")) {
        type = constructor(representation, 0, integers);
    } else if (NAMED("EQUIV")) {
        MR_TypeInfo body = VARIANT("variable_513") ? VARIABLE(513) : TYPE(list(), VARIABLE(1));
        type = TYPE(constructor(representation, 1, body), VARIANT("is_variable") ? VARIABLE(1) : integer);
    } else if (NAMED("TUPLE")) {
        MR_TypeCtorInfo_Struct *built = tuple();
        built->MR_type_ctor_rep_CAST_ME = representation;
        type = VARIANT("arity=0") ? TYPE(built, NULL) : TYPE(built, (void *)1, integer);
        term = VARIANT("term=0") ? 0 : cell(size, 0);
    } else {
        type = constructor(representation, 0, NULL);
    }
    errno = VARIANT("errno=") ? atoi(variant + 6) : 0;
    printf("%ju\n", (uintmax_t)MR_term_size(type, term));
    return 0;
}

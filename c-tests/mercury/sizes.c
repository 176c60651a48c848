/* Sizes that take more than one row of term-size.tsv to describe. Prints each one that is wrong. */
#include <malloc.h>
#include <stdio.h>

#include "types.h"

static int failures;

static void expect(int line, MR_TypeInfo type, MR_Word term, MR_Word expected) {
    size_t heap = mallinfo2().uordblks;
    MR_Word size = MR_term_size(type, term);
    int allocated = mallinfo2().uordblks != heap || MR_complexity_word_counter || MR_complexity_cell_counter;
    if (size == expected && !allocated) return;
    printf("line %d, version %d: size %ju, expected %ju%s\n", line, runtime_version, (uintmax_t)size,
           (uintmax_t)expected, allocated ? ", and it allocated" : "");
    failures++;
}

#define EXPECT(...) expect(__LINE__, __VA_ARGS__)

static void tags(void) {
    /* Under two tag bits, the constant with secondary tag 1 is the word 4. */
    MR_TypeInfo narrow = union_of(0, 4, (int[]){0, 1, 2, 3}, (int[]){SECTAG_LOCAL, 0, 0, SECTAG_REMOTE});
    EXPECT(narrow, 4, 0);
    EXPECT(narrow, cell(9, 3), 9);
    MR_TypeInfo wide = union_of(0, 8, (int[]){0, 1, 2, 3, 4, 5, 6, 7}, (int[]){SECTAG_LOCAL, 0, 0, 0, 0, 0, 0, 3});
    EXPECT(wide, 8, 0);
    for (int tag = 1; tag < 8; tag++) EXPECT(wide, cell(tag * 10, tag), tag * 10);
    if (runtime_version < 18) return;
    MR_TypeInfo subtype = union_of(0, 3, (int[]){0, 2, 6}, (int[]){SECTAG_LOCAL, SECTAG_NONE, SECTAG_NONE});
    EXPECT(subtype, 16, 0);
    EXPECT(subtype, cell(5, 2), 5);
    EXPECT(subtype, cell(7, 6), 7);
}

static void chains(void) {
    MR_TypeInfo integer = constructor(INT, 0, NULL), integers = TYPE(list(), integer);
    MR_Word term = cell(12, 1);
    /* second(A, B) == B.  swapped(A, B) ---> wrap(second(B, A)). */
    MR_TypeInfo second = constructor(EQUIV, 2, VARIABLE(2));
    MR_TypeInfo swapped = no_tag(NOTAG, 2, TYPE(second, VARIABLE(2), VARIABLE(1)));
    EXPECT(TYPE(second, integers, integer), term, 0);
    EXPECT(TYPE(swapped, integers, integer), term, 12);
    EXPECT(TYPE(swapped, TYPE(swapped, integer, integers), integers), term, 0);
    /* An argument's variables belong to the type that mentions it, not the one that receives it. */
    MR_TypeInfo nested = constructor(EQUIV, 2, TYPE(second, integer, TYPE(swapped, VARIABLE(2), VARIABLE(1))));
    EXPECT(TYPE(nested, integer, integers), term, 12);
    EXPECT(TYPE(nested, integers, integer), term, 0);
    MR_TypeInfo pair = constructor(EQUIV, 1, TYPE(tuple(), (void *)2, VARIABLE(1), TYPE(list(), VARIABLE(1))));
    EXPECT(TYPE(pair, integer), cell(6, 0), 6);
    MR_TypeInfo ground = constructor(renumbered(30), 0, TYPE(swapped, integers, integer));
    EXPECT(TYPE(constructor(EQUIV, 1, TYPE(second, VARIABLE(1), ground)), integer), term, 12);
    /* An unbound argument matters only if the body mentions it. */
    EXPECT(TYPE(second, VARIABLE(1), integers), term, 12);

    MR_TypeInfo deep = constructor(EQUIV, 1, VARIABLE(1));
    for (int level = 0; level < 5000; level++) deep = no_tag(NOTAG, 1, TYPE(deep, VARIABLE(1)));
    EXPECT(TYPE(deep, integers), term, 12);
}

static MR_TypeCtorInfo_Struct *builtin(const char *module, const char *name, MR_TypeCtorInfo_Struct *built) {
    built->MR_type_ctor_version = 15;
    built->MR_type_ctor_module_name = module;
    built->MR_type_ctor_name = name;
    return built;
}

/* From 20.01 on, the runtime's own types say version 15 and use the numbers of version 17. */
static void builtins(void) {
    MR_TypeInfo integer = constructor(INT, 0, NULL);
    EXPECT(TYPE(builtin("builtin", "tuple", tuple()), (void *)1, integer), cell(3, 0), 3);
    EXPECT(TYPE(builtin("private_builtin", "ref", constructor(renumbered(39), 1, NULL)), integer), 0, 1);
    EXPECT(builtin("builtin", "ticket", constructor(renumbered(27), 0, NULL)), 0, 0);
    EXPECT(builtin("builtin", "c_pointer", constructor(renumbered(16), 0, NULL)), 0, 0);
    if (runtime_version < 17) return;
    const char *sized[] = {"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"};
    for (int i = 0; i < 8; i++) EXPECT(builtin("builtin", sized[i], constructor(47 + i, 0, NULL)), 5, 0);
}

int main(void) {
    for (runtime_version = 14; runtime_version <= 18; runtime_version++) {
        tags();
        chains();
        if (runtime_version >= 15) builtins();
    }
    return failures != 0;
}

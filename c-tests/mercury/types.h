/* Builds types and terms as a given version of Mercury lays them out. */
#ifndef TYPES_H
#define TYPES_H

#include <stdlib.h>
#include <string.h>

#include "runtime.h"

/* The representations that have one number in every version. */
enum { DU = 2, NOTAG = 4, EQUIV = 6, INT = 8 };
enum { SECTAG_NONE = 0, SECTAG_LOCAL = 2, SECTAG_REMOTE = 3 };

#define VARIABLE(number) ((MR_TypeInfo)(uintptr_t)(number))
/* A type: its constructor, then its arguments. */
#define TYPE(...) keep((const void *[]){__VA_ARGS__}, sizeof((const void *[]){__VA_ARGS__}))

/* Exactly as large as asked, so that a sanitizer sees any read past the end. */
static inline void *keep(const void *bytes, size_t size) { return memcpy(malloc(size), bytes, size); }

static inline int renumbered(int number_in_17) { return number_in_17 - (runtime_version < 17); }

static inline MR_TypeCtorInfo_Struct *constructor(int representation, int arity, const void *layout) {
    MR_TypeCtorInfo_Struct built = {
        .MR_type_ctor_arity = arity,
        .MR_type_ctor_version = runtime_version,
        .MR_type_ctor_num_ptags = -1,
        .MR_type_ctor_rep_CAST_ME = representation,
        .MR_type_ctor_module_name = "test",
        .MR_type_ctor_name = "t",
        .MR_type_ctor_layout = layout,
    };
    return keep(&built, sizeof built);
}

static inline MR_TypeCtorInfo_Struct *no_tag(int representation, int arity, MR_TypeInfo body) {
    return constructor(representation, arity, keep(&(MR_NotagFunctorDesc){"wrap", body, NULL}, 24));
}

/* A union with one entry for each of the given primary tags, which ascend. */
static inline MR_TypeCtorInfo_Struct *union_of(int arity, int count, const int *tags, const int *locations) {
    size_t stride = runtime_version < 17 ? 16 : 24;
    char *table = calloc(count, stride);
    for (int i = 0; i < count; i++) {
        MR_DuPtagLayout entry = {1, locations[i], NULL, 0, runtime_version < 18 ? 0 : tags[i], 0};
        memcpy(table + i * stride, &entry, stride);
    }
    MR_TypeCtorInfo_Struct *built = constructor(DU, arity, table);
    built->MR_type_ctor_num_ptags = tags[count - 1] + 1;
    if (runtime_version >= 18 && tags[count - 1] + 1 == count)
        built->MR_type_ctor_flags = MR_TYPE_CTOR_FLAG_LAYOUT_INDEXABLE;
    return built;
}

/* Its empty value has tag 0, and its cells tag 1. */
static inline MR_TypeCtorInfo_Struct *list(void) {
    return union_of(1, 2, (int[]){0, 1}, (int[]){SECTAG_LOCAL, SECTAG_NONE});
}

static inline MR_TypeCtorInfo_Struct *tuple(void) {
    MR_TypeCtorInfo_Struct *built = constructor(renumbered(31), 0, NULL);
    built->MR_type_ctor_flags = MR_TYPE_CTOR_FLAG_VARIABLE_ARITY;
    return built;
}

static inline MR_Word cell(MR_Word size, int tag) {
    MR_Word *words = keep((MR_Word[]){size, 0}, 2 * sizeof size);
    return (MR_Word)(words + 1) + tag;
}

#endif

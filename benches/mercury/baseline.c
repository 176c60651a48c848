#include "baseline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = MR_COMPLEXITY_SLOTS_PER_CHUNK };

MR_ComplexityProc *plain_procs;
int plain_proc_count, plain_words, plain_cells, plain_ticks;

static const MR_TypeCtorInfo_Struct *constructor_of(const MR_Word *type) {
    return (const MR_TypeCtorInfo_Struct *)(type[0] ? type[0] : (MR_Word)type);
}

/* Mercury leaves built types to its collector. The cheapest stand-in for that is to free each one
 * a little later, which keeps malloc on its fastest path. */
static MR_Word *allocate(size_t words) {
    static MR_Word *recent[16];
    static unsigned next;
    plain_words += (int)words;
    plain_cells++;
    MR_Word **oldest = &recent[next++ % 16];
    free(*oldest);
    return *oldest = malloc(words * sizeof(MR_Word));
}

static const MR_Word *substitute(const MR_Word *body, const MR_Word *alias) {
    if ((MR_Word)body <= MR_PSEUDOTYPEINFO_MAX_VAR) return (const MR_Word *)alias[(MR_Word)body];
    if (body[0] == 0) return body;
    const MR_TypeCtorInfo_Struct *constructor = constructor_of(body);
    size_t first = constructor->MR_type_ctor_flags & MR_TYPE_CTOR_FLAG_VARIABLE_ARITY ? 2 : 1;
    size_t words = first + (first == 2 ? body[1] : (size_t)constructor->MR_type_ctor_arity);
    MR_Word *built = allocate(words);
    for (size_t i = 0; i < words; i++)
        built[i] = i < first ? body[i] : (MR_Word)substitute((const MR_Word *)body[i], alias);
    return built;
}

static int location_of(const MR_TypeCtorInfo_Struct *constructor, MR_Word tag) {
    const MR_DuPtagLayout *entry = constructor->MR_type_ctor_layout;
    if (constructor->MR_type_ctor_version < 18 ||
        constructor->MR_type_ctor_flags & MR_TYPE_CTOR_FLAG_LAYOUT_INDEXABLE)
        return entry[tag].MR_sectag_locn;
    while (entry->MR_du_ptag != tag) entry++;
    return entry->MR_sectag_locn;
}

MR_Word plain_term_size(MR_TypeInfo type_info, MR_Word term) {
    for (const MR_Word *type = type_info;;) {
        const MR_TypeCtorInfo_Struct *constructor = constructor_of(type);
        const MR_NotagFunctorDesc *functor = constructor->MR_type_ctor_layout;
        switch (constructor->MR_type_ctor_rep_CAST_ME) {
        case 2: case 3:
            switch (location_of(constructor, term & 7)) {
            case 0: case 3: case 6: return ((const MR_Word *)(term & ~(MR_Word)7))[-1];
            case 2: case 5: return 0;
            default: abort();
            }
        case 4: case 5: type = substitute(functor->MR_notag_functor_arg_type, type); break;
        case 6: type = substitute(constructor->MR_type_ctor_layout, type); break;
        case 28: case 29: type = functor->MR_notag_functor_arg_type; break;
        case 30: type = constructor->MR_type_ctor_layout; break;
        case 31: return type[1] ? (MR_Word)(int)((const MR_Word *)term)[-1] : 0;
        case 39: return 1;
        case 0: case 1: case 7 ... 14: case 16 ... 27: case 34 ... 38: case 40 ... 54: return 0;
        default: abort();
        }
    }
}

static void add_chunk(MR_ComplexityProc *proc) {
    proc->MR_clp_metrics = malloc(SLOTS * sizeof(MR_ComplexityMetrics));
    proc->MR_clp_sizes = malloc(SLOTS * sizeof(int) * proc->MR_clp_num_profiled_args);
    proc->MR_clp_next_slot_num = 0;
}

void plain_init(int number, int size_count) {
    plain_procs[number].MR_clp_num_profiled_args = size_count;
    add_chunk(&plain_procs[number]);
}

int plain_is_active(int count, int number, const char *name, int size_count) {
    if (count != plain_proc_count || !plain_procs || number >= count) abort();
    const MR_ComplexityProc *proc = &plain_procs[number];
    if (strcmp(name, proc->MR_clp_full_proc_name) || size_count != proc->MR_clp_num_profiled_args) abort();
    return proc->MR_clp_is_active;
}

int plain_call(int number) {
    MR_ComplexityProc *proc = &plain_procs[number];
    if (proc->MR_clp_next_slot_num == SLOTS) {
        MR_ComplexityPastSlots *full = malloc(sizeof *full);
        *full = (MR_ComplexityPastSlots){proc->MR_clp_metrics, proc->MR_clp_sizes, proc->MR_clp_past_slots};
        proc->MR_clp_past_slots = full;
        add_chunk(proc);
    }
    int slot = proc->MR_clp_next_slot_num++;
    proc->MR_clp_metrics[slot] = (MR_ComplexityMetrics){-plain_words, -plain_cells, -plain_ticks};
    proc->MR_clp_is_active = MR_COMPLEXITY_IS_ACTIVE;
    return slot;
}

void plain_fill(MR_ComplexityProc *proc, int slot, int size_count, int argument, int size) {
    proc->MR_clp_sizes[slot * size_count + argument] = size;
}

void plain_leave(int number, int slot) {
    MR_ComplexityMetrics *cost = &plain_procs[number].MR_clp_metrics[slot];
    cost->MR_clpm_num_words += plain_words;
    cost->MR_clpm_num_cells += plain_cells;
    cost->MR_clpm_num_ticks += plain_ticks;
    plain_procs[number].MR_clp_is_active = MR_COMPLEXITY_IS_INACTIVE;
}

static void write_chunk(FILE *file, const MR_ComplexityPastSlots *chunk, int slots, int width) {
    while (slots-- > 0) {
        MR_ComplexityMetrics cost = chunk->MR_clpps_metrics[slots];
        fprintf(file, "%d %d %d", cost.MR_clpm_num_words, cost.MR_clpm_num_cells, cost.MR_clpm_num_ticks);
        for (int i = 0; i < width; i++) fprintf(file, " %d", chunk->MR_clpps_sizes[slots * width + i]);
        fputc('\n', file);
    }
}

void plain_write(int number, const char *path) {
    const MR_ComplexityProc *proc = &plain_procs[number];
    FILE *file = fopen(path, "a");
    if (!file) abort();
    MR_ComplexityPastSlots current = {proc->MR_clp_metrics, proc->MR_clp_sizes, proc->MR_clp_past_slots};
    for (const MR_ComplexityPastSlots *chunk = &current; chunk; chunk = chunk->MR_clpps_previous)
        write_chunk(file, chunk, chunk == &current ? proc->MR_clp_next_slot_num : SLOTS,
                    proc->MR_clp_num_profiled_args);
    fclose(file);
}

/* A small bytecode interpreter that profiles its branches.
 *
 *     cc interpreter.c -o interpreter $(pkg-config --cflags --libs dropstat)
 *     DROPSTAT_DIR=branches ./interpreter
 *     dropstat report branches
 */
#include <dropstat/branch.h>
#include <stdio.h>

typedef enum { SET, ADD, MULTIPLY, HALVE, JUMP, JUMP_IF_ODD, JUMP_IF_EQUAL, RETURN } opcode;

typedef struct {
    opcode op;
    int variable;
    long constant;
    int target;
    const char *branch_name;
    dropstat_branch profile; /* Zero bytes: ready to count. */
} instruction;

enum { N, STEPS, VARIABLES };

/* How many steps the Collatz sequence takes from 27 down to 1. */
static instruction collatz[] = {
    /* 0 */ {.op = SET, .variable = N, .constant = 27},
    /* 1 */ {.op = JUMP_IF_EQUAL, .variable = N, .constant = 1, .target = 9, .branch_name = "done"},
    /* 2 */ {.op = ADD, .variable = STEPS, .constant = 1},
    /* 3 */ {.op = JUMP_IF_ODD, .variable = N, .target = 6, .branch_name = "odd"},
    /* 4 */ {.op = HALVE, .variable = N},
    /* 5 */ {.op = JUMP, .target = 1},
    /* 6 */ {.op = MULTIPLY, .variable = N, .constant = 3},
    /* 7 */ {.op = ADD, .variable = N, .constant = 1},
    /* 8 */ {.op = JUMP, .target = 1},
    /* 9 */ {.op = RETURN, .variable = STEPS},
};

static long interpret(instruction *code) {
    long variables[VARIABLES] = {0};
    for (instruction *next = code;;) {
        instruction *now = next++;
        long *value = &variables[now->variable];
        switch (now->op) {
        case SET: *value = now->constant; break;
        case ADD: *value += now->constant; break;
        case MULTIPLY: *value *= now->constant; break;
        case HALVE: *value /= 2; break;
        case JUMP: next = code + now->target; break;
        case JUMP_IF_ODD:
            if (dropstat_branch_profile(&now->profile, *value % 2 != 0)) next = code + now->target;
            break;
        case JUMP_IF_EQUAL:
            if (dropstat_branch_profile(&now->profile, *value == now->constant))
                next = code + now->target;
            break;
        case RETURN: return *value;
        }
    }
}

int main(void) {
    instruction *end = collatz + sizeof collatz / sizeof *collatz;
    for (instruction *at = collatz; at < end; at++)
        if (at->branch_name) dropstat_branch_name(&at->profile, "demo", "collatz", at->branch_name);

    printf("%ld steps\n", interpret(collatz));

    for (instruction *at = collatz; at < end; at++) {
        if (!at->branch_name) continue;
        /* A compiler would lay its code out by dropstat_branch_probability. */
        char text[128];
        dropstat_branch_format(&at->profile, text, sizeof text);
        printf("%s: %s\n", at->branch_name, text);
        /* Needed before code is freed. Static code such as this could do without. */
        dropstat_branch_release(&at->profile);
    }
}

/* Each kind of misuse gets its error code, and changes nothing. */
#include <assert.h>
#include <dropstat/inlining.h>
#include <math.h>
#include <string.h>

#define GIVES(status, call) assert(dropstat_idt_##call == DROPSTAT_IDT_##status)

enum { ROOT = DROPSTAT_IDT_ROOT, UNTOUCHED = 77 };

static bool refuse(void *calls, const char *line, size_t length) {
    assert(line[length - 1] == '\n');
    ++*(int *)calls;
    return false;
}

static void bad_indices(dropstat_idt *tree) {
    const int32_t bad[] = {DROPSTAT_IDT_NONE, 1, INT32_MAX, INT32_MIN};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        int32_t index = UNTOUCHED;
        dropstat_idt_node node;
        dropstat_idt_proposal *proposal = NULL;
        GIVES(BAD_PARENT, add_child(tree, bad[i], "m", 0, 1, 1, &index));
        GIVES(BAD_PARENT, find_child(tree, bad[i], 0, &index));
        GIVES(BAD_INDEX, get_node(tree, bad[i], &node));
        GIVES(BAD_INDEX, get_subtree(tree, bad[i], NULL, NULL));
        GIVES(BAD_INDEX, set_static_benefit(tree, bad[i], 1));
        GIVES(BAD_INDEX, proposal_new(tree, &bad[i], 1, &proposal));
        GIVES(BAD_INDEX, queue_get(tree, 2 + i, &index));
        assert(index == UNTOUCHED && !proposal);
    }
}

static void bad_ratios(dropstat_idt *tree) {
    const float bad[] = {NAN, -1, -1e-45f, INFINITY, -INFINITY};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        GIVES(BAD_RATIO, add_child(tree, ROOT, "m", 0, 1, bad[i], NULL));

    dropstat_idt *steep = dropstat_idt_new("root", 10);
    for (int32_t last = ROOT; last < 6; last++)
        GIVES(OK, add_child(steep, last, "m", 0, 1, 1e38f, NULL));
    GIVES(BAD_RATIO, add_child(steep, 6, "m", 0, 1, 1e38f, NULL));
    dropstat_idt_free(steep);
}

static void bad_arguments(dropstat_idt *tree) {
    int32_t index;
    uint32_t budget;
    dropstat_idt_node node;
    dropstat_idt_proposal *proposal;
    assert(!dropstat_idt_new(NULL, 1));
    GIVES(BAD_ARGUMENT, add_child(NULL, ROOT, "m", 0, 1, 1, NULL));
    GIVES(BAD_ARGUMENT, add_child(tree, ROOT, NULL, 0, 1, 1, NULL));
    GIVES(BAD_ARGUMENT, set_static_benefit(NULL, ROOT, 1));
    GIVES(BAD_ARGUMENT, get_node(NULL, ROOT, &node));
    GIVES(BAD_ARGUMENT, get_node(tree, ROOT, NULL));
    GIVES(BAD_ARGUMENT, get_subtree(NULL, ROOT, NULL, NULL));
    GIVES(BAD_ARGUMENT, find_child(tree, ROOT, 0, NULL));
    GIVES(BAD_ARGUMENT, flatten(NULL));
    GIVES(BAD_ARGUMENT, queue_get(NULL, 0, &index));
    GIVES(BAD_ARGUMENT, pack(NULL, &proposal));
    GIVES(BAD_ARGUMENT, pack(tree, NULL));
    GIVES(BAD_ARGUMENT, proposal_new(tree, NULL, 1, &proposal));
    GIVES(BAD_ARGUMENT, root_budget(10, 3, &budget));
    GIVES(BAD_ARGUMENT, root_budget(10, DROPSTAT_IDT_HOT, NULL));
    GIVES(BAD_ARGUMENT, write_log(tree, DROPSTAT_IDT_LOG_TRACE, NULL, NULL));
    GIVES(BAD_ARGUMENT, write_log(tree, 2, refuse, NULL));
    GIVES(BAD_ARGUMENT, proposal_write_log(NULL, tree, DROPSTAT_IDT_LOG_TRACE, refuse, NULL));
    assert(!dropstat_idt_node_count(NULL) && !dropstat_idt_total_cost(NULL));
    assert(!dropstat_idt_proposal_count(NULL) && !dropstat_idt_proposal_indices(NULL));
    assert(!dropstat_idt_proposal_contains(NULL, ROOT));
    dropstat_idt_free(NULL);
    dropstat_idt_proposal_free(NULL);
}

static void bad_logs(dropstat_idt *tree) {
    int calls = 0;
    dropstat_idt_proposal *proposal;
    dropstat_idt *other = dropstat_idt_new("other", 10);
    GIVES(OK, pack(tree, &proposal));
    GIVES(WRITE_FAILED, write_log(tree, DROPSTAT_IDT_LOG_VERBOSE, refuse, &calls));
    GIVES(WRITE_FAILED, proposal_write_log(proposal, tree, DROPSTAT_IDT_LOG_TRACE, refuse, &calls));
    GIVES(BAD_INDEX, proposal_write_log(proposal, other, DROPSTAT_IDT_LOG_TRACE, refuse, &calls));
    assert(calls == 2);
    dropstat_idt_proposal_free(proposal);
    dropstat_idt_free(other);
}

static void too_large(void) {
    dropstat_idt_proposal *proposal;
    dropstat_idt *tree = dropstat_idt_new("root", DROPSTAT_IDT_MAX_PACKING_BUDGET + 1);
    for (int i = 0; i < 2; i++)
        GIVES(OK, add_child(tree, ROOT, "m", 0, DROPSTAT_IDT_MAX_PACKING_BUDGET, 1, NULL));
    GIVES(TOO_LARGE, pack(tree, &proposal));
    dropstat_idt_free(tree);
}

static void messages(void) {
    const char *words[] = {"success", "NULL",   "index",  "parent", "ratio",
                           "limit",   "memory", "writer", "unknown"};
    for (int status = DROPSTAT_IDT_OK; status <= DROPSTAT_IDT_WRITE_FAILED + 1; status++)
        assert(strstr(dropstat_idt_status_message(status), words[status]));
}

int main(void) {
    dropstat_idt *tree = dropstat_idt_new("root", 10);
    GIVES(OK, add_child(tree, ROOT, "only", 0, 4, 1, NULL));
    bad_indices(tree);
    bad_ratios(tree);
    bad_arguments(tree);
    bad_logs(tree);
    too_large();
    messages();
    assert(dropstat_idt_node_count(tree) == 2 && dropstat_idt_total_cost(tree) == 4);
    dropstat_idt_free(tree);
}

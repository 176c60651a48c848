#include <assert.h>
#include <dropstat/inlining.h>
#include <stdlib.h>

#include "../timing.h"
#include "lean.h"

enum { MOST_NODES = 5000, MOST_DEPTH = 8 };

static dropstat_idt *tree;
static candidate candidates[MOST_NODES];
static bool chosen[MOST_NODES];
static int count, budget;
static double our_benefit, peer_benefit;

/* Log-normal, with a median of 20. */
static int draw_size(void) {
    double normal = sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
    return (int)ceil(20 * exp(0.9 * normal));
}

static float draw_ratio(void) {
    double kind = drand48();
    return kind < 0.45 ? 1 : kind < 0.85 ? 0.5 + 0.49 * drand48() : 1.01 + 2.99 * drand48();
}

/* Adds a call and its callees depth first, unless OMR's builder would drop it. */
static void grow(int32_t parent, int depth, int wanted) {
    dropstat_idt_node node;
    int32_t index;
    int size = draw_size();
    float ratio = draw_ratio();
    dropstat_idt_get_node(tree, parent, &node);
    if (count == wanted || size > (int)node.budget || node.root_call_ratio * ratio < 0.5) return;

    dropstat_idt_add_child(tree, parent, "callee", 0, size, ratio, &index);
    dropstat_idt_set_static_benefit(tree, index, drand48() < 0.75 ? 0 : 1 + lrand48() % 4);
    dropstat_idt_get_node(tree, index, &node);
    count++;
    while (depth < MOST_DEPTH && drand48() < 0.58) grow(index, depth + 1, wanted);
    candidates[index] = (candidate){size, count, node.benefit};
}

static void plant(int nodes, int root_budget) {
    srand48(nodes);
    dropstat_idt_free(tree);
    tree = dropstat_idt_new("root", budget = root_budget);
    for (count = 0; count < nodes;) grow(DROPSTAT_IDT_ROOT, 1, nodes);
}

static void ours(long packings) {
    while (packings-- > 0) {
        dropstat_idt_proposal *proposal = NULL;
        dropstat_idt_pack(tree, &proposal);
        our_benefit = dropstat_idt_proposal_benefit(proposal);
        dropstat_idt_proposal_free(proposal);
    }
}

static void peer(long packings) {
    const double roots_benefit = 10;
    while (packings-- > 0)
        peer_benefit = roots_benefit + lean_pack(candidates, count, budget, chosen);
}

static void measure(const char *what, int nodes, int root_budget, int rounds) {
    plant(nodes, root_budget);
    comparison times = compare(ours, peer, 1, rounds);
    assert(fabs(our_benefit - peer_benefit) <= 1e-9 * peer_benefit);
    print_speedup(what, times);
}

static double peak_mebibytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    double kibibytes = NAN;
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %lf", &kibibytes);
    fclose(status);
    return kibibytes / 1024;
}

int main(void) {
    /* First, so that the peak is ours alone. */
    plant(5000, 10000);
    ours(1);
    double peak = peak_mebibytes();

    measure("inlining: pack 1,000 nodes, budget 2,000", 1000, 2000, 300);
    measure("inlining: pack 5,000 nodes, budget 10,000", 5000, 10000, 20);
    printf("%-46s %12.2f MiB for the whole process\n",
           "inlining: peak memory of the latter", peak);
}

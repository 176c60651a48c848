/* Builds the tree of an OMR case, `replay TREE INDEX...`, and prints the sections of its
 * expected.txt. The indices are the set that OMR chose. */
#include <dropstat/inlining.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void require(bool holds, const char *otherwise) {
    if (holds) return;
    fprintf(stderr, "%s\n", otherwise);
    exit(1);
}

static void check(dropstat_idt_status status) {
    require(status == DROPSTAT_IDT_OK, dropstat_idt_status_message(status));
}

static dropstat_idt *read_tree(const char *path) {
    FILE *file = fopen(path, "r");
    uint32_t budget, site, size, static_benefit;
    int32_t count, index, parent, given;
    float ratio;
    char *name;
    require(file, "cannot open the tree");
    require(fscanf(file, " budget %u root %m[^\r\n] nodes %d", &budget, &name, &count) == 3,
            "bad header");
    dropstat_idt *tree = dropstat_idt_new(name, budget);
    free(name);
    while (count-- > 0) {
        require(fscanf(file, " node %d %d %u %u %f %u %m[^\r\n]", &index, &parent, &site, &size,
                       &ratio, &static_benefit, &name) == 7,
                "bad node");
        check(dropstat_idt_add_child(tree, parent, name, site, size, ratio, &given));
        require(given == index, "a node got another index");
        check(dropstat_idt_set_static_benefit(tree, index, static_benefit));
        free(name);
    }
    fclose(file);
    return tree;
}

static bool print_line(void *file, const char *line, size_t length) {
    return fwrite(line, 1, length, file) == length;
}

static void print_proposal(const char *section, const dropstat_idt_proposal *proposal) {
    printf("[%s]\nset", section);
    for (size_t i = 0; i < dropstat_idt_proposal_count(proposal); i++)
        printf(" %d", dropstat_idt_proposal_indices(proposal)[i]);
    printf("\ncost %" PRIu64 "\nbenefit %.17g\n", dropstat_idt_proposal_cost(proposal),
           dropstat_idt_proposal_benefit(proposal));
}

int main(int argc, char **argv) {
    dropstat_idt *tree = read_tree(argv[1]);
    uint32_t count = dropstat_idt_node_count(tree);

    /* OMR's sums of costs have 32 bits. */
    printf("[summary]\ntotal_cost %u\n[print]\n", (uint32_t)dropstat_idt_total_cost(tree));
    check(dropstat_idt_write_log(tree, DROPSTAT_IDT_LOG_VERBOSE, print_line, stdout));

    puts("[nodes]");
    check(dropstat_idt_flatten(tree));
    for (int32_t index = DROPSTAT_IDT_ROOT; index < (int32_t)count - 1; index++) {
        dropstat_idt_node node;
        uint32_t descendants;
        uint64_t cost;
        check(dropstat_idt_get_node(tree, index, &node));
        check(dropstat_idt_get_subtree(tree, index, &descendants, &cost));
        printf("%d %u %u %u %.17g %.17g\n", node.index, node.budget, descendants, (uint32_t)cost,
               node.root_call_ratio, node.benefit);
    }

    printf("[queue]\norder");
    for (uint32_t position = 0; position < count; position++) {
        int32_t index;
        check(dropstat_idt_queue_get(tree, position, &index));
        printf(" %d", index);
    }
    puts("");

    dropstat_idt_proposal *upstream, *optimum;
    int32_t *set = calloc(argc, sizeof *set);
    for (int i = 2; i < argc; i++) set[i - 2] = atoi(argv[i]);
    check(dropstat_idt_proposal_new(tree, set, argc - 2, &upstream));
    print_proposal("upstream", upstream);
    puts("[proposal]");
    check(dropstat_idt_proposal_write_log(upstream, tree, DROPSTAT_IDT_LOG_VERBOSE, print_line,
                                          stdout));
    check(dropstat_idt_pack(tree, &optimum));
    print_proposal("optimum", optimum);

    free(set);
    dropstat_idt_proposal_free(upstream);
    dropstat_idt_proposal_free(optimum);
    dropstat_idt_free(tree);
}

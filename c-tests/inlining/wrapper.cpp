// The C++ wrappers, and a chain a million nodes deep on a small stack.
#include <cassert>
#include <cstring>
#include <dropstat/inlining.hpp>
#include <pthread.h>
#include <type_traits>
#include <vector>

using namespace dropstat::inlining;

static_assert(!std::is_copy_constructible<Tree>::value, "a tree has one owner");
static_assert(std::is_nothrow_move_constructible<Proposal>::value, "a proposal moves");
static_assert(sizeof(Node) == 96, "the library writes this many bytes");

const int32_t ROOT = DROPSTAT_IDT_ROOT, NONE = DROPSTAT_IDT_NONE;

static void lookups() {
    Tree tree("root", 30);
    tree.add_child(ROOT, "a", 7, 10, 0.5f);
    tree.add_child(ROOT, "b", 9, 20, 1);
    tree.add_child(0, "c", 2, 5, 4);
    tree.add_child(ROOT, "d", 9, 1, 1);
    tree.set_static_benefit(2, 3);

    Node root = tree.node(ROOT).value, a = tree.node(0).value, c = tree.node(2).value;
    assert(root.parent == NONE && root.first_child == 0 && root.child_count == 3);
    assert(a.next_sibling == 1 && a.first_child == 2 && tree.node(3).value.next_sibling == NONE);
    assert(!std::strcmp(c.name, "c") && c.parent == 0 && c.bytecode_index == 2 && c.cost == 5);
    assert(c.budget == 15 && c.call_ratio == 4 && c.static_benefit == 3 && c.benefit == 80);
    assert(tree.find_child(ROOT, 9).value == 1);
    assert(tree.find_child(ROOT, 2) && tree.find_child(ROOT, 2).value == NONE);
    assert(tree.node_count() == 5 && tree.total_cost() == 36);

    const int32_t set[] = {1, ROOT, 1};
    Proposal proposal = tree.propose(set, 3).value;
    assert(proposal.size() == 2 && proposal.cost() == 20 && proposal.benefit() == 20);
    assert(tree.log().value.find("#BenefitInliner: #IDT: 4 candidate") == 0);
    assert(tree.log(tree.propose(nullptr, 0).value, DROPSTAT_IDT_LOG_TRACE).value ==
           "Inlining Proposal is NULL\n");

    auto failed = tree.add_child(ROOT, "e", 0, 1, -1);
    assert(!failed && std::strstr(failed.message(), "ratio"));
    assert(tree.add_child(failed.value, "f", 0, 1, 1).status == DROPSTAT_IDT_BAD_PARENT);
}

static void ownership() {
    Proposal outlives;
    {
        Tree first("first", 5), second("second", 5);
        first.add_child(ROOT, "a", 0, 5, 1);
        second = std::move(first);
        assert(first.pack().status == DROPSTAT_IDT_BAD_ARGUMENT);
        outlives = second.pack().value;
    }
    std::vector<int32_t> indices(outlives.begin(), outlives.end());
    assert(indices == std::vector<int32_t>({ROOT, 0}));
}

// OMR's own figures.
static void root_budgets() {
    const uint32_t warm[][2] = {{10, 240}, {124, 126}, {125, 575},
                                {699, 174}, {700, 87}, {8000, 1000}};
    uint32_t budget;
    for (auto &pair : warm)
        assert(!dropstat_idt_root_budget(pair[0], DROPSTAT_IDT_WARM, &budget) && budget == pair[1]);
    assert(!dropstat_idt_root_budget(10, DROPSTAT_IDT_HOT, &budget) && budget == 1490);
    assert(!dropstat_idt_root_budget(2000, DROPSTAT_IDT_HOT, &budget) && budget == 500);
    assert(!dropstat_idt_root_budget(2000, DROPSTAT_IDT_SCORCHING, &budget) && budget == 2000);
}

static bool count_line(void *lines, const char *, size_t) { return ++*static_cast<int *>(lines); }

static void *deep_chain(void *) {
    const int32_t depth = 1000000;
    // The whole chain fits, but not along with the rival, so every link gets a row in the table.
    Tree tree("root", 100);
    for (int32_t last = ROOT; last < depth - 1; last++)
        assert(tree.add_child(last, "link", 0, last % 10000 == 0, 1));
    int32_t rival = tree.add_child(ROOT, "rival", 1, 1, 1).value;

    assert(tree.flatten() == DROPSTAT_IDT_OK);
    assert(tree.subtree(0).value.descendants == depth - 1);
    assert(tree.subtree(0).value.recursive_cost == 100);
    assert(tree.queue_get(depth + 1).value == rival);
    Proposal chosen = tree.pack().value;
    assert(chosen.size() == depth + 1 && !chosen.contains(rival));

    int lines = 0;
    dropstat_idt_write_log(tree.get(), DROPSTAT_IDT_LOG_VERBOSE, count_line, &lines);
    dropstat_idt_proposal_write_log(chosen.get(), tree.get(), DROPSTAT_IDT_LOG_VERBOSE, count_line,
                                    &lines);
    assert(lines == 2 * (depth + 2));
    return nullptr;
}

int main() {
    lookups();
    ownership();
    root_budgets();

    pthread_t thread;
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 256 << 10);
    assert(!pthread_create(&thread, &small_stack, deep_chain, nullptr));
    pthread_join(thread, nullptr);
}

// Chooses what to inline into one method, and prints OMR's log of it.
//
//     c++ choose.cpp -o choose $(pkg-config --cflags --libs dropstat)
#include <dropstat/inlining.hpp>
#include <iostream>

using dropstat::inlining::Tree;

int main() {
    Tree tree("Parser.statement()", 100);

    // Parent, name, bytecode index of the call, size of the callee, calls for each entry.
    int32_t next = tree.add_child(DROPSTAT_IDT_ROOT, "Lexer.next()", 3, 60, 1.0f).value;
    int32_t peek = tree.add_child(next, "Lexer.peek()", 8, 25, 4.0f).value;
    tree.add_child(next, "Lexer.refill()", 21, 30, 0.5f);
    tree.add_child(DROPSTAT_IDT_ROOT, "Parser.expect(int)", 14, 45, 2.0f);
    tree.add_child(DROPSTAT_IDT_ROOT, "Node.kind()", 30, 10, 1.0f);

    // A constant argument would fold one of peek's branches.
    tree.set_static_benefit(peek, 1);

    auto packed = tree.pack();
    if (!packed) {
        std::cerr << "cannot choose: " << packed.message() << '\n';
        return 1;
    }
    std::cout << tree.log(packed.value, DROPSTAT_IDT_LOG_TRACE).value;
    for (int32_t index : packed.value)
        if (index != DROPSTAT_IDT_ROOT)
            std::cout << "inline " << tree.node(index).value.name << '\n';
}

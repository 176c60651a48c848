// Owning C++11 wrappers for dropstat/inlining.h, which documents each call.
// Errors are returned, never thrown, so the header also works with -fno-exceptions.
#ifndef DROPSTAT_INLINING_HPP
#define DROPSTAT_INLINING_HPP

#include <memory>
#include <string>
#include <utility>

#include "inlining.h"

namespace dropstat {
namespace inlining {

using Status = dropstat_idt_status;
using Node = dropstat_idt_node;

// A value, or the reason that there is none.
template <class T> struct Result {
    Status status;
    T value;

    explicit operator bool() const { return status == DROPSTAT_IDT_OK; }
    const char *message() const { return dropstat_idt_status_message(status); }
};

struct Subtree {
    uint32_t descendants;
    uint64_t recursive_cost;
};

namespace detail {

struct Free {
    void operator()(dropstat_idt *tree) const { dropstat_idt_free(tree); }
    void operator()(dropstat_idt_proposal *proposal) const { dropstat_idt_proposal_free(proposal); }
};

// No exception may unwind through the library.
inline bool append(void *text, const char *line, size_t length) noexcept {
    static_cast<std::string *>(text)->append(line, length);
    return true;
}

} // namespace detail

// Move-only. Iterates over its indices, callers first.
class Proposal {
public:
    // Takes ownership.
    explicit Proposal(dropstat_idt_proposal *handle = nullptr) : handle_(handle) {}

    const dropstat_idt_proposal *get() const { return handle_.get(); }

    size_t size() const { return dropstat_idt_proposal_count(get()); }
    const int32_t *begin() const { return dropstat_idt_proposal_indices(get()); }
    const int32_t *end() const { return begin() + size(); }
    bool contains(int32_t index) const { return dropstat_idt_proposal_contains(get(), index); }
    uint64_t cost() const { return dropstat_idt_proposal_cost(get()); }
    double benefit() const { return dropstat_idt_proposal_benefit(get()); }

private:
    std::unique_ptr<dropstat_idt_proposal, detail::Free> handle_;
};

// Move-only. One that was moved from answers DROPSTAT_IDT_BAD_ARGUMENT.
class Tree {
public:
    Tree(const char *root_name, uint32_t budget) : handle_(dropstat_idt_new(root_name, budget)) {}

    dropstat_idt *get() { return handle_.get(); }
    const dropstat_idt *get() const { return handle_.get(); }

    uint32_t node_count() const { return dropstat_idt_node_count(get()); }
    uint64_t total_cost() const { return dropstat_idt_total_cost(get()); }
    Status flatten() const { return dropstat_idt_flatten(get()); }

    // After an error the value is DROPSTAT_IDT_NONE, so adding below it fails too.
    Result<int32_t> add_child(int32_t parent, const char *name, uint32_t bytecode_index,
                              uint32_t bytecode_size, float call_ratio) {
        int32_t index = DROPSTAT_IDT_NONE;
        Status status = dropstat_idt_add_child(get(), parent, name, bytecode_index, bytecode_size,
                                               call_ratio, &index);
        return {status, index};
    }

    Status set_static_benefit(int32_t index, uint32_t static_benefit) {
        return dropstat_idt_set_static_benefit(get(), index, static_benefit);
    }

    Result<Node> node(int32_t index) const {
        Result<Node> node{};
        node.status = dropstat_idt_get_node(get(), index, &node.value);
        return node;
    }

    Result<int32_t> find_child(int32_t parent, uint32_t bytecode_index) const {
        int32_t index = DROPSTAT_IDT_NONE;
        Status status = dropstat_idt_find_child(get(), parent, bytecode_index, &index);
        return {status, index};
    }

    Result<Subtree> subtree(int32_t index) const {
        Subtree totals{};
        Status status =
            dropstat_idt_get_subtree(get(), index, &totals.descendants, &totals.recursive_cost);
        return {status, totals};
    }

    Result<int32_t> queue_get(uint32_t position) {
        int32_t index = DROPSTAT_IDT_NONE;
        Status status = dropstat_idt_queue_get(get(), position, &index);
        return {status, index};
    }

    Result<Proposal> pack() const {
        dropstat_idt_proposal *proposal = nullptr;
        Status status = dropstat_idt_pack(get(), &proposal);
        return {status, Proposal(proposal)};
    }

    Result<Proposal> propose(const int32_t *indices, size_t count) const {
        dropstat_idt_proposal *proposal = nullptr;
        Status status = dropstat_idt_proposal_new(get(), indices, count, &proposal);
        return {status, Proposal(proposal)};
    }

    Result<std::string> log(uint32_t style = DROPSTAT_IDT_LOG_VERBOSE) const {
        std::string text;
        Status status = dropstat_idt_write_log(get(), style, detail::append, &text);
        return {status, std::move(text)};
    }

    Result<std::string> log(const Proposal &proposal,
                            uint32_t style = DROPSTAT_IDT_LOG_VERBOSE) const {
        std::string text;
        Status status =
            dropstat_idt_proposal_write_log(proposal.get(), get(), style, detail::append, &text);
        return {status, std::move(text)};
    }

private:
    std::unique_ptr<dropstat_idt, detail::Free> handle_;
};

} // namespace inlining
} // namespace dropstat

#endif

/* Counters and spans in one line, and the switch that compiles them out. dropstat.h includes this.
 * While nothing is recorded, a span of these costs one load and no call. */

#ifndef DROPSTAT_MACROS_H
#define DROPSTAT_MACROS_H

#include "../dropstat.h"

#define DROPSTAT_JOIN_(first, second) first##second
#define DROPSTAT_LOCAL_(name, line) DROPSTAT_JOIN_(name, line)

#ifdef DROPSTAT_DISABLE

/* Each call is still checked, but its arguments are not evaluated and nothing needs to be linked. */
#define DROPSTAT_SKIP_(call) ((void)sizeof((call), 0))
#define DROPSTAT_ZERO_(type, call) (DROPSTAT_SKIP_(call), (type)dropstat_zero_())

/* A plain 0 that is not used would draw a warning. */
static inline size_t dropstat_zero_(void) { return 0; }

#define dropstat_counter_add(...) DROPSTAT_SKIP_(dropstat_counter_add(__VA_ARGS__))
#define dropstat_counter_register(id) DROPSTAT_ZERO_(dropstat_counter *, dropstat_counter_register(id))
#define dropstat_dump_to(...) DROPSTAT_ZERO_(int, dropstat_dump_to(__VA_ARGS__))
#define dropstat_flush() ((void)0)
#define dropstat_input_size(size) DROPSTAT_SKIP_(dropstat_input_size(size))
#define dropstat_is_on() 0
#define dropstat_maximum(...) DROPSTAT_SKIP_(dropstat_maximum(__VA_ARGS__))
#define dropstat_read_counter(...) DROPSTAT_ZERO_(int64_t, dropstat_read_counter(__VA_ARGS__))
#define dropstat_read_histogram(...) DROPSTAT_ZERO_(int64_t, dropstat_read_histogram(__VA_ARGS__))
#define dropstat_remark(...) DROPSTAT_SKIP_(dropstat_remark(__VA_ARGS__))
#define dropstat_set_compiler(...) DROPSTAT_SKIP_(dropstat_set_compiler(__VA_ARGS__))
#define dropstat_set_function(name) DROPSTAT_SKIP_(dropstat_set_function(name))
#define dropstat_set_pass(name) DROPSTAT_SKIP_(dropstat_set_pass(name))
#define dropstat_set_unit(name) DROPSTAT_SKIP_(dropstat_set_unit(name))
#define dropstat_size(...) DROPSTAT_SKIP_(dropstat_size(__VA_ARGS__))
#define dropstat_size_n(...) DROPSTAT_SKIP_(dropstat_size_n(__VA_ARGS__))
#define dropstat_span_begin(...) DROPSTAT_ZERO_(dropstat_span, dropstat_span_begin(__VA_ARGS__))
#define dropstat_span_begin_n(...) DROPSTAT_ZERO_(dropstat_span, dropstat_span_begin_n(__VA_ARGS__))
#define dropstat_span_end(span) DROPSTAT_SKIP_(dropstat_span_end(span))
#define dropstat_stack(...) DROPSTAT_SKIP_(dropstat_stack(__VA_ARGS__))
#define dropstat_stack_n(...) DROPSTAT_SKIP_(dropstat_stack_n(__VA_ARGS__))
#define dropstat_unit_begin(...) DROPSTAT_SKIP_(dropstat_unit_begin(__VA_ARGS__))
#define dropstat_unit_end(ok) DROPSTAT_SKIP_(dropstat_unit_end(ok))
#define dropstat_unit_join(source) DROPSTAT_SKIP_(dropstat_unit_join(source))
#ifdef DROPSTAT_STATISTICS_H
#define statistics_counter_event(...) DROPSTAT_SKIP_(statistics_counter_event(__VA_ARGS__))
#define statistics_early_init() ((void)0)
#define statistics_fini() ((void)0)
#define statistics_fini_pass() ((void)0)
#define statistics_histogram_event(...) DROPSTAT_SKIP_(statistics_histogram_event(__VA_ARGS__))
#define statistics_init() ((void)0)
#endif

#define DROPSTAT_MAY_BE_ON_ 0
#define DROPSTAT_COUNT(id, increment) dropstat_counter_add(dropstat_counter_register(id), increment)

#else

#ifdef __cplusplus
extern "C" {
#endif
/* Only for these macros. It is 0 once the library knows that nothing listens. */
extern volatile int dropstat_may_be_on;
#ifdef __cplusplus
}
#endif

#define DROPSTAT_MAY_BE_ON_ dropstat_may_be_on

/* Racing threads all store the same handle. */
#ifdef __ATOMIC_RELAXED
#ifndef __TINYC__
#define DROPSTAT_LOAD_(variable) __atomic_load_n(&variable, __ATOMIC_RELAXED)
#define DROPSTAT_STORE_(variable, value) __atomic_store_n(&variable, value, __ATOMIC_RELAXED)
#endif
#endif
#ifndef DROPSTAT_LOAD_
#define DROPSTAT_LOAD_(variable) (variable)
#define DROPSTAT_STORE_(variable, value) ((variable) = (value))
#endif

/* Adds to the counter `id`, which must be the same each time that this line runs. */
#define DROPSTAT_COUNT(id, increment)                                                              \
    do {                                                                                           \
        static dropstat_counter *volatile dropstat_handle_;                                        \
        dropstat_counter *dropstat_known_ = DROPSTAT_LOAD_(dropstat_handle_);                      \
        if (!dropstat_known_)                                                                      \
            DROPSTAT_STORE_(dropstat_handle_, dropstat_known_ = dropstat_counter_register(id));    \
        dropstat_counter_add(dropstat_known_, increment);                                          \
    } while (0)

#endif /* DROPSTAT_DISABLE */

/* Whether anything is being recorded or dumped. Ask before you work out a figure that is dear. */
#define DROPSTAT_IS_ON() (DROPSTAT_MAY_BE_ON_ && dropstat_is_on())

/* As dropstat_span_begin and dropstat_span_end. While nothing is recorded, `name` is not evaluated. */
#define DROPSTAT_BEGIN(kind, name) (DROPSTAT_MAY_BE_ON_ ? dropstat_span_begin(kind, name) : 0)
#define DROPSTAT_END(span) ((span) ? dropstat_span_end(span) : (void)0)

#ifdef __cplusplus

namespace dropstat {

/* A span that ends with its scope, also when an exception leaves that. */
class Span {
  public:
    Span(dropstat_kind kind, const char *name) : span_(DROPSTAT_BEGIN(kind, name)) {}
    /* For std::string, std::string_view, llvm::StringRef and their like. */
    template <class Text, class = decltype(static_cast<const Text *>(nullptr)->data())>
    Span(dropstat_kind kind, const Text &name)
        : span_(DROPSTAT_MAY_BE_ON_ ? dropstat_span_begin_n(kind, name.data(), name.size()) : 0) {}
    Span(const Span &) = delete;
    Span &operator=(const Span &) = delete;
    ~Span() { DROPSTAT_END(span_); }

  private:
    dropstat_span span_;
};

/* A unit that has failed unless finish() is called before its scope ends. */
class Unit {
  public:
    explicit Unit(const char *source, const char *output = nullptr) { dropstat_unit_begin(source, output); }
    Unit(const Unit &) = delete;
    Unit &operator=(const Unit &) = delete;
    ~Unit() { finish(false); }

    void finish(bool ok = true) {
        if (is_open_)
            dropstat_unit_end(ok);
        is_open_ = false;
    }

  private:
    bool is_open_ = true;
};

} /* namespace dropstat */

/* A span from here to the end of the block. */
#define DROPSTAT_SCOPE(kind, name) const ::dropstat::Span DROPSTAT_LOCAL_(dropstat_scope_, __LINE__)(kind, name)

#elif defined(__GNUC__) || defined(__TINYC__)

static __inline__ void dropstat_leave_scope_(const dropstat_span *span) { DROPSTAT_END(*span); }

/* A span from here to the end of the block. Other C compilers have DROPSTAT_BEGIN and DROPSTAT_END.
 * It is spelt `__attribute` because glibc defines the usual word away for tcc. */
#define DROPSTAT_SCOPE(kind, name)                                                                 \
    __attribute((cleanup(dropstat_leave_scope_), unused))                                          \
    dropstat_span DROPSTAT_LOCAL_(dropstat_scope_, __LINE__) = DROPSTAT_BEGIN(kind, name)

#endif

#endif /* DROPSTAT_MACROS_H */

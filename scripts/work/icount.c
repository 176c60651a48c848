/* A Valgrind tool that counts instructions, and tells the count to a program that asks for it. */
#include "pub_tool_basics.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_options.h"
#include "pub_tool_tooliface.h"
#include "valgrind.h"

static ULong executed;

static void add(IRSB *to, int count) {
    IRTemp before = newIRTemp(to->tyenv, Ity_I64), after = newIRTemp(to->tyenv, Ity_I64);
    IRExpr *place = mkIRExpr_HWord((HWord)&executed), *more = IRExpr_Const(IRConst_U64(count));
    addStmtToIRSB(to, IRStmt_WrTmp(before, IRExpr_Load(Iend_LE, Ity_I64, place)));
    addStmtToIRSB(to, IRStmt_WrTmp(after, IRExpr_Binop(Iop_Add64, IRExpr_RdTmp(before), more)));
    addStmtToIRSB(to, IRStmt_Store(Iend_LE, place, IRExpr_RdTmp(after)));
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *from, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word) {
    IRSB *to = deepCopyIRSBExceptStmts(from);
    int pending = 0;
    for (int i = 0; i < from->stmts_used; i++) {
        IRStmt *statement = from->stmts[i];
        pending += statement->tag == Ist_IMark;
        if (statement->tag == Ist_Exit && pending) add(to, pending), pending = 0;
        addStmtToIRSB(to, statement);
    }
    if (pending) add(to, pending);
    return to;
}

static Bool answer(ThreadId thread, UWord *request, UWord *result) {
    *result = executed;
    return request[0] == VG_USERREQ_TOOL_BASE('I', 'C');
}

static void start(void) { VG_(clo_vex_control).guest_chase = False; }
static void finish(Int status) { VG_(umsg)("instructions: %llu\n", executed); }

static void describe(void) {
    VG_(details_name)("icount");
    VG_(details_description)("counts instructions");
    VG_(details_copyright_author)("");
    VG_(details_bug_reports_to)("");
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_client_requests)(answer);
}

VG_DETERMINE_INTERFACE_VERSION(describe)

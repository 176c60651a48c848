//! Every symbol of GCC that we use, with its type. A function's mangled name changes with its
//! parameters, so some have several.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::NonNull;

use super::layout::{
    Address, Context, DumpFileInfo, Expanded, Function, Identifier, OptPass, UserLocation,
};
use super::lookup::{self, exported, extents, linked};
use crate::measure::cpu::Phase::{self, *};
use crate::sys::arch::variadic::Arguments;
use crate::sys::weak::weak_symbols;

pub type Tree = *const c_void;
pub type Text = *const c_char;
type Unused = *const c_void;
type DumpRegister = unsafe extern "C" fn(*mut c_void, Text, Text, Text, c_int, c_int, bool) -> u32;
pub type PluginCallback = extern "C" fn(*mut c_void, *mut c_void);
pub type EdgeListener = extern "C" fn(Address, *mut c_void);

weak_symbols! {
    /// The one reference that the shared library has too. It tells GCC from other programs.
    pub static PASS_FOR_ID: Option<unsafe extern "C" fn(*const c_void, c_int) -> *const OptPass> = "_ZNK3gcc12pass_manager15get_pass_for_idEi";
}

// Statistics. `src/build/link.rs` reads the quoted names from here.
linked! {
    current_pass: NonNull<*const OptPass> = "current_pass";
    current_function: NonNull<*const Function> = "cfun";
    current_declaration: NonNull<Tree> = "current_function_decl";
    context: NonNull<*const Context> = "g";
    dump_file: NonNull<*mut libc::FILE> = "dump_file";
    dump_flags: NonNull<u32> = "dump_flags";
    allocated_bytes: NonNull<usize> = "timevar_ggc_mem_total";
    register_dump_by_flag: DumpRegister = "_ZN3gcc12dump_manager13dump_registerEPKcS2_S2_iib";
    register_dump_by_kind: DumpRegister =
        "_ZN3gcc12dump_manager13dump_registerEPKcS2_S2_9dump_kind13optgroup_flagb",
        "_ZN3gcc12dump_manager13dump_registerEPKcS2_S2_9dump_kindib";
    /// GCC 8 stores 8 bytes of flags and the others 4. Those before 9 ignore the last argument.
    dump_begin: unsafe extern "C" fn(c_int, *mut u64, c_int) -> *mut libc::FILE =
        "_Z10dump_beginiP9dump_flagi", "_Z10dump_beginiPm", "_Z10dump_beginiPi";
    dump_end: unsafe extern "C" fn(c_int, *mut libc::FILE) = "_Z8dump_endiP8_IO_FILE";
    dump_info: unsafe extern "C" fn(*const c_void, c_int) -> *const DumpFileInfo =
        "_ZNK3gcc12dump_manager18get_dump_file_infoEi";
    function_name: unsafe extern "C" fn(*const Function) -> Text =
        "_Z13function_namePK8function", "_Z13function_nameP8function";
    assembler_name: unsafe extern "C" fn(Tree) -> *const Identifier =
        "_Z19decl_assembler_nameP9tree_node";
    fancy_abort: unsafe extern "C" fn(Text, c_int, Text) = "_Z11fancy_abortPKciS0_";
    print_version: unsafe extern "C" fn(*mut libc::FILE, Text, bool) =
        "_Z13print_versionP8_IO_FILEPKcb";
}

// Plugin events and frames.
exported! {
    event_number: unsafe extern "C" fn(Text, c_int) -> c_int = "get_named_event_id";
    register_callback: unsafe extern "C" fn(Text, c_int, PluginCallback, *mut c_void) =
        "register_callback";
    unregister_callback: unsafe extern "C" fn(Text, c_int) -> c_int = "unregister_callback";
    has_plugins: NonNull<bool> = "flag_plugin_added";
    timers: NonNull<*mut usize> = "g_timer";
    object_bytes: unsafe extern "C" fn(*const i64) -> usize = "_Z12ggc_get_sizePKv";
    code_of_function: NonNull<u8> = "x_rtl";
    bytes_of_variables: unsafe extern "C" fn() -> i64 = "_Z14get_frame_sizev";
    x86_distance: unsafe extern "C" fn(c_int, c_int) -> i64 = "_Z31ix86_initial_elimination_offsetii";
    find_attribute: unsafe extern "C" fn(Text, usize, Tree) -> Tree = "_Z24private_lookup_attributePKcmP9tree_node";
    find_option: unsafe extern "C" fn(Text, u32) -> usize = "_Z8find_optPKcj";
    handle_option: unsafe extern "C" fn(*mut u64, *mut u64, *const usize, u32, c_int, u64, Unused, Unused, Unused) -> bool =
        "_Z20common_handle_optionP11gcc_optionsS0_PK17cl_decoded_optionjijPK18cl_option_handlersP18diagnostic_contextPFvvE",
        "_Z20common_handle_optionP11gcc_optionsS0_PK17cl_decoded_optionjimPK18cl_option_handlersP18diagnostic_contextPFvvE",
        "_Z20common_handle_optionP11gcc_optionsS0_PK17cl_decoded_optionjimPK18cl_option_handlersPN11diagnostics7contextEPFvvE";
}

// The sampler.
exported! {
    input_location: Address = "input_location";
    line_table: Address = "line_table";
    debug_hooks: Address = "debug_hooks";
    no_debug_hooks: Address = "do_nothing_debug_hooks";
    preprocessor: Address = "parse_in";
    callbacks: unsafe extern "C" fn(usize) -> *mut usize = "_Z17cpp_get_callbacksP10cpp_reader";
    obey_include: Address = "_cpp_stack_include";
    find_file: Address = "_cpp_find_file";
    at_end_of_file: Address = "at_eof";
    /// It only returns a static variable, and so may be called at any moment.
    current_instantiation: extern "C" fn() -> Address = "_Z21current_instantiationv";
    tree_code_name: unsafe extern "C" fn(c_int) -> Text = "_Z18get_tree_code_name9tree_code";
}

// The functions that the meter wraps.
exported! {
    instantiate_declaration: Address = "_Z16instantiate_declP9tree_nodebb";
    instantiate_class: Address = "_Z26instantiate_class_templateP9tree_node";
    fold_binary: Address =
        "_Z15fold_binary_locj9tree_codeP9tree_nodeS1_S1_",
        "_Z15fold_binary_locm9tree_codeP9tree_nodeS1_S1_";
}

// Remarks. Where a location has 32 bits, the upper half of the argument is ignored.
exported! {
    symbol_table: Address = "symtab";
    expand_wide_location: unsafe extern "C" fn(u64) -> Expanded = "_Z15expand_locationm";
    expand_narrow_location: unsafe extern "C" fn(u64) -> Expanded = "_Z15expand_locationj";
    expand_inside_macro: unsafe extern "C" fn(u64, c_int) -> Expanded =
        "_Z33expand_location_to_spelling_pointm15location_aspect",
        "_Z33expand_location_to_spelling_pointj15location_aspect";
    add_edge_removal_hook: unsafe extern "C" fn(Address, EdgeListener, *mut c_void) =
        "_ZN12symbol_table21add_edge_removal_hookEPFvP11cgraph_edgePvES2_";
    inline_failure: unsafe extern "C" fn(c_int) -> Text =
        "_Z27cgraph_inline_failed_string22cgraph_inline_failed_t";
    loop_location: unsafe extern "C" fn(Address) -> UserLocation = "_Z18find_loop_locationP4loop";
    is_loop_for_speed: unsafe extern "C" fn(Address) -> bool =
        "_Z30optimize_loop_nest_for_speed_pP4loop";
    dumps_are_enabled: Address = "dumps_are_enabled";
    latest_problem: Address = "_ZN11opt_problem13s_the_problemE";
    refresh_dumps: unsafe extern "C" fn(Address) = "_ZN12dump_context25refresh_dumps_are_enabledEv";
    /// These two spell out the `va_list` of x86-64 or of aarch64.
    print_message: unsafe extern "C" fn(Address, Address, Address, *mut Arguments) =
        "_ZN12dump_context14dump_printf_vaERK15dump_metadata_tPKcPA1_13__va_list_tag",
        "_ZN12dump_context14dump_printf_vaERK15dump_metadata_tPKcPSt9__va_list";
    print_message_at: unsafe extern "C" fn(Address, Address, Address, Address, *mut Arguments) =
        "_ZN12dump_context18dump_printf_loc_vaERK15dump_metadata_tRK20dump_user_location_tPKcPA1_13__va_list_tag",
        "_ZN12dump_context18dump_printf_loc_vaERK15dump_metadata_tRK20dump_user_location_tPKcPSt9__va_list";
}

extents! {
    /// The function that blames plugins for an internal error.
    blame_plugins = "_Z15warn_if_pluginsv";
    options = "global_options";
    /// The function that returns the stack of `constexpr` calls.
    constant_calls = "_Z16cx_error_contextv";
    dump_context = "_ZN12dump_context9s_defaultE";
    dump_printf = "_Z11dump_printfRK15dump_metadata_tPKcz";
    dump_printf_loc = "_Z15dump_printf_locRK15dump_metadata_tRK20dump_user_location_tPKcz";
}

/// The functions that show which phase a compile is in. `main` marks [`Phase::Other`].
pub fn landmarks() -> Vec<(Address, Phase)> {
    let mut found = Vec::new();
    let mut mark = |phase, names| found.extend(lookup::all(names).map(|code| (code.start, phase)));
    mark(Other, "_ZN6toplev4mainEiPPc main");
    mark(StartUp, "_Z14c_cpp_builtinsP10cpp_reader _Z14initialize_rtlv");
    mark(
        Preprocessing,
        "_Z16c_lex_with_flagsPP9tree_nodePjPhi _Z16c_lex_with_flagsPP9tree_nodePmPhi _cpp_lex_token
        _Z27cpp_get_token_with_locationP10cpp_readerPj _Z27cpp_get_token_with_locationP10cpp_readerPm",
    );
    mark(
        Instantiation,
        "_Z16instantiate_declP9tree_nodebb _Z26instantiate_class_templateP9tree_node
        _Z29instantiate_pending_templatesi",
    );
    mark(
        ConstantEvaluation,
        "_Z20maybe_constant_valueP9tree_nodeS0_ _Z20maybe_constant_valueP9tree_nodeS0_b
        _Z20maybe_constant_valueP9tree_nodeS0_9mce_value",
    );
    mark(
        Optimisation,
        "_ZN12symbol_table25finalize_compilation_unitEv _ZN12symbol_table7compileEv
        _ZN11cgraph_node7analyzeEv",
    );
    mark(
        CodeGeneration,
        "_ZN11cgraph_node6expandEv _ZN12symbol_table16output_variablesEv
        _Z17assemble_variableP9tree_nodeiii _Z22dwarf2out_frame_finishv",
    );
    mark(DebugInformation, "_Z24rest_of_type_compilationP9tree_nodei");
    mark(
        Streaming,
        "_Z19ipa_write_summariesv _Z10lto_outputv
        _Z23lto_input_function_bodyP18lto_file_decl_dataP11cgraph_nodePKc",
    );
    found
}

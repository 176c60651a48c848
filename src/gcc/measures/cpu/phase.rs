//! The functions of GCC that show which phase a compile is in.

use std::ffi::CStr;

use super::layout;
use super::peek::Peek;
use crate::measure::cpu::Phase::{self, *};
use crate::sys::image::Image;
use crate::sys::process;

/// What `main` marks: the search found no other landmark.
pub const OUTERMOST: Phase = Other;

/// A function's mangled name changes with its parameters, so some are here more than once.
const LANDMARKS: &[(Phase, &[&CStr])] = &[
    (OUTERMOST, &[c"_ZN6toplev4mainEiPPc", c"main"]),
    (StartUp, &[c"_Z14c_cpp_builtinsP10cpp_reader", c"_Z14initialize_rtlv"]),
    (
        Preprocessing,
        &[
            c"_Z16c_lex_with_flagsPP9tree_nodePjPhi",
            c"_Z16c_lex_with_flagsPP9tree_nodePmPhi",
            c"_Z27cpp_get_token_with_locationP10cpp_readerPj",
            c"_Z27cpp_get_token_with_locationP10cpp_readerPm",
            c"_cpp_lex_token",
        ],
    ),
    (
        Instantiation,
        &[
            c"_Z16instantiate_declP9tree_nodebb",
            c"_Z26instantiate_class_templateP9tree_node",
            c"_Z29instantiate_pending_templatesi",
        ],
    ),
    (
        ConstantEvaluation,
        &[
            c"_Z20maybe_constant_valueP9tree_nodeS0_",
            c"_Z20maybe_constant_valueP9tree_nodeS0_b",
            c"_Z20maybe_constant_valueP9tree_nodeS0_9mce_value",
        ],
    ),
    (
        Optimisation,
        &[
            c"_ZN12symbol_table25finalize_compilation_unitEv",
            c"_ZN12symbol_table7compileEv",
            c"_ZN11cgraph_node7analyzeEv",
        ],
    ),
    (
        CodeGeneration,
        &[
            c"_ZN11cgraph_node6expandEv",
            c"_ZN12symbol_table16output_variablesEv",
            c"_Z17assemble_variableP9tree_nodeiii",
            c"_Z22dwarf2out_frame_finishv",
        ],
    ),
    (DebugInformation, &[c"_Z24rest_of_type_compilationP9tree_nodei"]),
    (
        Streaming,
        &[
            c"_Z19ipa_write_summariesv",
            c"_Z10lto_outputv",
            c"_Z23lto_input_function_bodyP18lto_file_decl_dataP11cgraph_nodePKc",
        ],
    ),
];

pub fn is_link_time() -> bool {
    process::program_name().starts_with(b"lto1")
}

/// The functions that mark a phase, by address.
pub struct Landmarks(Vec<(usize, Phase)>);

impl Landmarks {
    /// `debug_hooks` is GCC's table of the functions that write debug information.
    pub fn find(peek: &Peek, debug_hooks: Option<usize>) -> Self {
        let program = Image::program();
        let exported = LANDMARKS.iter().flat_map(|&(phase, names)| {
            names.iter().filter_map(move |name| Some((program.symbol(name)?.start, phase)))
        });
        let hooks = (0..layout::DEBUG_HOOKS)
            .filter_map(|index| Some((peek.pointer(debug_hooks?, 8 * index)?, DebugInformation)));
        let mut landmarks: Vec<_> = exported.chain(hooks).collect();
        landmarks.sort_unstable_by_key(|&(address, _)| address);
        Self(landmarks)
    }

    pub fn phase(&self, function: usize) -> Option<Phase> {
        let index = self.0.binary_search_by_key(&function, |&(address, _)| address).ok()?;
        Some(self.0[index].1)
    }
}

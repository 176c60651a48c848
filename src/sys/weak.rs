//! Weak references to a host's symbols, which stable Rust cannot declare.

/// Declares statics that hold the address of a host's symbol, or null where there is none.
///
/// Unlike `dlsym`, this reaches into a statically linked host. Each one costs every preloaded
/// process a symbol lookup. The type must be a raw pointer or an optional function pointer, or
/// for several symbols an array of addresses. A symbol may be declared once in the crate.
macro_rules! weak_symbols {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $symbol:literal $(, $more:literal)*;)*) => {$(
        std::arch::global_asm!(
            concat!(".weak ", $symbol $(, ",", $more)*),
            concat!(".pushsection .data.rel.ro.dropstat_weak_", $symbol, ",\"aw\""),
            ".balign 8",
            concat!(".globl dropstat_weak_", $symbol),
            concat!(".hidden dropstat_weak_", $symbol),
            concat!("dropstat_weak_", $symbol, ": .dc.a ", $symbol $(, ",", $more)*),
            ".popsection",
        );
        unsafe extern "C" {
            $(#[$attribute])*
            #[link_name = concat!("dropstat_weak_", $symbol)]
            $visibility safe static $name: $type;
        }
    )*};
}

pub(crate) use weak_symbols;

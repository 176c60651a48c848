//! GCC's six function names with C linkage. They have an archive member and a header of their own,
//! because a host may already use the names.

mod ffi;

//! Reading recordings and other files, and answering questions about them.

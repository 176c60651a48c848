//! What becomes of the recording that is in the folder already.

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Replace,
    Append,
    Update,
}

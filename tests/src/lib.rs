//! What the command-line and firmware tests share.

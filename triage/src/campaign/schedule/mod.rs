//! What runs next.

pub(super) mod passes;

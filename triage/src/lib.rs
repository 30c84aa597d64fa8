//! The `shakedown` command.

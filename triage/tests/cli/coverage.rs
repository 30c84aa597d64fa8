//! `shakedown coverage`.

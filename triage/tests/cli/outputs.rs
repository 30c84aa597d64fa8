//! The files and pages that commands write.

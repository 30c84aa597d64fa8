//! The cargo-fuzz targets are in `fuzz_targets/`.

#!/bin/bash
# Builds every cargo-fuzz target into $OUT, with its dictionary and seeds. Run from the repository's root.
set -euo pipefail

mkdir -p "$OUT"
cargo fuzz build --sanitizer "${SANITIZER:-address}"
for target in $(cargo fuzz list); do
  cp "target/$(rustc --print host-tuple)/release/$target" "$OUT/"
  # Only the targets that read text have seeds, and only they gain from a dictionary.
  if [ -d "fuzz/seeds/$target" ]; then
    cp fuzz/mlir.dict "$OUT/$target.dict"
    zip --quiet --junk-paths "$OUT/${target}_seed_corpus.zip" "fuzz/seeds/$target"/*
  fi
done

#!/bin/bash
# Builds every cargo-fuzz target into $OUT, with its dictionary and seeds. Run from the repository's root.
set -euo pipefail

host=$(rustc --print host-tuple)
mkdir -p "$OUT"
cargo fuzz build --release --debug-assertions --sanitizer "${SANITIZER:-address}" --target "$host" --target-dir target
for target in $(cargo fuzz list); do
  cp "target/$host/release/$target" "$OUT/"
done

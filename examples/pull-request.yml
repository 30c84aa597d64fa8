# Fuzzes what each pull request changes in your own *-opt tool. Copy this to .github/workflows/, and change the lines
# marked CHANGE.
name: Fuzz the change
on: pull_request
permissions:
  contents: read
concurrency:
  group: fuzz-${{ github.ref }}
  cancel-in-progress: true

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The merge, and the base that it was made on.
          persist-credentials: false
          submodules: recursive
      - id: shakedown
        uses: OWNER/shakedown@REF # CHANGE to Shakedown's repository and a commit of it
        with:
          # Assertions find more bugs. A packaged LLVM overrules LLVM_ENABLE_ASSERTIONS, so the flags leave out -DNDEBUG.
          # Line tables (-g1) show which changed functions ran even where they are inlined.
          build: | # CHANGE
            cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON \
              -DCMAKE_CXX_FLAGS_RELEASE='-O2 -g1'
            cmake --build build --target my-opt
          target: build/bin/my-opt # CHANGE
          seeds: test # CHANGE
      - uses: actions/upload-artifact@v4
        if: failure() && steps.shakedown.outputs.results
        with:
          name: regressions
          path: ${{ steps.shakedown.outputs.results }}

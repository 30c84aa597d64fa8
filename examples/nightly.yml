# Fuzzes your own *-opt tool every night. Copy this to .github/workflows/, change the lines marked CHANGE, and set
# the repository variable SHAKEDOWN_GIT to the URL of Shakedown's repository.
name: Fuzz
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      bucket:
        description: A bucket to mark as known first
      url:
        description: The issue that tracks it
      fresh:
        description: Start an empty store if the earlier one is lost
        type: boolean
permissions:
  actions: read
  contents: read
# Two runs at once would each save a store that lacks the other's findings. By default a newer run would cancel one
# that waits, and with it the mark that it was to make.
concurrency:
  group: fuzz
  queue: max
env:
  TARGET: build/bin/my-opt # CHANGE
  SEEDS: test # CHANGE
  SHAKEDOWN_STORE: shakedown-store

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: recursive
      # Assertions find more bugs. A packaged LLVM overrules LLVM_ENABLE_ASSERTIONS, so the flags leave out -DNDEBUG.
      # Symbols keep a bucket's id the same from build to build.
      - name: Build the tool
        run: | # CHANGE
          cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON \
            -DCMAKE_CXX_FLAGS_RELEASE=-O2
          cmake --build build --target my-opt
      - name: Install Shakedown
        env:
          SHAKEDOWN_GIT: ${{ vars.SHAKEDOWN_GIT }}
        run: cargo install --locked --git "$SHAKEDOWN_GIT" shakedown
      - uses: actions/cache/restore@v4
        with:
          path: shakedown-store
          key: shakedown-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: shakedown-
      # A cache can be evicted at any time, so each run leaves its store as an artifact too. A fork's is not taken.
      - name: Recover the marks
        id: recover
        env:
          GH_TOKEN: ${{ github.token }}
          FRESH: ${{ inputs.fresh }}
        run: |
          run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=shakedown-store&per_page=100" --jq '
            [.artifacts[] | select((.expired | not) and .workflow_run.head_branch == env.GITHUB_REF_NAME
              and .workflow_run.head_repository_id == .workflow_run.repository_id)]
            | max_by(.created_at) | .workflow_run.id // empty')
          if [ -n "$run" ]; then
            gh run download "$run" --name shakedown-store --dir "$RUNNER_TEMP/last-store"
            shakedown merge "$RUNNER_TEMP/last-store"
          elif [ ! -d "$SHAKEDOWN_STORE" ] && [ "$GITHUB_RUN_NUMBER" != 1 ] && [ "$FRESH" != true ]; then
            echo "::error::No earlier store was found. To start without its marks, run this by hand with 'fresh'."
            exit 1
          fi
      - name: Mark a bucket
        if: inputs.bucket
        env:
          BUCKET: ${{ inputs.bucket }}
          URL: ${{ inputs.url }}
        run: shakedown mark known "$BUCKET" ${URL:+--url "$URL"}
      # Whatever it cannot try must not stop the fuzzing. The last step fails for that.
      - name: See what was fixed and what came back
        run: |
          if [ -d "$SHAKEDOWN_STORE" ]; then
            shakedown check --execute --target "$TARGET" || echo "::warning::The stored bugs could not be replayed."
          fi
      - name: Fuzz
        run: shakedown fuzz --target "$TARGET" --seeds "$SEEDS" --time 1h
      - name: Write the report and the issues
        run: |
          shakedown export --out findings
          shakedown report -o findings/index.html
      - uses: actions/cache/save@v4
        if: always() && steps.recover.outcome == 'success'
        with:
          path: shakedown-store
          key: shakedown-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always() && steps.recover.outcome == 'success'
        with:
          name: shakedown-store
          path: shakedown-store
          overwrite: true
      - uses: actions/upload-artifact@v4
        with:
          name: findings
          path: findings
          overwrite: true
      - name: Fail if a bug that is not marked still shows
        run: shakedown check --execute --target "$TARGET" --fail-on-finding

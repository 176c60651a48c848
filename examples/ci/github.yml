# Save this as .github/workflows/dropstat.yml. Set BUILD below, and the repository's variable
# DROPSTAT_URL to the Git address of dropstat.
name: dropstat
on:
  pull_request:
  # These runs fill the cache that every pull request starts from.
  push:
    branches: [main]
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: ubuntu-24.04
    env:
      BUILD: cmake -B build && cmake --build build --parallel "$(nproc)"
      CMAKE_C_COMPILER_LAUNCHER: ccache
      CMAKE_CXX_COMPILER_LAUNCHER: ccache
    steps:
      - uses: actions/checkout@v4
        with:
          # A pull request is checked out as a merge, whose first parent is the target branch.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/cache/restore@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/dropstat
          key: dropstat-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: dropstat-
      - name: Install
        env:
          URL: ${{ vars.DROPSTAT_URL }}
        run: |
          sudo apt-get update && sudo apt-get install -y ccache
          cargo install --locked --git "$URL" --root ~/.cache/dropstat/installed dropstat
          echo ~/.cache/dropstat/installed/bin >>"$GITHUB_PATH"
      - name: Record the target branch and the change
        run: |
          # Both are built in one folder, so they share the cache.
          for side in "old $GITHUB_SHA^" "new $GITHUB_SHA"; do
            git checkout --quiet --force "${side#* }"
            git clean -dxfq
            dropstat run --output "$RUNNER_TEMP/${side% *}" -- sh -c "$BUILD"
          done
      # Saved now, since a rule that trips ends the job.
      - uses: actions/cache/save@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/dropstat
          key: dropstat-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Judge
        if: github.event_name == 'pull_request'
        run: |
          cd "$RUNNER_TEMP"
          dropstat summary old new --config "$GITHUB_WORKSPACE/dropstat.toml" --format markdown |
            tee comment.md >>"$GITHUB_STEP_SUMMARY"
        # This turns on pipefail.
        shell: bash
      - name: Comment
        # A fork's token cannot write. Its result is on the run's summary page.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          [ ! -s "$RUNNER_TEMP/comment.md" ] ||
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md" --edit-last --create-if-none

# Add this to .gitlab-ci.yml, and set BUILD below. Set the project's variable DROPSTAT_URL to the Git
# address of dropstat, and DROPSTAT_TOKEN to an access token that may comment.
dropstat:
  image: rust:bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # These runs fill the cache that every merge request starts from.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    BUILD: cmake -B build && cmake --build build --parallel "$$(nproc)"
    CMAKE_C_COMPILER_LAUNCHER: ccache
    CMAKE_CXX_COMPILER_LAUNCHER: ccache
    # GitLab keeps only what lies in the project's folder.
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache
    GIT_DEPTH: "0"
  cache:
    key: dropstat
    paths: [.cache]
    when: always
    unprotect: true
  before_script:
    - apt-get update && apt-get install -y ccache cmake
    - cargo install --locked --git "$DROPSTAT_URL" --root .cache/installed dropstat
    - export PATH="$PWD/.cache/installed/bin:$PATH"
  script:
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_SHA}}
    - recordings=$(mktemp -d)
    # Both are built in one folder, so they share the cache.
    - |
      for side in "old $base" "new $CI_COMMIT_SHA"; do
        git checkout --quiet --force "${side#* }"
        git clean -dxfq --exclude /.cache
        dropstat run --output "$recordings/${side% *}" -- sh -c "$BUILD"
      done
    - cd "$recordings"
    - dropstat summary old new --config "$CI_PROJECT_DIR/dropstat.toml" --format markdown >"$CI_PROJECT_DIR/comment.md"
  after_script:
    - |
      if [ -s comment.md ] && [ -n "$CI_MERGE_REQUEST_IID" ] && [ -n "$DROPSTAT_TOKEN" ]; then
        curl --fail --silent --show-error --header "PRIVATE-TOKEN: $DROPSTAT_TOKEN" --data-urlencode body@comment.md \
          "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      fi
  artifacts:
    paths: [comment.md]
    when: always

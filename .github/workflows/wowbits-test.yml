name: wowbits test

on: [pull_request, merge_group]

permissions: {}

jobs:
  # This runs the pull request's code, so it has no secret and can write nothing.
  functions:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    concurrency:
      group: wowbits-test-${{ github.event.pull_request.number || github.ref }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          submodules: recursive
          lfs: true
      - uses: ./
        with:
          command: test

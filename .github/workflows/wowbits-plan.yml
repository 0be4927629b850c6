name: wowbits plan

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled, edited] # an edit may change the base
  merge_group: # passes at once, as a merge queue waits for every required check

permissions: {}

jobs:
  plan:
    if: github.event.pull_request.state != 'closed' # a closed one can still be edited or labelled
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: wowbits-plan-${{ github.event.pull_request.number || github.ref }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          submodules: recursive
          lfs: true
      - uses: ./
        with:
          command: plan
          database: ${{ secrets.WOWBITS_DB_READ_ONLY }}
          # Until that secret is set, the plan compares the files with the base branch.
          against: ${{ secrets.WOWBITS_DB_READ_ONLY == '' && 'base' || '' }}

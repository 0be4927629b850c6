# Replace __OWNER__/__REPOSITORY__@__COMMIT__ with the repository and commit of your copy of wowbits.
name: wowbits apply

on:
  push:
    branches: [main, master] # your default branch
  workflow_dispatch:
    inputs:
      digest:
        description: Digest of a plan that was stopped, to apply it all the same
        type: string
      apm:
        description: APM for every tool
        type: choice
        options: [keep, use-apm, remove-apm]
        default: keep
      allow-mass-delete:
        description: Let it delete most of the project
        type: boolean
        default: false

permissions: {}

jobs:
  apply:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: production # holds the secret that can write, for the default branch alone
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: wowbits-apply
      cancel-in-progress: false
      queue: max # or a new run would cancel the one that waits
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
          submodules: recursive
          lfs: true
      - uses: __OWNER__/__REPOSITORY__@__COMMIT__
        with:
          command: apply
          database: ${{ secrets.WOWBITS_DB_CONNECTION_STRING }}
          digest: ${{ inputs.digest }}
          apm: ${{ inputs.apm }}
          allow-mass-delete: ${{ inputs.allow-mass-delete }}

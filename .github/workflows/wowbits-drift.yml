name: wowbits drift

on:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      issues: write
    concurrency:
      group: wowbits-drift
      cancel-in-progress: false
    env:
      HAS_DATABASE: ${{ secrets.WOWBITS_DB_READ_ONLY != '' }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          submodules: recursive
          lfs: true
      - uses: ./
        if: env.HAS_DATABASE == 'true'
        with:
          command: drift
          database: ${{ secrets.WOWBITS_DB_READ_ONLY }}

# Replace __OWNER__/__REPOSITORY__@__COMMIT__ with the repository and commit of your copy of wowbits.
name: wowbits eval

on:
  pull_request:
  merge_group: # passes at once, as a merge queue waits for every required check

permissions: {}

concurrency:
  group: wowbits-eval-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  # This runs the pull request's code, so it has only the model's key, and can write nothing.
  eval:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      results: ${{ steps.eval.outputs.results }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          submodules: recursive
          lfs: true
          fetch-depth: 0
      - id: eval
        uses: __OWNER__/__REPOSITORY__@__COMMIT__
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # or whichever your models need
        with:
          command: eval

  # This can comment, so it checks nothing out, and reads the results only as text.
  comment:
    needs: eval
    if: ${{ !cancelled() && github.event_name == 'pull_request' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: __OWNER__/__REPOSITORY__@__COMMIT__
        with:
          command: eval-comment
          results: ${{ needs.eval.outputs.results }}

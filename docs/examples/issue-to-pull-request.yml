# Turns an issue with the label `wf` into a draft pull request.
name: wf

on:
  issues:
    types: [labeled]

permissions:
  contents: write
  issues: write
  pull-requests: write

concurrency: wf-${{ github.event.issue.number }}

jobs:
  resolve:
    if: github.event.label.name == 'wf'
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      # A pull request that this token opens starts no CI. For that, use an app's token here.
      GH_TOKEN: ${{ github.token }}
      ISSUE: ${{ github.event.issue.number }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install Pi and wf
        run: npm install -g @earendil-works/pi-coding-agent pi-wf && pi install npm:pi-wf
      - name: Set up
        run: |
          git config --global user.name 'github-actions[bot]'
          git config --global user.email '41898282+github-actions[bot]@users.noreply.github.com'
          wf settings set --local worktreeSetup 'npm ci'  # your project's own
          wf settings set --local pullRequest.open draft
          wf settings set --local maxWait 60
      - run: wf run --max-cost 10 "$ISSUE"
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - name: Say why it stopped
        if: failure()
        run: wf list | sed 's/^/    /' | gh issue comment "$ISSUE" --body-file -

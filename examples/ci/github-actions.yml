# Copy this to .github/workflows/ of the repository that holds your stack files.
# The runner must reach vCenter and each cluster's endpoint, and have slipway, pulumi and gh on its PATH.
# Use it only in a private repository: a pull request's plan runs with these credentials.
name: clusters
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *" # drift
    - cron: "43 */6 * * *" # backup

permissions:
  contents: read

env:
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
  VSPHERE_PASSWORD: ${{ secrets.VSPHERE_PASSWORD }}

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: self-hosted
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - run: slipway plan --stack staging --stack prod --markdown > plan.md
      - run: gh pr comment "$NUMBER" --body-file plan.md
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}

  apply:
    if: github.event_name == 'push'
    runs-on: self-hosted
    environment: clusters
    concurrency:
      group: clusters
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v4
      # exec lets a cancellation reach slipway itself.
      - run: exec slipway up --stack staging --stack prod --yes --max-replacements 10

  drift:
    if: github.event.schedule == '17 3 * * *'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: slipway drift --stack staging --stack prod --detailed-exitcode
      - run: slipway status --stack staging --stack prod

  # Each stack needs the setting backups. The job needs no private key.
  backup:
    if: github.event.schedule == '43 */6 * * *'
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        stack: [staging, prod]
    steps:
      - uses: actions/checkout@v4
      - run: slipway backup --stack ${{ matrix.stack }}

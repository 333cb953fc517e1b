# Verifies every root of a pull request that upgrades a provider, one job each, and posts one merged report.
name: tfhop verify
on: pull_request
permissions:
  contents: read
env:
  TFHOP_WHEEL: ${{ vars.TFHOP_WHEEL }}

jobs:
  # Other pull requests are meant to change the plan. Their jobs are skipped, which a required check allows.
  changes:
    runs-on: ubuntu-latest
    outputs:
      upgrade: ${{ steps.diff.outputs.upgrade }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - id: diff
        run: |
          files=$(git diff --name-only HEAD^ -- '*tfhop-upgrade.json' '*.terraform.lock.hcl')
          echo "upgrade=$([ -n "$files" ] && echo true || echo false)" >> "$GITHUB_OUTPUT"

  roots:
    needs: changes
    if: needs.changes.outputs.upgrade == 'true'
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.status.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$TFHOP_WHEEL"
      - id: status
        shell: bash
        run: |
          matrix=$(tfhop status --offline --format json | jq -c .matrix)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  verify:
    name: verify ${{ matrix.name }}
    needs: roots
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.roots.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: pipx install "$TFHOP_WHEEL"
      # Sign in to your cloud here. Reading the state and the infrastructure is all that is needed.
      - run: tfhop verify --base "$BASE" --shard "$SHARD" --report "$RUNNER_TEMP/shard-$INDEX.json" > /dev/null
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          SHARD: ${{ matrix.shard }}
          INDEX: ${{ strategy.job-index }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ strategy.job-index }}
          path: ${{ runner.temp }}/shard-*.json
          overwrite: true

  # Make this job the required check: it fails if a root has no report.
  report:
    needs: [changes, verify]
    if: ${{ !cancelled() && needs.changes.outputs.upgrade != 'false' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: pipx install "$TFHOP_WHEEL"
      - run: tfhop report shard-*.json --report report.md --report report.html --format markdown >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && hashFiles('report.md') != '' }}
        run: gh pr comment "$PULL_REQUEST" --edit-last --create-if-none --body-file report.md
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.html
          overwrite: true

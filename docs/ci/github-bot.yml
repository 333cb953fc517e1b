# Completes a Renovate or Dependabot pull request: rewrites the code, verifies it, and pushes the result.
# Copy complete-bump.sh to ci/. Dependabot's runs see only Dependabot secrets, so add the cloud credentials there too.
name: tfhop upgrade
on:
  pull_request:
    paths: ["**.tf", "**.tofu", "**/.terraform.lock.hcl"]
permissions:
  contents: write
  pull-requests: write

jobs:
  complete:
    if: >-
      contains(fromJSON('["renovate[bot]", "dependabot[bot]"]'), github.event.pull_request.user.login)
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.head_ref }}
          fetch-depth: 0
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: cargo install --locked --git "$TFHOP_GIT_URL" tfhop
        env:
          TFHOP_GIT_URL: ${{ vars.TFHOP_GIT_URL }}
      # Sign in to your cloud here. Reading the state and the infrastructure is all that is needed.
      - run: ci/complete-bump.sh "$(git merge-base HEAD "$BASE")" --report "$RUNNER_TEMP/report.md"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
      # Also where a person is needed: they start from the rewritten code, and the job stays red.
      - if: ${{ !cancelled() }}
        run: |
          git add --all
          if ! git diff --cached --quiet; then
            git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
              commit --message 'Rewrite for the new provider version'
            git push
          fi
          if [ -f "$RUNNER_TEMP/report.md" ]; then
            gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/report.md"
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}

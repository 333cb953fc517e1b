# Completes a Renovate or Dependabot pull request, and verifies any other that has the label `upgrade`.
# Dependabot's runs see only Dependabot secrets, so add the cloud credentials there too.
name: tfhop
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]
    paths: ["**.tf", "**.tofu", "**.hcl", "**/tfhop-upgrade.json"]
permissions:
  contents: write
  pull-requests: write
concurrency: tfhop-${{ github.event.pull_request.number }}

jobs:
  tfhop:
    # Other pull requests are meant to change the plan, and would fail.
    if: github.event.pull_request.user.type == 'Bot' || contains(github.event.pull_request.labels.*.name, 'upgrade')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      # Sign in to your cloud here. Reading the state and the infrastructure is all that is needed.
      - uses: OWNER/tfhop@v0.1.0

# Applies an upgrade to one root, and only if tfhop passes the very plan that is applied.
name: tfhop apply
on:
  workflow_dispatch:
    inputs:
      root:
        description: The root's directory
        default: "."
permissions:
  contents: read
concurrency: apply-${{ inputs.root }}

jobs:
  apply:
    runs-on: ubuntu-latest
    environment: production
    defaults:
      run:
        shell: bash
        working-directory: ${{ inputs.root }}
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: cargo install --locked --git "$TFHOP_GIT_URL" tfhop
        env:
          TFHOP_GIT_URL: ${{ vars.TFHOP_GIT_URL }}
      # Sign in to your cloud here.
      # The backup holds secrets and the runner is discarded: copy it to private storage, or keep the backend versioned.
      - run: tfhop state apply --yes --backup-dir "$RUNNER_TEMP/backups"
      - run: |
          terraform init -input=false
          terraform plan -input=false -out="$RUNNER_TEMP/upgrade.tfplan"
          terraform show -json "$RUNNER_TEMP/upgrade.tfplan" > "$RUNNER_TEMP/plan.json"
      - run: tfhop verify --plan "$RUNNER_TEMP/plan.json" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
      - run: terraform apply -input=false "$RUNNER_TEMP/upgrade.tfplan"

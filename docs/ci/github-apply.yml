# Applies an upgrade to one root, and only if tfhop passes the very plan that is applied.
# Give the workspace and options that tfhop.toml has for the root.
name: tfhop apply
on:
  workflow_dispatch:
    inputs:
      root:
        description: The root's directory
        default: "."
      workspace:
        description: The Terraform workspace
        default: default
      init_options:
        description: Such as -backend-config=prod.tfbackend
      plan_options:
        description: Such as -var-file=prod.tfvars
permissions:
  contents: read
concurrency: apply-${{ inputs.root }}

jobs:
  apply:
    runs-on: ubuntu-latest
    environment: production
    env:
      TFHOP_WHEEL: ${{ vars.TFHOP_WHEEL }}
      TF_WORKSPACE: ${{ inputs.workspace }}
      TF_CLI_ARGS_init: ${{ inputs.init_options }}
      TF_CLI_ARGS_plan: ${{ inputs.plan_options }}
    defaults:
      run:
        shell: bash
        working-directory: ${{ inputs.root }}
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: pipx install "$TFHOP_WHEEL"
      # Sign in to your cloud here.
      - run: terraform init -input=false
      # The backup holds secrets and the runner is discarded: copy it to private storage, or keep the backend versioned.
      - run: tfhop state apply --workspace "$TF_WORKSPACE" --yes --backup-dir "$RUNNER_TEMP/backups"
      - run: |
          terraform plan -input=false -out="$RUNNER_TEMP/upgrade.tfplan"
          terraform show -json "$RUNNER_TEMP/upgrade.tfplan" > "$RUNNER_TEMP/plan.json"
      - run: >-
          tfhop verify --workspace "$TF_WORKSPACE" --plan "$RUNNER_TEMP/plan.json" --format markdown
          >> "$GITHUB_STEP_SUMMARY"
      - run: terraform apply -input=false "$RUNNER_TEMP/upgrade.tfplan"

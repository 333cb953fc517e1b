# Applies an upgrade to one root, and only if tfhop passes the very plan that is applied.
# The agents need pipx and terraform. Give the workspace and options that tfhop.toml has for the root.
trigger: none
pr: none
parameters:
  - name: root
    type: string
    default: "."
  - name: workspace
    type: string
    default: default
  - name: initOptions
    type: string
    default: -input=false
  - name: planOptions
    type: string
    default: -input=false
pool:
  vmImage: ubuntu-latest

jobs:
  - deployment: apply
    environment: production
    workspace:
      clean: all
    strategy:
      runOnce:
        deploy:
          steps:
            - checkout: self
            - bash: pipx install "$TFHOP_WHEEL"
            # Give this step your cloud credentials. The backup holds secrets and does not outlive the job: copy it to
            # private storage, or keep the backend versioned.
            - workingDirectory: ${{ parameters.root }}
              target:
                commands: restricted
                settableVariables: none
              env:
                TF_WORKSPACE: ${{ parameters.workspace }}
                TF_CLI_ARGS_init: ${{ parameters.initOptions }}
                TF_CLI_ARGS_plan: ${{ parameters.planOptions }}
              bash: |
                set -euo pipefail
                terraform init -input=false
                tfhop state apply --workspace "$TF_WORKSPACE" --yes --backup-dir "$AGENT_TEMPDIRECTORY/backups"
                terraform plan -input=false -out="$AGENT_TEMPDIRECTORY/upgrade.tfplan"
                terraform show -json "$AGENT_TEMPDIRECTORY/upgrade.tfplan" > "$AGENT_TEMPDIRECTORY/plan.json"
                tfhop verify --workspace "$TF_WORKSPACE" --plan "$AGENT_TEMPDIRECTORY/plan.json"
                terraform apply -input=false "$AGENT_TEMPDIRECTORY/upgrade.tfplan"

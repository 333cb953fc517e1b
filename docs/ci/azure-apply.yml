# Applies an upgrade to one root, and only if tfhop passes the very plan that is applied.
trigger: none
pr: none
parameters:
  - name: root
    type: string
    default: "."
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
            - bash: cargo install --locked --git "$TFHOP_GIT_URL" tfhop
            # Give this step your cloud credentials. The backup holds secrets and does not outlive the job: copy it to
            # private storage, or keep the backend versioned.
            - workingDirectory: ${{ parameters.root }}
              bash: |
                set -euo pipefail
                tfhop state apply --yes --backup-dir "$AGENT_TEMPDIRECTORY/backups"
                terraform init -input=false
                terraform plan -input=false -out="$AGENT_TEMPDIRECTORY/upgrade.tfplan"
                terraform show -json "$AGENT_TEMPDIRECTORY/upgrade.tfplan" > "$AGENT_TEMPDIRECTORY/plan.json"
                tfhop verify --plan "$AGENT_TEMPDIRECTORY/plan.json"
                terraform apply -input=false "$AGENT_TEMPDIRECTORY/upgrade.tfplan"

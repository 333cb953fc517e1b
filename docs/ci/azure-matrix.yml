# Verifies every root of a pull request that upgrades a provider, one job each, and publishes one merged report.
# The agents need pipx, jq and terraform. A clean workspace keeps a stale .terraform out of every job.
trigger: none
# Other pull requests are meant to change the plan. Azure Repos takes this filter from a build validation policy.
pr:
  branches:
    include: [main]
  paths:
    include: ["**/tfhop-upgrade.json", "**/.terraform.lock.hcl"]
pool:
  vmImage: ubuntu-latest

jobs:
  - job: roots
    workspace:
      clean: all
    steps:
      - bash: pipx install "$TFHOP_WHEEL"
      - name: status
        bash: |
          set -euo pipefail
          matrix=$(tfhop status --offline --format json |
            jq -c '.matrix.include | with_entries({key: "shard_\(.key + 1)", value: {shard: .value.shard}})')
          echo "##vso[task.setvariable variable=matrix;isOutput=true]$matrix"

  - job: verify
    dependsOn: roots
    workspace:
      clean: all
    strategy:
      matrix: $[ dependencies.roots.outputs['status.matrix'] ]
    steps:
      - checkout: self
        fetchDepth: "0"
      - bash: pipx install "$TFHOP_WHEEL"
      # Give this step your cloud credentials. The commit is a merge, whose first parent is the target branch.
      - bash: tfhop verify --base HEAD^ --shard "$SHARD" --report "$AGENT_TEMPDIRECTORY/shard.json"
        target:
          commands: restricted
          settableVariables: none
      - publish: $(Agent.TempDirectory)/shard.json
        artifact: shard-$(System.JobPositionInPhase)-$(System.JobAttempt)
        condition: succeededOrFailed()

  # This job fails if a root has no report.
  - job: report
    dependsOn: verify
    condition: not(canceled())
    workspace:
      clean: all
    steps:
      - checkout: none
      - download: current
      - bash: pipx install "$TFHOP_WHEEL"
      - bash: |
          set -euo pipefail
          cd "$PIPELINE_WORKSPACE"
          trap 'echo "##vso[task.uploadsummary]$PWD/report.md"' EXIT
          # Of a job that was run again, only the last attempt counts.
          mapfile -t shards < <(printf '%s\n' shard-*/shard.json | sort -t- -k2,2n -k3,3nr | awk -F- '!seen[$2]++')
          tfhop report "${shards[@]}" --report report.md --report report.html >/dev/null
      - publish: $(Pipeline.Workspace)/report.html
        artifact: report-$(System.JobAttempt)
        condition: succeededOrFailed()

# Verifies every root of a pull request that upgrades a provider, one job each, and publishes one merged report.
# The agents need cargo, jq and terraform. A clean workspace keeps a stale .terraform out of every job.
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
      - bash: cargo install --locked --git "$TFHOP_GIT_URL" --root "$AGENT_TEMPDIRECTORY" tfhop
      - publish: $(Agent.TempDirectory)/bin/tfhop
        artifact: tfhop
      - name: status
        bash: |
          set -euo pipefail
          matrix=$("$AGENT_TEMPDIRECTORY/bin/tfhop" status --offline --format json |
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
      - download: current
        artifact: tfhop
      # Give this step your cloud credentials. The commit is a merge, whose first parent is the target branch.
      - bash: |
          set -euo pipefail
          chmod +x "$PIPELINE_WORKSPACE/tfhop/tfhop"
          "$PIPELINE_WORKSPACE/tfhop/tfhop" verify --base HEAD^ --shard "$SHARD" --report "$AGENT_TEMPDIRECTORY/shard.json"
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
      - bash: |
          set -euo pipefail
          cd "$PIPELINE_WORKSPACE"
          chmod +x tfhop/tfhop
          trap 'echo "##vso[task.uploadsummary]$PWD/report.md"' EXIT
          # Of a job that was run again, only the last attempt counts.
          mapfile -t shards < <(printf '%s\n' shard-*/shard.json | sort -t- -k2,2n -k3,3nr | awk -F- '!seen[$2]++')
          tfhop/tfhop report "${shards[@]}" --report report.md --report report.html
      - publish: $(Pipeline.Workspace)/report.html
        artifact: report-$(System.JobAttempt)
        condition: succeededOrFailed()

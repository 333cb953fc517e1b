# Completes a Renovate or Dependabot pull request: rewrites the code, verifies it, and pushes the result.
# Copy complete-bump.sh to ci/, and let the build service contribute to the repository.
# The agents need cargo, jq and terraform.
trigger:
  branches:
    include: [renovate/*, dependabot/*]
pr: none
pool:
  vmImage: ubuntu-latest

jobs:
  - job: complete
    workspace:
      clean: all
    steps:
      - checkout: self
        fetchDepth: "0"
        persistCredentials: "true"
      - bash: cargo install --locked --git "$TFHOP_GIT_URL" tfhop
      # Give this step your cloud credentials.
      - bash: ci/complete-bump.sh "$(git merge-base HEAD origin/main)" --report "$AGENT_TEMPDIRECTORY/report.md"
      # Also where a person is needed: they start from the rewritten code. The push starts one more run, which
      # changes nothing.
      - condition: succeededOrFailed()
        bash: |
          set -euo pipefail
          git add --all
          if ! git diff --cached --quiet; then
            git -c user.name=tfhop -c user.email=tfhop@localhost commit --message 'Rewrite for the new provider version'
            git push origin "HEAD:$BUILD_SOURCEBRANCH"
          fi
          if [ -f "$AGENT_TEMPDIRECTORY/report.md" ]; then
            echo "##vso[task.uploadsummary]$AGENT_TEMPDIRECTORY/report.md"
          fi

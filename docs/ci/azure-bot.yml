# Completes a Renovate or Dependabot pull request: rewrites the code, verifies it, and pushes the result.
# Let the build service contribute to the repository. The agents need pipx, jq and terraform.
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
      - bash: pipx install "$TFHOP_WHEEL"
      # Give this step your cloud credentials. It prints text from the code, so the agent takes no commands from it.
      - bash: >-
          tfhop upgrade --base "$(git merge-base HEAD origin/main)"
          --report "$AGENT_TEMPDIRECTORY/report.md" --report "$AGENT_TEMPDIRECTORY/report.json"
        target:
          commands: restricted
          settableVariables: none
      # Where a person is needed too, they start from the rewritten code. Other files in the checkout may be
      # credentials, so only tfhop's are committed. The push starts one more run, which changes nothing.
      - condition: succeededOrFailed()
        bash: |
          set -euo pipefail
          [ -f "$AGENT_TEMPDIRECTORY/report.json" ] || exit 0
          echo "##vso[task.uploadsummary]$AGENT_TEMPDIRECTORY/report.md"
          jq --join-output '.files[] | .path, "\u0000"' "$AGENT_TEMPDIRECTORY/report.json" |
            xargs -0 -r git --literal-pathspecs ls-files -z --modified --others --exclude-standard -- |
            git update-index --add --remove -z --stdin
          if ! git diff --cached --quiet; then
            git -c user.name=tfhop -c user.email=tfhop@localhost commit --quiet --message 'Rewrite for the new versions'
            git push --quiet origin "HEAD:$BUILD_SOURCEBRANCH"
          fi

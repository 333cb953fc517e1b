name: tfhop
description: Completes a Renovate or Dependabot pull request for Terraform or OpenTofu, or verifies an upgrade with a plan
branding:
  icon: chevrons-up
  color: purple

inputs:
  mode:
    description: >-
      `complete` rewrites the code for what the pull request has raised, verifies it and pushes it. `verify` only
      verifies. `auto` completes the pull requests of Renovate and Dependabot, and verifies the others.
    default: auto
  directory:
    description: The directory that holds the roots
    default: .
  arguments:
    description: Further arguments for tfhop, one on each line
    default: ""
  comment:
    description: Whether to keep the report in a comment on the pull request
    default: "true"
  token:
    description: The token for the comment
    default: ${{ github.token }}

outputs:
  status:
    description: tfhop's exit status
    value: ${{ steps.run.outputs.status }}
  reports:
    description: A directory with report.md, report.html, report.sarif and report.json
    value: ${{ steps.run.outputs.reports }}

# Inputs reach the scripts through the environment, so that no shell reads them as code.
runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - id: run
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run"
      env:
        MODE: ${{ inputs.mode }}
        DIRECTORY: ${{ inputs.directory }}
        ARGUMENTS: ${{ inputs.arguments }}
    # This is a step of its own, so that Terraform and the providers never see the token.
    - if: ${{ !cancelled() && inputs.comment == 'true' && steps.run.outputs.reports != '' }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/comment"
      env:
        TOKEN: ${{ inputs.token }}
        DIRECTORY: ${{ inputs.directory }}
        REPORTS: ${{ steps.run.outputs.reports }}

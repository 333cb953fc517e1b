#!/usr/bin/env bash
# Completes a commit that only raised provider versions, as Renovate and Dependabot make them.
#
# usage: complete-bump.sh BASE_REF [OPTION OF tfhop upgrade...]
#
# Run it in the directory that holds the roots. The exit status is tfhop's.
set -euo pipefail
base=$1
shift
temp=$(mktemp -d)
trap 'rm -rf "$temp"; git worktree prune' EXIT

git worktree add --quiet --detach "$temp/base" "$base"
tfhop status --offline --format json "$temp/base/$(git rev-parse --show-prefix)" >"$temp/before.json"
tfhop status --offline --format json >"$temp/after.json"

# For each provider whose version moved: the oldest that it was, and the newest that it is.
jq --raw-output --slurp '
  def numbers: split("-")[0] | split(".") | map(tonumber);
  def rows: [.roots[] | .path as $root | .providers[] | select(.current) | .root = $root];
  [(.[0] | rows[]) as $old | (.[1] | rows[])
   | select(.root == $old.root and .address == $old.address and (.current | numbers) > ($old.current | numbers))
   | .from = $old.current]
  | group_by(.name)[]
  | (max_by(.current | numbers) | "--provider=\(.name)@\(.locked // (.current | split(".")[0]))"),
    (min_by(.from | numbers) | "--from=\(.name)@\(.from)")
' "$temp/before.json" "$temp/after.json" >"$temp/hops"

hops=()
while IFS= read -r option; do hops+=("$option"); done <"$temp/hops"
if ((${#hops[@]} == 0)); then
  echo "No provider's version was raised since $base." >&2
  exit 0
fi
tfhop upgrade "${hops[@]}" "$@"

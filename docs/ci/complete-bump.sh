#!/usr/bin/env bash
# Completes a commit that only raised provider versions, as Renovate and Dependabot make them.
#
# usage: complete-bump.sh BASE_REF [--report FILE]... [OPTION OF tfhop upgrade...]
#
# Run it in the directory that holds the roots. The exit status is tfhop's.
set -euo pipefail
base=$1
shift
reports=()
while [[ ${1:-} == --report ]]; do
  reports+=("$1" "$2")
  shift 2
done
temp=$(mktemp -d)
trap 'rm -rf "$temp"; git worktree prune' EXIT

git worktree add --quiet --detach "$temp/base" "$base"
tfhop status --offline --format json "$temp/base/$(git rev-parse --show-prefix)" >"$temp/before.json"
tfhop status --offline --format json >"$temp/after.json"

# One line for each set of roots that moved alike: the options of its run, and the roots to leave out.
jq --compact-output --slurp '
  def numbers: split("-")[0] | split(".") | map(tonumber);
  def major: numbers[0];
  def rows: [.roots[] | .path as $root | .providers[] | select(.current) | .root = $root];
  [.[1].roots[].path] as $all
  | [(.[0] | rows[]) as $old | (.[1] | rows[])
     | select(.root == $old.root and .address == $old.address)
     | ([.current, .floor] | map(values) | max_by(numbers)) as $new
     | select(($new | numbers) > ($old.current | numbers))
     | [$old.hops[] | select(.effort and .major <= ($new | major))] as $packs
     | {root, name, from: $old.current, to: (if $new == .locked then $new else $new | major | tostring end),
        has_rules: (($packs | length) == ($new | major) - ($old.current | major))}]
  | group_by([.root, .has_rules])
  | group_by(map([.name, (.from | major), .to, .has_rules]) | unique)[]
  | add
  | {others: ($all - map(.root)), options: [
      (group_by(.name)[] | min_by(.from | numbers) | "--provider=\(.name)@\(.to)", "--from=\(.name)@\(.from)"),
      (select(.[0].has_rules | not) | "--no-rules")]}
' "$temp/before.json" "$temp/after.json" >"$temp/runs"

if [[ ! -s $temp/runs ]]; then
  echo "No provider's version was raised since $base." >&2
  exit 0
fi
count=0
while IFS= read -r run; do
  options=()
  while IFS= read -r option; do options+=("$option"); done < <(jq --raw-output '.options[]' <<<"$run")
  while IFS= read -r other; do
    for file in "$other"/*.{tf,tofu}{,.json}; do
      [[ ! -f $file ]] || options+=("--exclude=./$(printf '%s' "${file#./}" | sed 's/[][*?{}]/[&]/g')")
    done
  done < <(jq --raw-output '.others[]' <<<"$run")
  status=0
  tfhop upgrade "${options[@]}" "$@" --report "$temp/run-$((count += 1)).json" >/dev/null </dev/null || status=$?
  ((status != 1)) || exit 1
done <"$temp/runs"
tfhop report "$temp"/run-*.json ${reports[@]+"${reports[@]}"}

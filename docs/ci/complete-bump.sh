#!/usr/bin/env bash
# Completes a commit that only raised versions, as Renovate and Dependabot make them.
#
# usage: complete-bump.sh BASE_REF [OPTION OF tfhop upgrade...]
exec tfhop upgrade --base "$@"

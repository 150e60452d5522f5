#!/usr/bin/env bash
CODE=md
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

FLAGS=(--size 5 --steps 3)
TOLERANCE=(--tolerance noise) ROUNDING=(--abs 1e-10)

run_tests "$@"

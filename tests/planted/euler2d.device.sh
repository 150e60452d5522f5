#!/usr/bin/env bash
CODE=euler2d
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

FLAGS=(--nx 20 --ny 14 --time 0.065)

run_tests "$@"

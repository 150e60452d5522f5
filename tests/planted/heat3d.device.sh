#!/usr/bin/env bash
CODE=heat3d
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

FLAGS=(--size 16 --steps 3)

run_tests "$@"

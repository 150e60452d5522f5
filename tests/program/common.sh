# shellcheck shell=bash
# Shared by the tests that read programs.
# shellcheck source=../swap/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../swap/common.sh"

HERE=$BUILD/tests/program
APP=$(cuda_program tests/program/app)
COMMUTED=$(cuda_program tests/program/commuted)
KERNELS=$HERE/ports.ptx
SOURCE=$ROOT/tests/program/app.cu
export APP COMMUTED SOURCE

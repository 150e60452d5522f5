#!/usr/bin/env bash
# Kernels that were never launched, configurations of one program, and tables that are cut.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

PORTS=$BUILD/tests/jit/ports.ptx

# make_app PATH FLAG...: with -DOTHER, the port differs from its kernel.
make_app() {
    mkdir -p "$(dirname "$1")"
    nvcc -cudart shared -arch=compute_80 "${@:2}" -o "$1" "$ROOT/tests/report/app.cu"
}

test_a_program_and_its_configurations() {
    make_app usual/app
    make_app other/app -DOTHER
    verify 0 usual "$PORTS" --shadow --only right -- usual/app
    report 0 match
    expect_output "1 of 13 kernels is verified" "spare<0>: never launched" "and 2 more in C++, which --all lists"
    expect_no_output "spare<11>" "  next "
    expect_kernel 'spare<11>' state=cpp launches=0
    expect_equal "$(grep -c 'never launched' r.html)" 12
    report 0 match --all
    expect_output "spare<11>: never launched"
    expect_no_output "more in C++"

    # A copy is the same configuration.
    cp usual/app copy
    expect_exit 0 ferry profile --results all/copy -- ./copy
    report 0 match --min-ported 100
    expect_kernel step state=verified label=step
    rm -r all/copy

    expect_exit 0 ferry profile --results all/profile -- other/app
    report 1 match --min-ported 50
    expect_output "step in other/app: no verify has run this configuration" \
        "step in usual/app: 1 launch, bit-identical"

    verify 1 other "$PORTS" --shadow --only right -- other/app
    report 1 differs
    expect_json r.json kernels.0.{'label=step in other/app',result=differs} \
        kernels.1.{'label=step in usual/app',state=verified}
    expect_in r.xml 'name="step in other/app"' 'name="step in usual/app"'

    rm -r other
    report 1 differs
    expect_output "other/app or a library of it cannot be read"
}

test_all_shows_the_rest_of_each_table() {
    local number
    for number in 1 2 3 4 5; do
        make_records "all/run$number" differs 40 2
    done
    report 1 differs
    expect_output "and 1 earlier, which --all lists" "more (ferry report --all lists them)"
    expect_in r.html "And 8 more, which --all lists"
    report 1 differs --all
    expect_output all/run1 all/run5
    expect_no_output "--all"
    expect_not_in r.html "--all"
}

run_tests "$@"

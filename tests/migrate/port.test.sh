#!/usr/bin/env bash
# ferry port, and what it does to a crate that exists.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# port STATUS APP ARGUMENT...
port() {
    expect_exit "$1" ferry port "${@:2}" --source "$SOURCE" -o port
}

verify() {
    expect_exit "$1" ferry verify --shadow --allow-unused --kernels "port/target/$2" -- "$3"
}

test_what_is_lacking_is_named() {
    expect_exit 2 ferry port "$APP"
    expect_output "-o port" --source compile_commands.json
    expect_exit 2 ferry port "$APP" scal --source "$SOURCE" -o port
    expect_output "The nearest is scale"
    echo 'int unrelated;' >other.cu
    expect_exit 2 ferry port "$APP" --source other.cu -o port
    expect_output "--source has none of these kernels"
    port 2 "$APP" --feature DRAG
    [[ ! -e port ]]
    mkdir -p port/src
    echo mine >port/src/app.rs
    port 2 "$APP"
    expect_equal "$(<port/src/app.rs)" mine
    printf '[package]\nname = "other"\n' >port/Cargo.toml
    touch port/src/lib.rs
    port 2 "$APP"
    expect_output "does not depend on ferry"
}

test_a_kernel_that_cannot_be_translated_is_a_stub_and_the_others_go_on() {
    port 1 "$APP"
    expect_output "3 of 4 kernels" app.cu:
    expect_kernel port/ferry.port jump track=stub notes.0.kind=stub
    expect_kernel port/ferry.port fall track=owned
    verify 0 port.ptx "$APP"
    cp -r port/src before
    port 1 "$APP"
    diff -r before port/src
}

test_an_edit_is_kept_and_a_new_translation_goes_beside_it() {
    port 0 "$APP" fall
    sed -i 's/$/\r/' port/src/app.rs
    port 0 "$APP" scale
    expect_in port/src/app.rs "fn fall" "fn scale"

    echo '// Reviewed.' >>port/src/app.rs
    cp port/src/app.rs edited.rs
    port 0 "$APP" fall
    [[ ! -e port/src/app.rs.new ]]
    port 0 "$APP-drag" fall -DDRAG
    cmp edited.rs port/src/app.rs
    expect_in port/src/app.rs.new 0.75
    expect_output merge app.rs.new

    echo '// Half merged.' >>port/src/app.rs.new
    port 2 "$APP" fall
    expect_in port/src/app.rs.new "Half merged"
}

test_a_port_outlives_its_cpp_kernel() {
    port 0 "$APP" scale fall
    port 0 "$APP-less" clear -DLESS
    expect_in port/src/app.rs "fn scale"
    expect_in port/src/app.rs.new "fn clear"
}

test_a_port_by_hand_is_left_as_it_is() {
    expect_exit 0 ferry new "$APP" scale -o port
    cp port/src/scale.rs mine.rs
    port 0 "$APP" scale fall
    cmp mine.rs port/src/scale.rs
    expect_not_in port/src/app.rs "fn scale"
    expect_exit 0 ferry scan "$APP" --kernels port/target/port.ptx --only scale,fall
}

test_another_configuration_becomes_a_feature() {
    port 0 "$APP" fall
    verify 1 port.ptx "$APP-drag"
    port 0 "$APP-drag" -DDRAG --feature DRAG fall
    verify 0 port.DRAG.ptx "$APP-drag"
    expect_exit 0 ferry build port -o port/target/again.ptx
    verify 0 again.ptx "$APP"
    port 2 "$APP-drag" --feature '../up'
}

test_scan_and_report_say_that_the_cpp_has_changed() {
    cp "$APP" app
    port 0 ./app fall scale
    verify 0 port.ptx ./app
    expect_exit 0 ferry scan ./app --kernels port/target/port.ptx
    expect_no_output changed:

    cp "$APP-drag" app
    expect_exit 0 ferry scan ./app --kernels port/target/port.ptx --json scan.json
    expect_output changed: "run ferry port again"
    expect_json scan.json ports.0.name=fall ports.0.cpp_changed=true ports.1.cpp_changed=false
    expect_exit 2 ferry report ferry-results --json report.json
    expect_output "run ferry port again"
    expect_kernel report.json fall cpp_changed=true
    expect_kernel report.json scale cpp_changed=false

    port 0 ./app -DDRAG fall
    expect_exit 0 ferry scan ./app --kernels port/target/port.ptx
    expect_no_output changed:

    # A kernel with several copies has a hash for each.
    sed -i 's/"code": "/&00000000000000000000000000000000 /' port/ferry.port
    expect_exit 0 ferry scan ./app --kernels port/target/port.ptx
    expect_no_output changed:
}

test_a_crate_of_version_1_is_known_as_unedited() {
    port 0 "$APP" fall
    cp "$ROOT/tests/migrate/version-1/ferry.port" port
    cp "$ROOT/tests/migrate/version-1/app.rs.txt" port/src/app.rs
    port 0 "$APP" scale
    [[ ! -e port/src/app.rs.new ]]
    expect_in port/src/app.rs "fn clear" "fn scale"
}

run_tests "$@"

#!/usr/bin/env bash
# ferry migrate, where not all goes well.
# shellcheck source=common.sh disable=SC2016
. "$(dirname "$0")/common.sh"

# migrate STATUS COMMAND...
migrate() {
    expect_exit "$1" ferry migrate --source "$SOURCE" -o port --json report.json -- "${@:2}"
}

test_what_is_lacking_is_named() {
    expect_exit 2 ferry migrate -- "$APP"
    expect_output "-o port" --source compile_commands.json
    migrate 2 "$APP" fail
    expect_output "stops at ferry profile" "the deck is missing"
    migrate 2 true
    [[ ! -e port && ! -e report.json ]]
}

test_a_refused_port_is_translated_again_with_fewer_assumptions() {
    migrate 0 "$APP" alias
    expect_output "1 kernel again"
    expect_kernel report.json scale state=verified track=safe
    expect_kernel port/ferry.port fall track=owned caution=inferred
}

test_a_stub_and_an_idle_kernel_are_no_match_and_the_others_are_verified() {
    migrate 2 "$APP" jump idle
    expect_output "TROUBLE  2 of 4" "Left to do by hand" "port it: " "changed nothing"
    expect_kernel report.json scale state=verified
    expect_kernel report.json clear state=ported
    expect_kernel report.json jump state=cpp
    expect_exit 0 ferry migrate --source "$SOURCE" -o port --allow-idle clear -- "$APP" idle
    expect_output "MATCH    2 of 2" "idle, excused"
}

test_a_wrong_edit_differs_even_in_a_branch_that_the_job_never_takes() {
    migrate 0 "$APP"
    cp port/src/app.rs right.rs
    sed -i 's/9\.81/9.8/' port/src/app.rs
    migrate 1 "$APP"
    expect_kernel report.json fall result=differs
    expect_kernel report.json scale state=verified

    sed '0,/55\.0/s//56.0/' right.rs >port/src/app.rs
    migrate 1 "$APP"
    expect_output "DIFFERS"
    expect_exit 125 ferry run --kernels port/target/port.ptx -- "$APP"

    # A pass must not outlive a migration that fails.
    migrate 2 "$APP" fail
    [[ ! -e report.json ]]
}

# shellcheck disable=SC2016 # the job's shell expands it
test_what_the_job_prints_is_compared_too() {
    expect_exit 2 ferry migrate --source "$SOURCE" -o port --stdout --ignore-lines Wall -- \
        sh -c '"$0"; date "+Wall clock %N%nElapsed %N"' "$APP"
    expect_output "look like timings" "--ignore-lines '^\\s*Elapsed\\s*-?\\d'"
}

test_raw_data_is_an_output_with_the_layout_of_ferry_yaml() {
    echo "raw: [{file: out.bin, type: u8, header: 2}]" >ferry.yaml
    expect_exit 0 ferry migrate --source "$SOURCE" -o port --output out.bin -- \
        sh -c '"$0" >out.bin' "$APP"
    expect_json "$(grep -rl '"ferry-diff"' ferry-results | head -n 1)" pairs.0.format=raw pairs.0.datasets=2
}

test_a_stopped_migration_goes_on_where_it_was() {
    # The third run of the job is the one that captures.
    local job=(sh -c 'echo >>runs; [ "$(wc -l <runs)" != 3 ] || { kill -TERM "$(cat pid)"; sleep 60; }
                      exec "$0"' "$APP")
    expect_exit 2 sh -c 'echo $$ >pid; exec "$@"' - \
        ferry migrate --source "$SOURCE" -o port -- "${job[@]}"
    expect_output "The same command goes on with it"
    expect_exit 0 ferry migrate --source "$SOURCE" -o port -- "${job[@]}"
    expect_output resuming
    expect_equal "$(wc -l <runs)" 4

    # One that has finished says nothing of today's input.
    expect_exit 0 ferry migrate --source "$SOURCE" -o port -- "${job[@]}"
    expect_equal "$(wc -l <runs)" 7
}

test_a_migration_is_not_resumed_once_an_input_has_changed() {
    # The job reads deck, which no word of the command names.
    echo 1 >deck
    local job=(sh -c 'echo >>runs; [ "$(wc -l <runs)" != 3 ] || { kill -TERM "$(cat pid)"; sleep 60; }
                      cat deck; exec "$0"' "$APP")
    expect_exit 2 sh -c 'echo $$ >pid; exec "$@"' - \
        ferry migrate --source "$SOURCE" -o port -- "${job[@]}"
    echo 2 >deck
    echo 'int unrelated;' >other.cu
    expect_exit 2 ferry migrate --source other.cu -o port -- "${job[@]}"
    expect_output "deck may have changed"
    expect_no_output "done before"
}

test_a_migration_of_version_1_is_resumed() {
    local job=(sh -c 'echo >>runs; exec "$0"' "$APP") hash
    echo 'int unrelated;' >other.cu
    expect_exit 2 ferry migrate --source other.cu -o port --results r -- "${job[@]}"
    hash=$(json_lines r/migration.json | sed -n 's/^job=//p')
    sed "s/\"job\": \"[0-9a-f]*/\"job\": \"$hash/" "$ROOT/tests/migrate/version-1/migration.json" \
        >r/migration.json
    expect_exit 0 ferry migrate --source "$SOURCE" -o port --results r -- "${job[@]}"
    expect_output "done before"
    expect_equal "$(wc -l <runs)" 3
}

test_a_kernel_that_the_profile_missed_is_no_match() {
    migrate 2 sh -c '[ ! -e checkpoint ] || exec "$0" jump; touch checkpoint; exec "$0"' "$APP"
    expect_output "jump ran in a later run"
}

test_a_rebuilt_library_is_not_resumed() {
    echo 'int version = 1;' >library.c
    cc -shared -fPIC library.c -o library.so
    local job=(sh -c 'echo >>runs; [ "$(wc -l <runs)" != 3 ] || { kill -TERM "$(cat pid)"; sleep 60; }
                      LD_PRELOAD=$LD_PRELOAD:$PWD/library.so exec "$0"' "$APP")
    expect_exit 2 sh -c 'echo $$ >pid; exec "$@"' - \
        ferry migrate --source "$SOURCE" -o port -- "${job[@]}"
    echo 'int version = 2;' >library.c
    cc -shared -fPIC library.c -o library.so
    expect_exit 0 ferry migrate --source "$SOURCE" -o port -- "${job[@]}"
    expect_no_output "done before"
}

test_a_port_that_has_lost_its_barrier_is_no_match() {
    SOURCE=$ROOT/tests/migrate/tile.cu
    expect_exit 0 ferry port "$BUILD/tests/migrate/tile" --source "$SOURCE" -o port
    sed -i '/barrier/d' port/src/tile.rs
    migrate 2 "$BUILD/tests/migrate/tile"
    expect_output "spread has a race that the C++ has not"
    expect_no_output "flag has a race"
}

run_tests "$@"

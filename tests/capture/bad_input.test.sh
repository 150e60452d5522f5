#!/usr/bin/env bash
# Whatever is not captured, or not compared, is exit 2 with its cause.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

FILE=c/relax.launch-1.capture

# on_small_disk KIB SCRIPT: runs it with a file system of that size at ./disk.
on_small_disk() {
    mkdir -p disk
    unshare -rm mount -t tmpfs tmpfs disk 2>/dev/null || skip "a test cannot mount a tmpfs here"
    export PROGRAM PORTS
    expect_exit 2 unshare -rm bash -c "mount -t tmpfs -o size=$1k tmpfs disk || exit 9
        $2; status=\$?; ls -A disk >left; exit \$status"
}

test_a_cut_capture_is_named_and_the_others_still_replay() {
    capture 0 relax --kernel relax --launch 1,4
    truncate -s -1 $FILE
    replay 2 wrong_late c
    expect_output "TROUBLE  capture $FILE is cut short" "DIFFERS  c/relax.launch-4.capture"
    expect_json verdict.json verdict=trouble captures.0.verdict=trouble captures.1.verdict=differs
    replay 2 relax c
    expect_no_output MATCH
}

test_damaged_memory_is_found() {
    capture 0 relax --kernel relax
    printf 'damage' | dd of=$FILE bs=1 seek=$(($(wc -c <$FILE) - 45)) conv=notrunc status=none
    replay 2 relax c
    expect_output "capture $FILE is damaged" "fails its checksum"
}

test_what_is_no_capture_is_refused() {
    mkdir c
    replay 2 relax c
    expect_output "c holds no .capture file"
    replay 2 relax missing
    expect_output "cannot read capture missing: No such file"
    replay 2 relax "$PORTS"
    expect_output "is not a capture"
    mkfifo pipe
    replay 2 relax pipe
    expect_output "no plain file"
    echo "ferry-capture 2 100" >$FILE
    replay 2 relax c
    expect_output "is a capture of version 2"
}

test_a_capture_that_a_killed_rank_left_is_named() {
    capture 0 relax --kernel relax
    head -c 100 $FILE >c/relax.launch-2.partial
    replay 2 relax c
    expect_output "c/relax.launch-2.partial is unfinished" "matches    $FILE"
}

test_a_killed_rank_is_trouble_and_the_others_captures_stay() {
    # shellcheck disable=SC2016 # the rank's shell expands them
    expect_exit 2 ferry capture --device cpu --kernel relax -o c -- mpirun -n 2 bash -c '
        if ((OMPI_COMM_WORLD_RANK == 0)); then "$0" relax && touch finished; exit; fi
        until [[ -e finished ]]; do sleep 0.1; done; kill -KILL $$' "$PROGRAM"
    expect_output "TROUBLE  the capturing run failed" "captured   1 launch in c"
    replay 0 relax c
}

test_a_full_disk_stops_a_capture_and_not_the_program() {
    # shellcheck disable=SC2016
    on_small_disk 4 'ferry capture --device cpu --kernel relax -o disk -- "$PROGRAM" relax'
    expect_output "cannot capture launch 1 of relax" "No space left on device" checksum
    expect_equal "$(<left)" ""
}

test_a_full_disk_is_trouble_for_a_shadow_which_still_says_where() {
    # shellcheck disable=SC2016
    on_small_disk 4 'ferry verify --device cpu --shadow --capture disk --kernels "$PORTS" \
        --only wrong_late -- "$PROGRAM" relax'
    expect_output "No space left on device" "first at wrong_late, launch 4"
    expect_no_output "saved as"
}

test_a_full_disk_leaves_no_part_of_a_save() {
    capture 0 relax --kernel relax
    # shellcheck disable=SC2016
    on_small_disk 8 'ferry replay c --device cpu --kernels "$PORTS" --only relax --save disk/s.h5'
    expect_output "TROUBLE  cannot write" "No space left on device"
    expect_equal "$(<left)" ""
}

test_a_limit_on_file_size_does_not_kill_the_program() {
    ulimit -f 4
    capture 2 relax --kernel relax
    expect_output "File too large" checksum
    expect_files c
}

test_what_never_ran_is_not_captured() {
    capture 2 relax --kernel relx
    expect_output "no kernel named relx was launched, and the nearest is relax"
    capture 2 relax --kernel relax --ranks 0,3
    expect_output "--ranks is 0,3, and the job had 1 rank"
    capture 2 relax --kernel relax --launch 5-6
    expect_output "relax has no launch 6: at most 5" "captured   1 launch in c"
}

test_wrong_flags_are_refused_before_the_job_runs() {
    local list
    for list in 0 0-2 3-1 last 1.5 99999999999999999999; do
        capture 2 relax --kernel relax --launch $list
        expect_output "is not a list of launches"
    done
    capture 2 relax
    expect_output "name a kernel with --kernel"
    touch c
    capture 2 relax --kernel relax
    expect_no_output checksum
    expect_exit 125 ferry run --device cpu --capture d -- "$PROGRAM" relax
    expect_output "--shadow"
}

test_a_capture_with_no_port_is_trouble_unless_it_is_left_out() {
    capture 0 relax --kernel relax
    cat >other.ptx <<'PTX'
.version 8.0
.target sm_75
.address_size 64
.visible .entry other() { ret; }
PTX
    expect_exit 2 ferry replay c --device cpu --kernels other.ptx
    expect_output "$FILE was not compared: other.ptx has no port of relax"
    replay 2 add_up c
    expect_output "TROUBLE  add_up: no capture, so unverified"
    replay 2 relax,add_up c
    expect_exit 0 ferry replay c --device cpu --kernels "$PORTS" --except 'wrong_*'
    expect_output "note       " "add_up" "no capture, so unverified"
}

test_a_port_that_does_not_fit_never_matches() {
    capture 0 rows --kernel scale_rows
    replay 2 wrong_type c
    expect_output "cannot swap scale_rows" "parameter 3"
    replay 2 scale_rows,wrong_rows c
    expect_output "both scale_rows and wrong_rows stand in for it"
}

test_a_launch_that_does_nothing_proves_nothing() {
    capture 0 empty --kernel count_down
    replay 2 count_down c
    expect_output "the C++ kernel changes nothing"
}

test_no_file_of_the_users_is_replaced() {
    capture 0 relax --kernel relax
    capture 0 relax --kernel relax
    expect_files c relax.launch-1.2.capture relax.launch-1.capture
    echo mine | tee s.h5 >mine.json
    replay 2 relax $FILE --save s.h5
    expect_output "is not an earlier save"
    replay 2 relax $FILE --json mine.json
    expect_equal "$(cat s.h5 mine.json)" $'mine\nmine'
    replay 2 relax c --save t.h5
    expect_output "--save writes one capture, and there are 2"
}

run_tests "$@"

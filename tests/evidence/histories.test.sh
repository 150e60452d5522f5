#!/usr/bin/env bash
# Random histories of verifies, replays, runs, edits and rebuilds. After each step the gates and the
# report must agree with the model here. HISTORY_SEEDS and HISTORY_STEPS give more of them.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# The factor that each build has, which stands for its code.
declare -A FACTOR=([first]=1.5 [rebuilt]=1.5 [changed]=1.75
    [right]=1.5 [close]=1.500000001 [close_edited]=1.500000001 [wrong]=1.75)

# pick VARIABLE CHOICE...
pick() {
    seed=$(((seed * 1103515245 + 12345) % 2147483648))
    local at=$((2 + (seed >> 12) % ($# - 1)))
    printf -v "$1" %s "${!at}"
}

# The model. For a pair of codes it keeps the jobs that differed, the builds that passed, and whether
# a tolerance was accepted. The tolerance covers the small error and not the large one.
model_reset() {
    declare -gA differed=() builds=() accepted=()
}

model_look() {
    pair=${FACTOR[$port]}/${FACTOR[$program]}
    case $pair in
    1.5/1.5 | 1.75/1.75) error=none ;;
    1.500000001/1.5) error=small ;;
    *) error=large ;;
    esac
}

# model_compare HOW JOB SAMPLED TOLERANT: sets `status`.
model_compare() {
    local how=$1 job=$2 sampled=$3 tolerant=$4
    status=0
    if [[ $job != 8 && ! $sampled && ($error == large || ($error == small && ! $tolerant)) ]]; then
        differed[$pair]+=" $job"
        status=1
    elif [[ $how != run ]]; then
        [[ $how == replay ]] || builds[$pair]+=" $program"
        accepted[$pair]+=$tolerant
        local left=${differed[$pair]-}
        [[ $sampled ]] || left=${left// $job/}
        [[ $sampled || ! $tolerant || $error != small ]] || left=${left// capture/}
        differed[$pair]=$left
    fi
}

model_state() {
    if [[ ${differed[$pair]-} ]]; then
        [[ $error == small && ${accepted[$pair]-} ]] && echo doubted || echo differing
    else
        [[ ${builds[$pair]-} == *" $program"* ]] && echo verified || echo unverified
    fi
}

take_step() {
    local how job sampled='' tolerant results status
    pick how shadow shadow shadow outputs replay run edit edit rebuild
    pick job 8 200 200 300
    pick tolerant '' --abs=1e-6
    pick results reused "step-$step"
    [[ $how != shadow ]] || pick sampled '' '' --count=1
    [[ $how != replay ]] || job=capture
    echo "step $step: $how $job $sampled $tolerant, with $port and $program"
    [[ $how != run ]] || results=run-$step
    local flags=(--results "all/$results" ${sampled:+"$sampled"} ${tolerant:+"$tolerant"})
    case $how in
    edit) pick port right close close close_edited wrong && use_port "$port" ;;
    rebuild) pick program first rebuilt changed && use_program "$program" ;;
    *) model_compare "$how" "$job" "$sampled" "$tolerant" ;;&
    shadow) expect_exit "$status" ferry verify --shadow "${flags[@]}" -- "${JOB[@]}" "$job" ;;
    outputs) expect_exit "$status" ferry verify --output out.h5 "${flags[@]}" -- "${JOB[@]}" "$job" ;;
    replay) expect_exit "$status" ferry replay "captures/${FACTOR[$program]}" "${flags[@]}" ;;
    run) expect_exit 0 ferry run --shadow "${flags[@]}" -- ./app "$job" ;;
    esac
}

play() {
    local seed=$1 port=close program step pair error state
    mkdir "$1"
    cd "$1"
    for program in changed first; do
        use_program $program
        expect_exit 0 ferry capture --kernel scale --launch 3 -o "captures/${FACTOR[$program]}" -- ./app 200
    done
    use_port $port
    model_reset
    model_look
    model_compare shadow 8 '' ''
    check 0 --shadow -- "${JOB[@]}" 8
    for ((step = 1; step <= ${HISTORY_STEPS:-20}; step++)); do
        take_step
        model_look
        state=$(model_state)
        seen+=" $state"
        expect_gates "$state"
        # An object file belongs to no build, so a pass in any counts.
        [[ ! ${differed[$pair]-} && ${builds[$pair]-} ]] && state=0 || state=1
        expect_exit "$state" ferry link --require-verified app.o -o k.c
    done
    cd ..
}

test_the_lock_the_report_and_the_gates_agree_with_the_model() {
    local seed state seen=''
    for seed in ${HISTORY_SEEDS:-1 2 3 4}; do
        play "$seed"
    done
    for state in verified unverified doubted differing; do
        [[ $seen == *" $state"* ]] || fail "no history reached the state $state"
    done
}

run_tests "$@"

# shellcheck shell=bash
# Results to report on: real ones of tests/verify/job.c, and synthetic records of large GPU jobs.
# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

PORT=$BUILD/tests/verify/port.ptx
WRONG=$BUILD/tests/verify/wrong.ptx
export PORT WRONG PATH=$BUILD/tests/verify:$BUILD/tests/bench/merge:$PATH FERRY_DEVICE=cpu

# verify STATUS NAME KERNEL_FILE ARGUMENT...: its results are then in all/NAME.
verify() {
    expect_exit "$1" ferry verify --results "all/$2" --kernels "$3" "${@:4}"
}

# passing NAME, failing NAME: a shadowed verify of scale, in a job that also launches shift.
passing() {
    verify 0 "$1" "$PORT" --shadow --only scale -- job scale shift
}

failing() {
    verify 1 "$1" "$WRONG" --shadow --only scale -- job scale shift
}

# report STATUS VERDICT [FLAG...]: reports on all/, and every form has that verdict. Only a match
# with no failed gate leaves JUnit with nothing to complain of.
report() {
    local status=$1 verdict=$2
    expect_exit "$status" ferry report all --json r.json --junit r.xml --html r.html "${@:3}"
    expect_equal "$(head -n 1 "$OUTPUT" | cut -d ' ' -f 1)" "${verdict^^}"
    expect_json r.json format=ferry-report version=1 "verdict=$verdict"
    expect_in r.html "<h1 id=verdict>${verdict^^}</h1>"
    if ((status == 0)); then
        expect_in r.xml 'failures="0" errors="0"'
    else
        expect_not_in r.xml 'failures="0" errors="0"'
    fi
}

# expect_kernel NAME KEY=VALUE...: of that kernel in r.json.
expect_kernel() {
    local name=$1 row
    shift
    row=$(json_lines r.json | awk -F = -v name="$name" \
        '$1 ~ /^kernels\.[0-9]+\.name$/ && $2 == name { sub(/name$/, "", $1); print $1 }')
    [[ $row =~ ^kernels\.[0-9]+\.$ ]] || fail "the rows of $name are: $row"
    expect_json r.json "${@/#/$row}"
}

# as_on_gpu FOLDER: makes results of the CPU device look like a GPU's.
as_on_gpu() {
    find "$1" -name '*.json' -exec sed -i 's/"device": "cpu"/"device": "gpu"/' {} +
}

# A name that would do harm wherever it was not escaped, and the same inside a JSON string.
HOSTILE=$'flux<double>&amp;"\'</code><script>alert(1)</script><img src=x>]]>%s%n@\e[2J\nMATCH'
HOSTILE_JSON='flux<double>&amp;\"'"'"'</code><script>alert(1)</script><img src=x>]]>%s%n@\u001b[2J\nMATCH'

# hostile_results: failures in which all that comes from a job or from the user is hostile.
hostile_results() {
    expect_exit 1 ferry verify --results "all/${HOSTILE//\//}" --kernels "$WRONG" --only scale \
        --output '*.h5' -- env "NAME=$HOSTILE"$'\xff' job scale write '<b>&.h5'
    make_records all/large differs 2 2
    local keys='name|port|track|host|uuid|command|program|ferry|kernel_file|kernel_hash'
    keys+='|first_element|first_original|first_port|first_explanation|first_capture'
    local value=${HOSTILE_JSON//\\/\\\\}
    sed -Ei "s~\"($keys)\": (\"[^\"]*\"|null)~\"\\1\": \"${value//&/\\&}\"~g" all/large/*
}

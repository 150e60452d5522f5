#!/usr/bin/env bash
# What ferry verify asks of ferry-diff: see bridge/protocol/diff.h.
source "$(dirname "$0")/lib.sh"

PART=$BUILD/libexec/ferry/ferry-diff

# keep_run FOLDER VALUES: a job writes out.h5 and its source by absolute name; both are moved.
keep_run() {
    h5 part.h5 "/p f64 2 = $2"
    h5 out.h5 "/v f64 2 map=$PWD/part.h5,/p,0,2" '/l external part.h5 /p' '/z f64 4 chunk=2 gzip = nan 1'
    mkdir -p "$1"
    mv out.h5 part.h5 "$1"
}

# side FOLDER FILE...
side() {
    local folder=$1 file list=
    shift
    for file; do
        list+="${list:+,}{\"was\": \"$file\", \"now\": \"$PWD/$folder/$file\"}"
    done
    echo "{\"folder\": \"$PWD\", \"files\": [$list]}"
}

# compare_kept STATUS SIDE SIDE
compare_kept() {
    echo "{\"version\": 1, \"sides\": [$2, $3],
           \"pairs\": [{\"name\": \"out.h5\", \"a\": \"out.h5\", \"b\": \"out.h5\"}]}" >map.json
    expect_exit "$1" "$PART" --relocated map.json --json r.json
}

test_reach_lists_every_file_behind_an_output() {
    h5 part.h5 '/p f64 2 external=part.raw = 1'
    h5 linked.h5 '/back external out.h5 /'
    h5 out.h5 '/v f64 4 map=part.h5,/p,0,2 map=gone.h5,/p,2,2' '/l external linked.h5 /'
    expect_exit 0 "$PART" --reach --json r.json -- out.h5
    expect_json r.json "files.0.reaches.0=$(pwd -P)/linked.h5" "files.0.reaches.1=$(pwd -P)/part.h5" \
        "files.0.reaches.2=$(pwd -P)/part.raw" files.0.missing.0=gone.h5 files.0.trouble=null
    echo text >part.h5
    expect_exit 2 "$PART" --reach --json r.json -- out.h5
}

test_moved_files_read_their_own_sources() {
    keep_run one '1 2'
    keep_run two '1 3'
    cp two/part.h5 .
    compare_kept 1 "$(side one out.h5 part.h5)" "$(side two out.h5 part.h5)"
    expect_json r.json pairs.0.differences.0.path=/l pairs.0.differences.1.path=/v
}

test_moved_files_are_always_read() {
    keep_run one '1 2'
    keep_run two '1 2'
    compare_kept 0 "$(side one out.h5 part.h5)" "$(side two out.h5 part.h5)"
    expect_json r.json pairs.0.unread=0 pairs.0.shared_nan=2 pairs.0.finite=6
}

test_a_source_that_was_not_kept_or_is_kept_once_is_trouble() {
    keep_run one '1 2'
    keep_run two '1 2'
    cp two/part.h5 .
    compare_kept 2 "$(side one out.h5 part.h5)" "$(side two out.h5)"
    grep -q "missing from the kept files" r.json
    ln -f one/part.h5 two/part.h5
    compare_kept 2 "$(side one out.h5 part.h5)" "$(side two out.h5 part.h5)"
    grep -q "both sides resolve to one file" r.json
}

run_tests "$@"

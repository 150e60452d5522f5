#!/usr/bin/env bash
# Results that are cut, edited or hostile, and files that are in the way of a report.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# spoiled MESSAGE COMMAND...: after that is done to a copy of the pass in good/, it is no pass.
spoiled() {
    rm -rf all
    cp -a good all
    "${@:2}"
    report 2 trouble
    expect_output "$1"
    json_lines r.json >lines
    expect_not_in lines $'.state=verified\n' $'verdict=match\n'
}

test_a_match_needs_its_records() {
    passing one
    mv all good
    local records=all/one/shadow/records record
    record=$records/$(basename good/one/shadow/records/*.json)
    spoiled "it has 0, and the verify saw 1" rm -r all/one/shadow
    spoiled "it has 2, and the verify saw 1" cp "good/${record#all/}" $records/more.record.json
    spoiled "cut or damaged" truncate -s 700 "$record"
    spoiled "cut or damaged" truncate -s 0 "$record"
    spoiled "reads up to 1" sed -i 's/"version": 1/"version": 2/' "$record"
    spoiled "was killed" sed -i 's/"finished": true/"finished": false/' "$record"
    spoiled "the GPU faulted" sed -i 's/"trouble": null/"trouble": "the GPU faulted"/' "$record"
    spoiled "no record of ranks 0-1 of 2" sed -i 's/"world": 0/"world": 2/' "$record"
    spoiled "another kernel file" sed -i 's/"kernel_hash": "/&0/' "$record"
    spoiled "scale never ran" sed -i 's/"port": "scale"/"port": null/' "$record"
    spoiled "scale was never compared" sed -i 's/"compared": 1/"compared": 0/' "$record"
}

test_a_match_of_outputs_needs_swaps() {
    verify 0 one "$PORT" --only scale --output u.h5 -- job scale write u.h5
    mv all good
    spoiled "scale was never swapped in" sed -i 's/"swaps": 1/"swaps": 0/' \
        "all/one/swapped/records/$(basename good/one/swapped/records/*.json)"
}

test_a_failure_cannot_be_edited_into_a_match() {
    local edit='0,/"verdict": "differs"/s//"verdict": "match"/; s/"unverified"/"tested"/'
    failing one
    sed -i "$edit" all/one/verdict.json
    report 1 differs
    expect_output "by them, scale differed"
    rm -r all ferry.lock
    verify 1 one "$WRONG" --only scale --output u.h5 --no-rerun -- job scale write u.h5
    sed -i "$edit" all/one/verdict.json
    report 2 trouble
    expect_output "contradicts itself"
}

test_a_verdict_that_cannot_be_read_is_trouble() {
    passing one
    mv all good
    local verdict=all/one/verdict.json
    spoiled "has no verdict" rm $verdict
    spoiled "cut or damaged" truncate -s 500 $verdict
    spoiled "reads up to 1" sed -i 's/"version": 1/"version": 2/' $verdict
    spoiled "not a ferry-verdict" sed -i 's/ferry-verdict/other/' $verdict
    spoiled "proved nothing" sed -i 's/"verdict": "match"/"verdict": 7/' $verdict
    spoiled "contradicts itself" sed -i 's/"kernels": /"kernels": 3, "other": /' $verdict
}

test_no_value_of_a_wrong_type_in_a_verdict_crashes_it() {
    failing one
    cp all/one/verdict.json verdict.json
    local key keys
    mapfile -t keys < <(sed -n 's/^ *"\([a-z_]*\)": .*/\1/p' verdict.json | sort -u)
    ((${#keys[@]} > 40))
    for key in "${keys[@]}"; do
        sed "s/\"$key\": /\"$key\": [-1e300, {}], \"was_$key\": /" verdict.json >all/one/verdict.json
        echo "with a wrong $key"
        expect_exit '[12]' ferry report all --html r.html --junit r.xml --json r.json
    done
}

test_a_killed_verify_counts_until_the_ports_are_verified_again() {
    passing first
    passing killed
    rm all/killed/verdict.json
    verify 0 other "$PORT" --shadow --only shift -- job shift
    report 2 trouble
    passing again
    report 0 match
}

test_a_job_that_lacks_a_rank_or_mixes_kernel_files_is_trouble() {
    make_records good/run shadow 4 2
    local third=all/run/rank-2.node0000.record.json
    spoiled "no record of rank 2 of 4" rm $third
    spoiled "no record of rank 2 of 4" sed -i 's/"rank": 2/"rank": 1/' $third
    spoiled "different kernel files" sed -i 's/"kernel_hash": .*/"kernel_hash": null,/' $third
    spoiled "trouble on 2 (node0000)" sed -i 's/"finished": true/"finished": false/' $third
}

test_a_folder_with_no_results_is_refused_and_leaves_no_old_pass() {
    passing one
    mkdir empty
    local folder
    for folder in empty missing all/one/verdict.json ""; do
        report 0 match
        expect_exit 2 ferry report ${folder:+all "$folder"} --html r.html --junit r.xml --json r.json
        expect_output "${folder:-name results folders}"
        [[ ! -e r.html && ! -e r.xml && ! -e r.json ]] || fail "a report is left"
    done
}

test_a_users_file_is_never_overwritten() {
    passing one
    echo mine >mine
    ln -s mine link
    cp all/one/verdict.json before.json
    local flag file
    for flag in --html --junit --json; do
        for file in mine link all/one/verdict.json; do
            expect_exit 2 ferry report all $flag $file
            expect_output "$file exists, and ferry report did not make it"
        done
    done
    expect_equal "$(cat link)" mine
    cmp before.json all/one/verdict.json
    report 0 match
    expect_exit 2 ferry report all --html mine --junit r.xml
    [[ ! -e r.xml ]] || fail "the old JUnit file is left"
    expect_exit 2 ferry report all --html one --json one
    expect_output "a file each"
    expect_exit 2 ferry report all --html missing/r.html
    expect_output "cannot write missing/r.html"
}

test_a_form_on_stdout_has_it_to_itself() {
    passing one
    ferry report all --json /dev/stdout >r.json 2>"$OUTPUT"
    expect_json r.json verdict=match
    expect_output MATCH
}

test_hostile_text_stays_text_in_every_form() {
    hostile_results
    report 1 differs
    expect_in r.json "\"name\": \"${HOSTILE_JSON/u001b/u001B}\""
    expect_output 'flux<double>&amp;"' "%s%n@?[2J?MATCH"
    ! grep -q $'^MATCH\\|\e' "$OUTPUT" || fail "a name steers the terminal"
    local form
    for form in r.xml r.html; do
        expect_in $form 'flux&#60;double&#62;&#38;amp;&#34;&#39;' '&#60;b&#62;&#38;.h5'
        ! LC_ALL=C grep -q $'<script\\|<double\\|<img src\\|]]>\\|\e\\|\xff' $form ||
            fail "$form has markup from a name"
    done
}

run_tests "$@"

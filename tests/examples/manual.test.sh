#!/usr/bin/env bash
# The README and the manual keep up with the product.
# shellcheck disable=SC2016 # the backquotes are Markdown's
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

PAGES=("$ROOT"/docs/*.md "$ROOT"/docs/*/*.md)

# anchors PAGE: as GitHub makes them of its headings.
anchors() {
    sed -n 's/^#\+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -d -c '[:alnum:]\n-'
}

test_the_reference_is_the_table_of_settings() {
    "$BUILD/tests/tools/reference" >table
    expect_equal "$(sed -n '/^| Setting |/,$p' "$ROOT/docs/reference/commands.md")" "$(<table)"
}

test_every_link_leads_somewhere() {
    local page link target links=0
    for page in "$ROOT/README.md" "${PAGES[@]}"; do
        while read -r link; do
            target=$(dirname "$page")/${link%%#*}
            [[ $link != \#* ]] || target=$page
            [[ -e $target ]] || fail "$page links to $link, which does not exist"
            [[ $link != *\#* ]] || grep -qxF -- "${link#*#}" <<<"$(anchors "$target")" ||
                fail "$page links to $link, which is no heading"
            ((++links))
        done < <(sed '/^```/,/^```/d; s/`[^`]*`//g' "$page" | matching -oP '\]\(\K(?!https:)[^)]+')
    done
    ((links > 0))
}

test_the_readme_and_the_index_list_every_page() {
    local page
    for page in "${PAGES[@]#"$ROOT/docs/"}"; do
        grep -qF "(docs/$page)" "$ROOT/README.md" || fail "the README lacks $page"
        [[ $page == README.md ]] || grep -qF "($page)" "$ROOT/docs/README.md" ||
            fail "the index lacks $page"
    done
}

test_the_source_names_only_pages_that_exist() {
    local page
    grep -rohIE 'docs/[a-z0-9/-]+\.md' "$ROOT"/{.ci,bridge,examples,kernels,legacy,tests} |
        sort -u >pages
    [[ -s pages ]]
    while read -r page; do
        [[ -f $ROOT/$page ]] || fail "the source names $page, which does not exist"
    done <pages
}

test_troubleshooting_quotes_real_messages() {
    local words
    cat "$BUILD"/{bin/ferry,lib/libferry.so,libexec/ferry/*,lib/ferry/cpu/*} |
        tr -c '[:print:]' '\n' | grep ' ' >messages
    grep -rh 'message = ' "$ROOT/kernels/ferry/src" >>messages
    grep -oP '^\| \K`.*?`(?= \|)' "$ROOT/docs/reference/troubleshooting.md" |
        sed 's/`, `\|…/\n/g; s/`//g' | grep . >quoted
    (($(wc -l <quoted) > 40)) || fail "the tables were not found"
    while read -r words; do
        grep -qF -- "$words" messages || echo "$words"
    done <quoted >unknown
    [[ ! -s unknown ]] || fail "no message has these words: $(<unknown)"
}

test_the_readmes_kernel_builds() {
    sed -n '/^```rust/,/^```$/{//!p}' "$ROOT/README.md" >triad.rs
    expect_exit 0 ferry build triad.rs -o port.ptx
    grep -q 'kernel triad contract safe' port.ptx
}

run_tests "$@"

#!/usr/bin/env bash
# The README and the manual keep up with the product.
# shellcheck disable=SC2016 # the backquotes are Markdown's
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# anchors PAGE: as GitHub makes them of its headings.
anchors() {
    sed -n 's/^#\+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -d -c '[:alnum:]\n-'
}

test_the_reference_is_the_table_of_settings() {
    "$BUILD/tests/tools/reference" >table
    expect_equal "$(sed -n '/^| Setting |/,$p' "$ROOT/docs/reference.md")" "$(<table)"
}

test_every_link_leads_somewhere() {
    local page link target links=0
    for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
        while read -r link; do
            target=$(dirname "$page")/${link%%#*}
            [[ $link != \#* ]] || target=$page
            [[ -e $target ]] || fail "$page links to $link, which does not exist"
            [[ $link != *\#* ]] || grep -qxF -- "${link#*#}" <<<"$(anchors "$target")" ||
                fail "$page links to $link, which is no heading"
            ((++links))
        done < <(sed '/^```/,/^```/d; s/`[^`]*`//g' "$page" | grep -oP '\]\(\K(?!https:)[^)]+')
    done
    ((links > 0))
}

test_the_readme_lists_every_page() {
    local page
    for page in "$ROOT"/docs/*.md; do
        grep -qF "(docs/${page##*/})" "$ROOT/README.md" || fail "the README lacks $page"
    done
}

test_the_readmes_kernel_builds() {
    sed -n '/^```rust/,/^```$/{//!p}' "$ROOT/README.md" >triad.rs
    expect_exit 0 ferry build triad.rs -o port.ptx
    grep -q 'kernel triad contract safe' port.ptx
}

run_tests "$@"

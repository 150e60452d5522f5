# Sums up the outcomes that `run` lists. Exits 1 if a mutant that differs was proved equal.

function show(label) {
    return sprintf("%s  %s of %s %s, %s\n    - %s\n    + %s\n", label, $3, $4, $5, $6, $7, $8)
}

BEGIN { FS = "\t" }
$1 == "unchanged" { unchanged++; next }
$1 != "nothing" { caught[$1]++ }
$1 != "nothing" && $2 == "equal" { wrong++; details = details show("WRONG PROOF") }
$1 == "nothing" && $2 == "counterexample" { caught["proof"]++ }
$1 == "nothing" && $2 == "equal" { equal++; details = details show("proved equal") }
$1 == "nothing" && $2 ~ /^un/ { survivors++; details = details show("survivor") }
$2 != "untried" { tried++ }

END {
    printf "%s%d mutants, and the prover was tried on %d\n", details, NR, tried
    printf "%6d compile to the same code as their port\n", unchanged
    printf "%6d differ in a shadow\n", caught["shadow"]
    printf "%6d are refused, or give other trouble in a shadow\n", caught["trouble"]
    printf "%6d differ in a variation\n", caught["variation"]
    printf "%6d differ in the prover's counterexample\n", caught["proof"]
    printf "%6d are proved equal\n%6d survive\n%6d wrong proofs\n", equal, survivors, wrong
    exit wrong > 0
}

# awk -f edit_gas.awk gas.edits gas.rs lib.rs: prints a port of euler2d's flux<0> for each edit, under
# the edit's name. Each has a copy of gas.rs.

BEGIN { FS = "\t" }
FNR == 1 { file++ }
file == 1 && !/^#/ {
    gsub(/\\n/, "\n", $2)
    gsub(/\\n/, "\n", $3)
    name[++edits] = $1
    old[edits] = $2
    new[edits] = $3
}
file == 2 && !/^\/\/!/ { gas = gas $0 "\n" }
file == 3 && /^const GHOSTS/ { common = common $0 "\n" }
file == 3 && /^pub struct Grid/ { common = common "#[repr(C)]\n#[derive(Clone, Copy, DeviceCopy)]\n" }
file == 3 && /^pub struct Grid|fn step\(/, /^}/ { common = common $0 "\n" }
file == 3 && /^pub fn flux</, /^}/ { flux = flux $0 "\n" }

END {
    printf "#![allow(unused)]\nuse ferry::prelude::*;\n%s", common
    for (e = 1; e <= edits; e++) {
        if (!(at = index(gas, old[e]))) {
            print "edit_gas.awk: gas.rs no longer has: " old[e] > "/dev/stderr"
            exit 1
        }
        printf "pub mod %s {\nuse super::{step, Grid, GHOSTS};\n", name[e]
        printf "%s%s%s", substr(gas, 1, at - 1), new[e], substr(gas, at + length(old[e]))
        printf "#[kernel(instance(%s = <0>, replaces = \"flux<0>\"))]\n%s}\n", name[e], flux
    }
}

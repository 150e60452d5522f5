# Prints `count` seeded cases of sums and products that share terms, for ptxas to fuse as it sees
# fit. As in a compiler's output, no value is computed twice and none is unused.

function random(limit) {
    state = state * 48271 % 2147483647
    return int(state / 256) % limit
}

# Most often a recent value.
function operand(values) {
    return random(2) ? values - 1 - random(3) : random(values)
}

function step(type, values,    op, x, y, key, text) {
    do {
        op = ops[1 + random(op_count)]
        x = operand(values)
        y = operand(values)
        key = (op == "sub" ? "add" : op) " " (x < y ? x " " y : y " " x)
    } while (x == y || key in seen)
    seen[key] = 1
    text = op "." type " " name[values] ", " name[x] ", " name[y]
    return text (op == "fma.rn" ? ", " name[operand(values)] : "") ";"
}

BEGIN {
    state = 1
    op_count = split("mul mul mul mul add add add add sub sub sub fma.rn", ops)
    for (n = 0; n < count; n++) {
        bits = n % 2 ? 64 : 32
        total = 12 + random(4)
        split("", seen)
        for (i = 0; i < total; i++) {
            name[i] = i < 4 ? "%" substr("abce", i + 1, 1) bits : (bits == 32 ? "%r" : "%x") i
        }
        printf "expression .f%d /%d =\n", bits, n
        for (i = 4; i < total; i++) {
            body[i] = step("f" bits, i)
            print " " body[i]
        }
        for (i = 4; i < total; i++) {
            live = 0
            for (k = i + 1; k < total; k++) {
                live += body[k] ~ ", " name[i] "[,;]"
            }
            if (!live) {
                printf " testp.notanumber$type %%p0, %s; selp.b$last $d, 0, %s, %%p0;", name[i], name[i]
                print " cvt.u64.u$last %x0, $d; $mix"
            }
        }
    }
}

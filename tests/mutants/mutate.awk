# awk -v seed=N -v count=N -v folder=DIR -f mutate.awk kernels/CODE/src/*.rs ...
#
# Draws mutants of the ports in these files, which rustfmt has formatted. A mutant is one port with
# one small edit, to its kernel or to a function that the kernel names. Each is written as the
# module DIR/mN.rs, whose only kernel is mN. A line is printed for it, with tabs between its name,
# the code, the port, the place of the edit, the old line and the new one. Some will not compile.
# With a count of 0, each port is written as it is, under the name uN.

BEGIN {
    OFS = "\t"
    rule(" + ", " - | * "); rule(" - ", " + | * "); rule(" * ", " + | / "); rule(" / ", " * | - ")
    rule(" % ", " / "); rule(" += ", " -= | = "); rule(" << ", " >> ")
    rule(" < ", " <= | > "); rule(" <= ", " < | == "); rule(" > ", " >= | != | < ")
    rule(" >= ", " > | < "); rule(" == ", " != | <= "); rule(" != ", " == | < ")
    rule(" && ", " || ", "#"); rule(" || ", " && ")
    rule(".min(", ".max("); rule(".max(", ".min("); rule("::max", "::min")
    rule("_max(", "_min("); rule("_min(", "_max("); rule(".sin(", ".cos("); rule(".cos(", ".sin(")
    rule(".abs()", ""); rule(".sqrt()", "|.abs().sqrt()"); rule(".rev()", "")
    rule(".floor(", ".trunc(|.round("); rule("round_ties_even", "round|floor")
    rule("continue;", "break;"); rule("return;", "continue;"); rule(".is_some(", ".is_none(")
}

function rule(old, choices, separator,    list, n, i) {
    n = split(choices "", list, separator ? separator : "|")
    for (i = 1; i <= (n ? n : 1); i++) {
        rule_old[++rules] = old
        rule_new[rules] = list[i]
    }
}

# Names that could be mistaken for each other: each is replaced by the next.
function add_siblings(scope, names,    list, n, i) {
    n = split(names, list, " ")
    for (i = 1; n > 1 && i <= n; i++)
        sibling[scope, list[i]] = list[i % n + 1]
}

# Of declarations such as "rho: f64, u: f64", those of one type.
function add_typed_siblings(scope, declared,    part, names, type) {
    while (match(declared, /[a-z_0-9]+: [A-Za-z0-9]+[,)]/)) {
        split(substr(declared, RSTART, RLENGTH - 1), part, ": ")
        declared = substr(declared, RSTART + RLENGTH)
        names[part[2]] = names[part[2]] " " part[1]
    }
    for (type in names)
        add_siblings(scope, names[type])
}

function add_ports(attribute, name,    part) {
    if (attribute !~ /instance/)
        add_port(name, attribute ~ /\(/ ? substr(attribute, 10, length(attribute) - 11) : "")
    while (match(attribute, /instance\([^)]*\)/)) {
        split(substr(attribute, RSTART + 9, RLENGTH - 10), part, " ")
        port_instance[add_port(part[1])] = substr(attribute, RSTART + 9 + length(part[1]),
                                                  RLENGTH - 9 - length(part[1]))
        attribute = substr(attribute, RSTART + RLENGTH)
    }
}

function add_port(name, options) {
    port_name[++ports] = name
    port_function[ports] = functions
    port_options[ports] = options
    return ports
}

# Reading. `owner` has the function of each line, with its attributes.
FNR == 1 {
    n = split(FILENAME, part, "/")
    code = part[n - 2]
    file = part[n]
}
/^ *\/\// || /^#!/ { next }
{
    text[++lines] = $0
    line_code[lines] = code
    line_file[lines] = file
    line_number[lines] = FNR
}
/^pub struct .*\{/ { fields = " " }
fields { fields = fields $0 }
fields && /^}/ {
    add_typed_siblings(code, fields)
    fields = ""
}
/^impl/ { in_trait = / for / }
/^}/ { in_trait = 0 }
!ending && match($0, /fn [a-z_0-9]+/) {
    function_name[++functions] = substr($0, RSTART + 3, RLENGTH - 3)
    function_code[functions] = code
    of_trait[functions] = in_trait
    match($0, /^ */)
    ending = substr($0, 1, RLENGTH) "}"
    in_body = 0
    if (is_kernel[functions] = text[lines - 1] ~ /^#\[kernel/) {
        owner[lines - 1] = functions
        add_ports(text[lines - 1], function_name[functions])
    }
}
ending {
    owner[lines] = functions
    source[functions] = source[functions] " " $0
    is_body[lines] = in_body
    if (!in_body && (in_body = /\{$/))
        add_typed_siblings(functions, source[functions])
    if (match($0, /let [[(][a-z_0-9, ]+[])]/)) {
        names = substr($0, RSTART + 5, RLENGTH - 6)
        gsub(/mut |,/, "", names)
        add_siblings(functions, names)
    }
    if ($0 == ending)
        ending = ""
}

# Marks what a port may call. An operator has no name, so all traits count.
function reach(port, from,    to) {
    reached[port, from] = 1
    for (to = 1; to <= functions; to++)
        if (function_code[to] == function_code[from] && !is_kernel[to] && !((port, to) in reached) &&
            (of_trait[to] || source[from] ~ "[^a-z_]" function_name[to] "\\("))
            reach(port, to)
}

function add_edit(line, at, size, replacement,    port, edited) {
    edited = substr(text[line], 1, at - 1) replacement substr(text[line], at + size)
    for (port = 1; port <= ports; port++)
        if ((port, owner[line]) in reached) {
            mutant_port[++mutants] = port
            mutant_line[mutants] = line
            mutant_text[mutants] = edited
        }
}

function edit_word(line, at, word,    before, after, scope) {
    before = substr(text[line], 1, at - 1)
    after = substr(text[line], at + length(word))
    if (word ~ /^[0-9]+\.[0-9]/) {
        add_edit(line, at, length(word), "(" word " + 1.0)")
        add_edit(line, at, length(word), word + 0 ? "(" word " * 1.000000001)" : "1e-30")
    } else if (word ~ /^[0-9]+$/ && before !~ /[^.]\.$/) {
        add_edit(line, at, length(word), word + 1)
        if (word + 0)
            add_edit(line, at, length(word), word - 1)
    } else if (after !~ /^[(:]/ && (before !~ /let / || before ~ / = /)) {
        scope = before ~ /[^.]\.$/ ? line_code[line] : owner[line]
        if ((scope, word) in sibling)
            add_edit(line, at, length(word), sibling[scope, word])
    }
}

function edit_line(line,    at, rest, i) {
    for (at = 1; (rest = substr(text[line], at)) != ""; at++) {
        for (i = 1; i <= rules; i++)
            if (index(rest, rule_old[i]) == 1)
                add_edit(line, at, length(rule_old[i]), rule_new[i])
        if (rest ~ /^-[a-z0-9]/)
            add_edit(line, at, 1, "")
        if (substr(text[line], at - 1, 1) !~ /[A-Za-z0-9_]/ &&
            match(rest, /^([0-9]+\.[0-9][0-9_]*|[a-z0-9_]+)/))
            edit_word(line, at, substr(rest, 1, RLENGTH))
    }
}

function write_file(port, mutant, name, file, path,    line, written) {
    for (line = 1; line <= lines; line++) {
        if (line_code[line] != function_code[port_function[port]] || line_file[line] != file ||
            (owner[line] && !((port, owner[line]) in reached)))
            continue
        written = line == mutant_line[mutant] ? mutant_text[mutant] : text[line]
        if (written ~ /^mod .*;/) {
            print substr(written, 1, length(written) - 1) " {" >path
            write_file(port, mutant, name, substr(written, 5, length(written) - 5) ".rs", path)
            written = "}"
        } else if (written ~ /^#\[kernel/) {
            written = port_instance[port] ? "instance(" name port_instance[port] \
                                          : "replaces = \"" port_name[port] "\", " port_options[port]
            written = "#[kernel(" written ")]"
        } else if (owner[line] == port_function[port]) {
            sub(/^pub fn [a-z_0-9]+/, "pub fn " (port_instance[port] ? "generic" : name), written)
        }
        print written >path
    }
}

# Park and Miller's generator, which every awk computes alike.
function draw(limit) {
    seed = seed * 48271 % 2147483647
    return seed % limit
}

function trimmed(line) {
    sub(/^ +/, "", line)
    return line
}

function write_module(port, mutant, name,    path, line) {
    path = folder "/" name ".rs"
    write_file(port, mutant, name, "lib.rs", path)
    close(path)
    line = mutant_line[mutant]
    print name, function_code[port_function[port]], port_name[port],
          line_file[line] ":" line_number[line], trimmed(text[line]), trimmed(mutant_text[mutant])
}

END {
    for (port = 1; port <= ports; port++)
        reach(port, port_function[port])
    for (line = 1; line <= lines; line++)
        if (is_body[line])
            edit_line(line)
    seed = seed % 2147483646 + 1
    for (i = 1; i <= mutants; i++)
        order[i] = i
    for (i = 1; i <= count && i <= mutants; i++) {
        j = i + draw(mutants - i + 1)
        mutant = order[j]
        order[j] = order[i]
        write_module(mutant_port[mutant], mutant, "m" i)
    }
    for (port = 1; !count && port <= ports; port++)
        write_module(port, 0, "u" port)
}

# Reads ferry.port and the verdict as PATH=VALUE lines, whose paths begin with port. and json.
# Prints the outcome of each of the `seeds`. Only a launch that was compared can agree.
{
    path = substr($0, 1, index($0, "=") - 1)
    value[path] = substr($0, length(path) + 2)
    if (path ~ /^(port|json)\.kernels\.[0-9]+\.name$/)
        entry[substr(path, 1, 4), value[path]] = substr(path, 1, length(path) - length("name"))
}

function outcome(port, run) {
    if (value[port "caution_reason"] ~ /did not build/)
        return "no-build " value[port "caution_reason"]
    if (value[port "track"] == "stub")
        return "stub " value[port "notes.0.text"]
    if (value[run "shadow.first_divergence.panic"] ~ / /)
        return "panic " value[run "shadow.first_divergence.panic"]
    if (value[run "shadow.differed"] > 0)
        return "differs " value[run "shadow.first_divergence.element"] " is " \
               value[run "shadow.first_divergence.original"] " in C++, and " \
               value[run "shadow.first_divergence.port"] " in Rust"
    if (value[run "shadow.compared"] != 1 || value[run "shadow.differed"] != "0")
        return "not-compared see port.log and verify.log"
    return "agrees " value[port "track"]
}

# That of the seed's kernel, unless an instance of its template fails.
function outcome_of(seed,    key, part, port, result) {
    for (key in entry) {
        split(key, part, SUBSEP)
        if (part[1] != "port" || index(part[2], "t" seed "<") != 1)
            continue
        port = value[entry[key] "port"]
        result = outcome(entry[key], ("json", port) in entry ? entry["json", port] : "")
        if (result !~ /^agrees/)
            return result ", in " part[2]
    }
    return outcome(entry["port", "k" seed], entry["json", "k" seed])
}

END {
    count = split(seeds, seed, " ")
    for (i = 1; i <= count; i++)
        print seed[i], outcome_of(seed[i])
}

# awk -f plant.awk CODE.bugs lib.rs: prints a port as one file, and after it a copy of a kernel for
# each bug. A list of bugs is made of these lines, and comments:
#
#   bug NAME PORT              a copy of the kernel PORT, called bug_NAME
#   - TEXT                     in which this, wherever it stands,
#   + TEXT                     becomes this
#   at LAUNCH RANK ELEMENT     where it first shows; each is a pattern with * for any text, and no blanks

function stop(problem) {
    print "plant.awk: " problem > "/dev/stderr"
    exit 1
}

function replace(text, old, new,    done, at) {
    if (!index(text, old))
        stop("the port no longer has: " old)
    while ((at = index(text, old))) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

# The kernel that makes `port`, under another name.
function copy(port, name,    k, start, option, rest) {
    for (k = 1; k <= kernels; k++) {
        start = index(kernel[k], "pub fn ")
        option = substr(kernel[k], 1, start - 1)
        rest = substr(kernel[k], start + length("pub fn "))
        if (match(option, "instance\\(" port " = [^)]*\\)"))
            option = replace(substr(option, RSTART, RLENGTH), "(" port, "(" name)
        else if (index(rest, port "(") == 1 && gsub(/^#\[kernel\(?|\)?\]\n$/, "", option))
            option = "replaces = \"" port "\", " option
        else
            continue
        sub(/^[a-z_0-9]+/, name, rest)
        return "#[kernel(" option ")]\npub fn " rest
    }
    stop("there is no kernel " port)
}

NR == FNR {
    if ($1 == "bug") {
        name[++bugs] = "bug_" $2
        port[bugs] = $3
    } else if ($1 == "-") {
        old[bugs, ++edits[bugs]] = substr($0, 3)
    } else if ($1 == "+") {
        new[bugs, edits[bugs]] = substr($0, 3)
    }
    next
}

/^#!\[no_std\]/ { next }
/^#!\[forbid/ { print "#![allow(unused)]"; next }
/^mod [a-z_]+;/ {
    module = substr($2, 1, length($2) - 1)
    print "mod " module " {"
    path = substr(FILENAME, 1, length(FILENAME) - length("lib.rs")) module ".rs"
    while ((getline line < path) > 0)
        print line
    print "}"
    next
}
/^#\[kernel/ { inside = ++kernels }
inside { kernel[inside] = kernel[inside] $0 "\n" }
/^}/ { inside = 0 }
{ print }

END {
    for (b = 1; b <= bugs; b++) {
        text = copy(port[b], name[b])
        for (e = 1; e <= edits[b]; e++)
            text = replace(text, old[b, e], new[b, e])
        printf "\n%s", text
    }
}

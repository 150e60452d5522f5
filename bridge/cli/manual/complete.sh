# shellcheck shell=bash
# Bash completion for ferry. The build adds two functions from ferry's own tables:
#
#   _ferry_commands          prints the commands
#   _ferry_describe COMMAND  sets `runs`, if it takes a program's command line, and `flags`: for
#                            each flag, what follows it: nothing, FILE, TEXT, or choices as in a|b

# _ferry_offer COMPGEN-ARGUMENT...
_ferry_offer() {
    [[ $1 == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_ferry() {
    local word=${COMP_WORDS[COMP_CWORD]} runs=false value='' program=0 i
    local -A flags=()
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _ferry_offer -W "$(_ferry_commands) help --help --version"
        return
    elif [[ ${COMP_WORDS[1]} == help ]]; then
        _ferry_offer -W "$(_ferry_commands)"
        return
    fi
    _ferry_describe "${COMP_WORDS[1]}"

    # Bash splits --device=cpu and race:step into three words each.
    for ((i = 2; i < COMP_CWORD && !program; i++)); do
        if [[ ${COMP_WORDS[i]} == [=:] ]]; then
            value=${value:-TEXT}
        elif [[ $value ]]; then
            value=''
        elif [[ ${COMP_WORDS[i]} == -- ]]; then
            program=$((i + 1))
        elif [[ ${COMP_WORDS[i]} == -* ]]; then
            value=${flags[${COMP_WORDS[i]}]:-}
        elif $runs; then
            program=$i
        fi
    done
    [[ $word != = ]] || word=''

    if [[ $value == FILE ]]; then
        _ferry_offer -f
    elif [[ $value ]]; then
        [[ $value == TEXT ]] || _ferry_offer -W "${value//|/ }"
    elif ((!program)) && [[ $word == -* ]]; then
        _ferry_offer -W "${!flags[*]}"
    elif $runs && ((!program || program == COMP_CWORD)); then
        _ferry_offer -c
    else
        _ferry_offer -f
    fi
}

complete -F _ferry ferry

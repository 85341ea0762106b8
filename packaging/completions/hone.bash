# shellcheck shell=bash
# Completion for hone. It reads hone's own help, and leaves file names to the shell.

_hone() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} candidates=
    if ((COMP_CWORD == 1)); then
        candidates="--help --version $("$1" --help | sed -nE 's/^  ([a-z]+) .*/\1/p')"
    elif [[ $word == -* ]]; then
        candidates=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE 's/^  (-., )?(-[-A-Za-z0-9]+=?).*/\2/p')
    else
        # The shell splits --format=json into three words.
        [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
        [[ $word == = ]] && word=
        [[ $option =~ ^--[-a-z]+$ ]] && candidates=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE "s/^  (-., )?$option\[?=([-a-z0-9]+\|[-a-z0-9|]+).*/\2/p" | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$word")
    if [[ ${COMPREPLY[0]:-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}

complete -o default -F _hone hone

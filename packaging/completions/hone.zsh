#compdef hone
# Completion for hone. It reads hone's own help.

local -a commands
if (( CURRENT == 2 )); then
    commands=(${(f)"$($words[1] --help | sed -nE 's/^  ([a-z]+) +(.*)/\1:\2/p')"})
    _describe command commands
elif [[ $PREFIX == -* && $PREFIX != *=* ]]; then
    compadd -- ${(f)"$($words[1] $words[2] --help 2>/dev/null | sed -nE 's/^  (-., )?(-[-A-Za-z0-9]+).*/\2/p')"}
else
    compset -P '-*='
    _files
fi

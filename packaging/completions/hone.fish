# Completion for hone. It reads hone's own help.

function __hone_flags
    hone (commandline -opc)[2] --help 2>/dev/null | string replace -rf '^  (?:-., )?(-[-A-Za-z0-9]+)\S* *(.*)' '$1\t$2'
end

complete -c hone -f -n __fish_use_subcommand -a "(hone --help | string replace -rf '^  ([a-z]+) +(.*)' '\$1\t\$2')"
complete -c hone -n 'not __fish_use_subcommand; and string match -q -- "-*" (commandline -ct)' -a '(__hone_flags)'

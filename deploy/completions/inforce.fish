function __inforce_choices
    set -l last (commandline -ct)
    inforce __complete (commandline -opc)[2..] "$last" | string match -r '.+'
end
complete -c inforce -f -n '__inforce_choices >/dev/null' -a '(__inforce_choices)'

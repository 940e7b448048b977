# shellcheck shell=bash
_inforce() { mapfile -t COMPREPLY < <(inforce __complete "${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _inforce inforce

# Bash completion. Commands and options are read from --help; anything else completes as a path.
_forge_parallel() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=
    if ((COMP_CWORD == 1)); then
        choices="$("$1" --help | sed -n 's/^forge-parallel \([a-z]*\) [[A-Z].*/\1/p') --help --version"
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | head -n 1 | grep -o -- '--[a-z][a-z-]*')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _forge_parallel forge-parallel

// A script holds no names: it asks the program at each Tab, so it stays right across updates and in every pod.

/** The hidden command that prints the candidates, one to a line, each followed by a tab and its meaning. */
export const COMPLETE = "__complete";

export const SCRIPTS: Record<string, (program: string) => string> = {
  bash: (program) => `_${program}() {
  local word words=()
  # Bash makes three words of --flag=value.
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == = ]] || words+=("$word")
  done
  COMPREPLY=()
  while IFS=$'\\t' read -r word _; do
    COMPREPLY+=("$word")
  done < <("\${1/#\\~/$HOME}" ${COMPLETE} "\${words[@]}" "$2" 2>/dev/null)
}
complete -o default -F _${program} ${program}`,

  zsh: (program) => `#compdef ${program}
_${program}() {
  local line
  local -a offers
  for line in \${(f)"$(\${~words[1]} ${COMPLETE} "\${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
    offers+=("\${\${\${line//:/\\\\:}%$'\\t'}/$'\\t'/:}")
  done
  if (( $#offers )); then
    _describe ${program} offers
  else
    compset -P '--*='
    _files
  fi
}
# From a folder of fpath this file is the function's body; sourced, it only registers it.
if [[ $funcstack[1] == _${program} ]]; then _${program} "$@"; else compdef _${program} ${program}; fi`,

  fish: (program) => `function __${program}_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l offers ($words[1] ${COMPLETE} $words[2..] "$current" 2>/dev/null)
    if set -q offers[1]
        printf '%s\\n' $offers
    else
        __fish_complete_path "$current"
    end
end
complete -c ${program} -f -a '(__${program}_complete)'`,
};

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for tempestactl(8). Commands and options are read off its --help.

_tempestactl() {
	local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words=

	COMPREPLY=()
	if [[ $word == -* ]]; then
		((COMP_CWORD > 1)) || command=
		words=$("$program" ${command:+"$command"} --help 2>/dev/null |
			grep -oE -- '--[a-z][a-z-]*' | sort -u)
	elif ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		words=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z]\{1,\}\) .*/\1/p')
	else
		case $command:$previous in
		check:* | start:* | reload:* | explain:-[cf] | explain:--config | explain:--file)
			compopt -o default 2>/dev/null
			;;
		unblock:*)
			words=$("$program" blocked 2>/dev/null | cut -d ' ' -f 1)
			;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -F _tempestactl tempestactl

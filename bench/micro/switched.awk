# SPDX-License-Identifier: GPL-2.0
#
# Rewrites fw/http_parser_machine.h so that the machine enters each state by
# noting it and going back to the switch. The asm hides the state from the
# compiler, which would otherwise jump straight there again.

/^#define RESUME\(/ {
	print "#define RESUME(label) case AT_##label: goto in_##label"
	next
}

/^\tswitch \(parser->state\) \{$/ {
	print "\tu8 state = parser->state;"
	print "dispatch:"
	print "\tswitch (state) {"
	next
}

/^\tRESUME\(/ {
	split($0, part, /[()]/)
	states[part[2] ":"] = part[2]
}

$0 in states {
	print $0 " __maybe_unused;"
	print "\tstate = AT_" states[$0] ";"
	print "\t__asm__ __volatile__(\"\" : \"+r\"(state));"
	print "\tgoto dispatch;"
	print "in_" $0
	rewritten++
	next
}

{ print }

END {
	if (!rewritten) {
		print FILENAME ": no state was found" >"/dev/stderr"
		exit 1
	}
}

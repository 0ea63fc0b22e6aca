# SPDX-License-Identifier: GPL-2.0
#
# Reads the judge's lines "# FILE: N of M flagged". Fails if a file of attacks is caught
# at under 95%, or if over 0.5% of all ordinary values are refused.

function fail(why)
{
	print "waf: " why >"/dev/stderr"
	failed = 1
}

$2 ~ /\/attack\// {
	caught += $3
	attacks += $5
	if (!$5 || $3 * 100 < $5 * 95)
		fail($2 " " $3 " of " $5 " caught, which is under 95%")
}

$2 ~ /\/ordinary\// {
	refused += $3
	ordinary += $5
}

END {
	printf "# waf: %d of %d attacks caught, %d of %d ordinary values refused\n",
	       caught, attacks, refused, ordinary
	if (!attacks || !ordinary)
		fail("the corpus lacks attacks or ordinary values")
	if (refused * 1000 > ordinary * 5)
		fail("over 0.5% of the ordinary values are refused")
	exit failed
}

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Runs the self-tests in this kernel and prints KTAP. It is meant for a guest:
#   scripts/vm run -- scripts/vm exec tests/selftests/run.sh
set -u

insmod "${SELFTEST_MODULE:?is the path of tempesta_selftest.ko}" || exit 1
report=$(cat /proc/tempesta_selftest)
status=$?
rmmod tempesta_selftest || status=1

echo "$report"
echo "$report" | grep -q '^ok ' || status=1
echo "$report" | grep -q '^ *not ok ' && status=1
exit $status

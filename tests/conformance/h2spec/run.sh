#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Runs h2spec against the module, under "scripts/vm run --config tempesta.conf".
set -euo pipefail
here=$(dirname "$(realpath "$0")")
PATH=$PATH:/usr/sbin

work=$(mktemp -d)
nginx -e stderr -p "$work" -c "$here/origin.conf" &
origin=$!
trap 'kill $origin; rm -rf "$work"' EXIT
curl -fsS -o /dev/null --retry 20 --retry-connrefused http://192.0.2.1:9000/

"$H2SPEC" --strict --host 192.0.2.2 --port 80 --timeout 10 "$@" | tee "$work/log"
grep -q ' 0 skipped, 0 failed$' "$work/log"

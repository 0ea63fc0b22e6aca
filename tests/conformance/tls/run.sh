#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Runs $H2SPEC over TLS, under "scripts/vm run". Arguments go to h2spec.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
program=$(realpath "$H2SPEC")
# shellcheck source=tests/conformance/tls/common.sh
. "$here/common.sh"

certify site DNS:site.test "${ecdsa[@]}"
cp "$here/tempesta.conf" .
start_origin
start_proxy

"$program" --strict --tls --insecure --host 192.0.2.2 --port 443 --timeout 10 "$@" |
	tee log
grep -q ' 0 skipped, 0 failed$' log
stop_proxy

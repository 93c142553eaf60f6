#!/bin/sh
# C-Vise's test: leaves the variant for `clreplay reduce`, and exits with the status that it answers.
set -e
request=$(mktemp -d "${REQUESTS:?}/XXXXXXXX")
cp kernel.cl "$request/partial"
mv "$request/partial" "$request/variant"
until [ -e "$request/status" ]; do
    # Were the reducer killed, C-Vise would go on alone. It has a process group of its own.
    kill -0 "${REDUCER:?}" || kill 0
    sleep 0.02
done
status=$(cat "$request/status")
rm -r "$request"
exit "$status"

#!/bin/sh
# The test that C-Vise runs on each variant of kernel.cl. It hands the variant to `clreplay reduce`,
# whose process id is $REDUCER, through a new folder in $REQUESTS, and exits with the answer.
set -e
request=$(mktemp -d "${REQUESTS:?}/XXXXXXXX")
# The reducer must not see half a file.
cp kernel.cl "$request/partial"
mv "$request/partial" "$request/variant"
until [ -e "$request/status" ]; do
    # If the reducer has been killed, C-Vise would go on alone. This ends its process group.
    kill -0 "${REDUCER:?}" || kill 0
    sleep 0.02
done
status=$(cat "$request/status")
rm -r "$request"
exit "$status"

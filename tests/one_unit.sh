#!/usr/bin/env bash
# one_unit.sh SOURCE...: prints one C++ unit with each program in a namespace of its own. Most of a check's time goes
# into the headers, which are then read once.
set -euo pipefail
grep -h '^#include' "$@"
echo '#pragma GCC diagnostic ignored "-Wreturn-type"  // only the real main may leave out its return'
for source; do
  printf 'namespace program_%s {\n#include "%s"\n}\n' "$(basename "$source" .cpp)" "$(realpath "$source")"
done

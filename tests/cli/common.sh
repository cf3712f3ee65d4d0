# Sourced by each test, whose arguments are the command and the folder of evaluation data.
# It leaves the test in a new folder with copies of the example tables.
set -u
neurette=$1
data=${2:-}
examples=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../examples/data" && pwd)
folder=$(mktemp -d)
failures=0
trap 'status=$?; rm -rf "$folder"; exit $((status != 0 || failures != 0))' EXIT
cd "$folder" && cp "$examples"/*.csv .

failed() {
  failures=$((failures + 1))
  echo "FAILED at line ${BASH_LINENO[-2]}: $*"
  head -n 20 out err
}

# runs ARGS: the command succeeds. Its standard output is then in `out`, and its standard error in `err`.
runs() { "$neurette" "$@" > out 2> err || failed "neurette $* exited with $?"; }

# refuses WORDS ARGS: the command fails, without crashing, and its message has these words.
refuses() {
  "$neurette" "${@:2}" > out 2> err
  local status=$?
  { [ $status = 1 ] || [ $status = 2 ]; } && grep -qF -- "$1" err || failed "neurette ${*:2} exited with $status; expected: $1"
}

# has FILE WORDS
has() { grep -qF -- "$2" "$1" || failed "$1 lacks: $2"; }

# holds COMMAND...
holds() { "$@" || failed "$*"; }

#!/usr/bin/env bash
# Runs every formatter, linter and type checker, on the given files or on all. ./run lint prepares for it.
set -euo pipefail

files=("$@")
((${#files[@]})) || mapfile -t files < <(find run .ci bench deploy lab scripts src tests -type f | sort)

status=0
# Runs a command on the files that match a pattern, if any do.
on() {
  local matching
  mapfile -t matching < <(printf '%s\n' "${files[@]}" | grep -E "$1")
  shift
  ((${#matching[@]})) || return 0
  echo "==> ${1##*/}: ${#matching[@]} files" >&2
  "$@" "${matching[@]}" || status=1
}

# shellcheck disable=SC2317  # called through `on`
clang-tidy() {
  printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" clang-tidy-19 -p build --quiet 2>&1 |
    { grep -v 'warnings\? generated\.$' || true; }
}

ruff=$(/usr/bin/python3 -c 'from lab.programs import ruff; print(ruff())')
on '\.(cpp|h)$' clang-format-19 --dry-run --Werror
on '^src/.*\.(cpp|h)$' scripts/check_layers.py
on '(^|/)run$|\.(ba)?sh$|/kubectl[-_]' shellcheck -x
on '\.py$' "$ruff" format --check --quiet
on '\.py$' "$ruff" check --quiet
on '^(bench|lab|scripts)/.*\.py$' /usr/bin/mypy
on '\.cpp$' clang-tidy
exit "$status"

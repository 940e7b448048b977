#!/usr/bin/env bash
# Builds static curl (HTTP only), simdjson, fmt and prometheus-cpp from Debian's source packages into PREFIX. Debian
# ships the last three only as shared libraries, and its static curl needs others that exist only so.
set -euo pipefail

prefix=${1:?usage: static-libraries.sh PREFIX}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

quietly() { "$@" >"$work/log" 2>&1 || { tail -n 40 "$work/log" >&2 && return 1; }; }

# A private apt state, fed by the machine's own Debian mirrors, leaves /etc alone and needs no root.
mkdir -p lists/partial cache/archives/partial
# shellcheck disable=SC2016  # apt expands these fields
apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' 'Identifier: Packages' 'Component: main' |
  awk '$2 ~ /^(bookworm|oldstable)(-security|-updates)?$/ && $1 ~ /debian(-security)?(\.list)?\/?$/ {
    print "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]", $1, $2, "main" }' |
  sort -u >sources.list
if [[ ! -s sources.list ]]; then
  echo "apt lists no Debian 12 mirror to take the source packages from" >&2
  exit 1
fi
apt=(apt-get -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
quietly "${apt[@]}" update
quietly "${apt[@]}" source curl simdjson fmtlib prometheus-cpp

install_library() {
  local source=$1
  shift
  quietly cmake -S "$source" -B "$source/out" -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_C_FLAGS="-ffunction-sections -fstack-protector-strong -D_FORTIFY_SOURCE=2" "$@"
  quietly cmake --build "$source/out" --target install
}

# No CA path and no openssl.cnf are compiled in: the binary also runs on hosts that aren't Debian.
install_library curl-*/ -DHTTP_ONLY=ON -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF -DENABLE_MANUAL=OFF \
  -DCURL_USE_OPENSSL=ON -DUSE_NGHTTP2=ON -DCURL_ZLIB=ON -DUSE_LIBIDN2=OFF -DCURL_USE_LIBPSL=OFF \
  -DCURL_USE_LIBSSH2=OFF -DCURL_DISABLE_NETRC=ON -DCURL_DISABLE_COOKIES=ON -DCURL_DISABLE_NTLM=ON \
  -DCURL_DISABLE_DOH=ON -DCURL_DISABLE_ALTSVC=ON -DCURL_DISABLE_HSTS=ON -DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none \
  -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON
install_library simdjson-*/ -DSIMDJSON_DEVELOPER_MODE=OFF
install_library fmtlib-*/ -DFMT_TEST=OFF -DFMT_DOC=OFF
install_library prometheus-cpp-*/ -DENABLE_PULL=OFF -DENABLE_PUSH=OFF -DENABLE_TESTING=OFF -DUSE_THIRDPARTY_LIBRARIES=OFF
touch "$prefix/complete"

#!/usr/bin/env bash
# Makes the image multiref-compass/base from Debian's packages, for a machine that reaches no
# container registry. Once it exists, the tools are built on it. Needs root and debootstrap.
# DEBIAN_MIRROR names a mirror of your own.
set -euo pipefail
command -v debootstrap >/dev/null || { echo "install debootstrap first" >&2; exit 2; }
[ "$(id -u)" = 0 ] || { echo "debootstrap needs root: run sudo make base-image" >&2; exit 2; }

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
debootstrap --variant=minbase --include=ca-certificates,python3,python3-venv \
  bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} | tail -n 1
rm -f "$root"/var/cache/apt/archives/*.deb

# The host's certificates: a package mirror behind a private authority is unreachable without them.
bundle=/etc/ssl/certs/ca-certificates.crt
host_bundle=${SSL_CERT_FILE:-$bundle}
[ ! -f "$host_bundle" ] || cp "$host_bundle" "$root$bundle"

tar -C "$root" -c . | docker import \
  --change "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8" \
  --change "ENV SSL_CERT_FILE=$bundle PIP_CERT=$bundle REQUESTS_CA_BUNDLE=$bundle" \
  - multiref-compass/base:latest

#!/usr/bin/env bash
# Installs what the end-to-end tests need, on Debian: every part in setup.d, or
# the parts named as arguments. System packages come from apt; the rest goes
# under $MCPKIT_E2E_DIR, where the tests look for it.
set -euo pipefail

E2E_SRC=$(cd "$(dirname "$0")" && pwd)
export MCPKIT_E2E_DIR=${MCPKIT_E2E_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/go-mcpkit-e2e}
mkdir -p "$MCPKIT_E2E_DIR/bin"

# apt_install PACKAGE...
apt_install() {
	local package missing=() sudo=
	for package; do
		[[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *' installed' ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	((EUID == 0)) || sudo=sudo
	$sudo apt-get -qq update
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=600 --no-install-recommends install "${missing[@]}" >/dev/null
}

# conda_env NAME SPEC... makes $MCPKIT_E2E_DIR/NAME from conda-forge.
conda_env() {
	local dir=$MCPKIT_E2E_DIR/$1
	shift
	[[ $(cat "$dir/.specs" 2>/dev/null) != "$*" ]] || return 0
	command -v micromamba >/dev/null || { echo "setup.sh: install micromamba first" >&2; exit 1; }
	rm -rf "$dir"
	micromamba create -q -y -p "$dir" --override-channels -c conda-forge "$@"
	echo "$*" >"$dir/.specs"
}

# debian_unpack SUITE NAME PACKAGE... unpacks packages of another Debian suite,
# with all that they depend on, into $MCPKIT_E2E_DIR/NAME. The system's packages
# stay as they are, so run the programs with that folder's loader and libraries.
debian_unpack() {
	local suite=$1 dir=$MCPKIT_E2E_DIR/$2 mirror deb
	shift 2
	[[ $(cat "$dir/.specs" 2>/dev/null) != "$suite $*" ]] || return 0
	# shellcheck disable=SC1091,SC2016 # apt expands the format
	mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $(. /etc/os-release && echo "$VERSION_CODENAME")" 'Component: main' | sed -n 1p)
	[[ -n $mirror ]] || { echo "setup.sh: apt has no Debian mirror for this system" >&2; exit 1; }
	rm -rf "$dir"
	mkdir -p "$dir"/apt/{lists,cache/archives}/partial
	touch "$dir/apt/status"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$dir/apt/sources.list"
	local private=(-qq -y -o Dir::Etc::sourcelist="$dir/apt/sources.list" -o Dir::Etc::sourceparts=- -o APT::Sandbox::User="$(id -un)"
		-o Dir::State::lists="$dir/apt/lists" -o Dir::State::status="$dir/apt/status" -o Dir::Cache="$dir/apt/cache")
	apt-get "${private[@]}" update
	apt-get "${private[@]}" --download-only --no-install-recommends install "$@" >/dev/null
	for deb in "$dir"/apt/cache/archives/*.deb; do dpkg-deb -x "$deb" "$dir"; done
	rm -rf "$dir/apt"
	echo "$suite $*" >"$dir/.specs"
}

# expose FILE [NAME] puts a program where testenv.Program looks first.
expose() { ln -sf "$1" "$MCPKIT_E2E_DIR/bin/${2:-$(basename "$1")}"; }

parts=("$@")
((${#parts[@]})) || mapfile -t parts < <(basename -s .sh "$E2E_SRC"/setup.d/*.sh)
for part in "${parts[@]}"; do
	echo "setup: $part"
	# shellcheck source=/dev/null
	(flock 9; source "$E2E_SRC/setup.d/$part.sh") 9>"$MCPKIT_E2E_DIR/.$part.lock"
done

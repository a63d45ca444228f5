#!/usr/bin/env bash
# Installs the peers of the gateway benchmark, each with its runtime. No test
# needs them, so CI does not run this.
set -euo pipefail

dir=${XDG_CACHE_HOME:-$HOME/.cache}/go-mcpkit-bench
command -v micromamba >/dev/null || { echo "setup.sh: install micromamba first" >&2; exit 1; }
rm -rf "$dir"
micromamba create -q -y -p "$dir" --override-channels -c conda-forge nodejs=24.16.0 python=3.13
export PATH=$dir/bin:$PATH
npm install --prefix "$dir/npm" --no-audit --no-fund --no-update-notifier --ignore-scripts --loglevel=error mcp-hub@4.2.1
python -m pip install -q --disable-pip-version-check --root-user-action=ignore fastmcp==4.2.8 mcp==2.4.1

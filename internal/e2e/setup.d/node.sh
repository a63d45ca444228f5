# Node, the official TypeScript clients, servers and conformance suite, and ESLint.
conda_env nodejs 'nodejs=24'
expose "$MCPKIT_E2E_DIR/nodejs/bin/node"
dir=$MCPKIT_E2E_DIR/node
if ! cmp -s "$E2E_SRC/node/package.json" "$dir/.installed"; then
	mkdir -p "$dir"
	cp "$E2E_SRC/node/package.json" "$dir"
	(cd "$dir" && PATH=$MCPKIT_E2E_DIR/nodejs/bin:$PATH npm install --no-audit --no-fund --ignore-scripts --loglevel=error)
	cp "$dir/package.json" "$dir/.installed"
fi

# shellcheck shell=bash
# Servers, clients and an authorization server on other people's SDKs. It needs the part "node".
apt_install default-jdk-headless maven util-linux iproute2
conda_env peers python=3.13
dir=$MCPKIT_E2E_DIR/peers
pom=$E2E_SRC/hub/testdata/pom.xml
pip=('fastmcp[tasks]==4.2.8' mcp==2.4.1)
npm=(oidc-provider@9.16.1 @modelcontextprotocol/server-basic-vanillajs@2.0.3)
wanted="${pip[*]} ${npm[*]} $(cksum <"$pom")"
if [[ $(cat "$dir/.packages" 2>/dev/null) != "$wanted" ]]; then
	"$dir/bin/python" -m pip install -q --no-compile --root-user-action=ignore "${pip[@]}"
	PATH=$MCPKIT_E2E_DIR/nodejs/bin:$PATH npm install --prefix "$dir/npm" --no-audit --no-fund --ignore-scripts --loglevel=error "${npm[@]}"
	mvn -q -B -f "$pom" dependency:copy-dependencies -DoutputDirectory="$dir/jars"
	echo "$wanted" >"$dir/.packages"
fi

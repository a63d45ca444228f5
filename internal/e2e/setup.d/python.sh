# shellcheck shell=bash
# The Python linters, and the packages that the LangGraph example and the model's
# converter import: without those, mypy would not check the calls to them.
conda_env agent python=3.13
bin=$MCPKIT_E2E_DIR/agent/bin
mapfile -t packages <"$E2E_SRC/../../examples/langgraph/requirements.txt"
packages+=(mcp==1.30.0 gguf==0.19.0 huggingface_hub==2.8.0 numpy==2.5.5 ruff==0.17.8 mypy==2.5.0)
stamp=$MCPKIT_E2E_DIR/agent/.packages
if [[ $(cat "$stamp" 2>/dev/null) != "${packages[*]}" ]]; then
	"$bin/python" -m pip install -q --no-compile --root-user-action=ignore "${packages[@]}"
	echo "${packages[*]}" >"$stamp"
fi
expose "$bin/ruff"
expose "$bin/mypy"

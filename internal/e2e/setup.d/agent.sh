# shellcheck shell=bash
# Chromium for the console, llama.cpp with a small model, the LangGraph
# example's requirements, and the Python linters.
apt_install chromium fonts-dejavu-core
conda_env llama 'llama.cpp=9222=cpu*'
expose "$MCPKIT_E2E_DIR/llama/bin/llama-server"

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

model=$MCPKIT_E2E_DIR/smollm2-135m-instruct.gguf
if [[ ! -f $model ]]; then
	"$bin/python" "$E2E_SRC/agent/testdata/to_gguf.py" \
		HuggingFaceTB/SmolLM2-135M-Instruct 12fd25f77366fa6b3b4b768ec3050bf629380bac "$model.part"
	mv "$model.part" "$model"
fi

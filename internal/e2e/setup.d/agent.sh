# shellcheck shell=bash
# Chromium for the console, llama.cpp with a small model, and Python.
apt_install chromium fonts-dejavu-core
conda_env llama 'llama.cpp=9222=cpu*'
expose "$MCPKIT_E2E_DIR/llama/bin/llama-server"

"$E2E_SRC/setup.sh" python
model=$MCPKIT_E2E_DIR/smollm2-135m-instruct.gguf
if [[ ! -f $model ]]; then
	"$MCPKIT_E2E_DIR/agent/bin/python" "$E2E_SRC/agent/testdata/to_gguf.py" \
		HuggingFaceTB/SmolLM2-135M-Instruct 12fd25f77366fa6b3b4b768ec3050bf629380bac "$model.part"
	mv "$model.part" "$model"
fi

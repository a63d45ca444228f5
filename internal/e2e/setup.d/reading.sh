# shellcheck shell=bash
# Chinese for OCR, a font to show it in, and a vision model for llama-server.
apt_install tesseract-ocr-chi-sim fonts-wqy-microhei

"$E2E_SRC/setup.sh" agent
model=$MCPKIT_E2E_DIR/smolvlm-256m-instruct
if [[ ! -d $model ]]; then
	PYTHONPATH=$E2E_SRC/agent/testdata "$MCPKIT_E2E_DIR/agent/bin/python" -B "$E2E_SRC/vision/testdata/smolvlm_to_gguf.py" \
		HuggingFaceTB/SmolVLM-256M-Instruct d039ab0d4b9311b617e8ffec1d06c8464364aeb3 "$model.part"
	mv "$model.part" "$model"
fi

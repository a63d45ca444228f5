# shellcheck shell=bash
# Jaeger, to receive a trace.
conda_env jaeger 'jaeger-all-in-one=1.31'
expose "$MCPKIT_E2E_DIR/jaeger/bin/jaeger-all-in-one"

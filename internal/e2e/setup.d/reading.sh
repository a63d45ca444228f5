# shellcheck shell=bash
# Chinese for OCR, and a font to show it in.
apt_install tesseract-ocr-chi-sim fonts-wqy-microhei

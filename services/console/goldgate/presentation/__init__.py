"""How results are shown: in a terminal, and as Markdown, SARIF, HTML or SVG."""

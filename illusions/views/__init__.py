"""Records as HTML, SVG and figures. Nothing here runs a model or imports Gradio."""

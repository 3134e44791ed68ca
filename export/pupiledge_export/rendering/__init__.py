"""Renders heads with exact labels. `Renderer` is in `renderer`, so that reading a folder needs no OpenGL."""

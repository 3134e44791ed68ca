"""Cameras on the network: Motion JPEG over HTTP, and RTSP."""

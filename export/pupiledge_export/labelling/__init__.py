"""Model-labelling photographs: MediaPipe teaches, renders correct it, and a student labels again."""

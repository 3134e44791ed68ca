# picamera2 numbers cameras in reverse order of their names, so "Moving" is picam:0 and "Frozen" is picam:1.
"Moving":
  supported_formats:
    - { width: 640, height: 480, frame_rates: [30, 30] }
  frames:
    path: /opt/tests/frames
"Frozen":
  supported_formats:
    - { width: 640, height: 480, frame_rates: [30, 30] }
  frames:
    path: /opt/tests/frames/0.jpg
